// The API key: asked for when the service wants one, and kept for the life of the tab.

const STORED_AS = "tsne-api-key";
const dialog = document.getElementById("key-dialog");
const forget = document.getElementById("forget-key");

export const currentKey = () => sessionStorage.getItem(STORED_AS);

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(STORED_AS);
  location.reload();
};

/** Resolve to whether a key was given. Requests that are refused together share the one dialog. */
export function askForKey(reason) {
  const form = dialog.querySelector("form");
  if (!dialog.open) {
    document.getElementById("key-reason").textContent = reason;
    form.reset();
    dialog.returnValue = "";
    dialog.showModal();
  }
  form.onsubmit = () => {
    sessionStorage.setItem(STORED_AS, form.elements.key.value.trim());
    forget.hidden = false;
  };
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "given"), { once: true });
  });
}
