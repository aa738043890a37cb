// What the server declares once for the API, the plots and this page.

export const { defaults, algorithms, classColors, noValueColor } = JSON.parse(
  document.getElementById("shared").textContent,
);
