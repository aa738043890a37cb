// A map's scores in plain words, beside PCA's.

import { element } from "../parts/dom.js";
import { algorithms } from "../parts/shared.js";
import { percent } from "../parts/words.js";

const decimal = (value) => value.toFixed(2);
const SCORES = [
  ["neighbor_recall", percent, "Neighbours kept", "The share of a row's 10 nearest that stay so."],
  ["trustworthiness", decimal, "Trustworthiness", "What looks close really is. 1 is best; 0.5 is chance."],
  [
    "global_correlation",
    decimal,
    "Overall layout",
    "Longer distances keep their order. 1 is best; 0 is chance.",
  ],
];

export function showScores($, { kind, params, quality }) {
  if (kind !== "fit") return;
  const algorithm = algorithms[params.algorithm];
  const maps = [{ panel: "map", name: algorithm.title, scores: quality ?? {} }];
  if (!algorithm.is_linear && quality?.pca)
    maps.push({ panel: "pca", name: "PCA", scores: quality.pca });
  for (const { panel, name, scores } of maps) {
    const recall = scores.neighbor_recall ?? null;
    $(`#${panel}-panel strong`).textContent = name;
    $(`#${panel}-panel .muted`).textContent =
      recall === null ? "" : `keeps ${percent(recall)} of nearest neighbours`;
  }
  const rows = SCORES.filter(([key]) => typeof quality?.[key] === "number").map(
    ([key, format, title, meaning]) => {
      const heading = element(
        "th",
        "",
        element("strong", "", title),
        element("span", "muted small", meaning),
      );
      return element("tr", "", heading, ...maps.map(({ scores }) => scoreCell(scores[key], format)));
    },
  );
  const header = element("tr", "", element("td"), ...maps.map(({ name }) => element("th", "", name)));
  $("#scores table").replaceChildren(element("thead", "", header), element("tbody", "", ...rows));
  $("#scores").hidden = rows.length === 0;
}

function scoreCell(value, format) {
  if (typeof value !== "number") return element("td", "", "–");
  const bar = element("div", "bar");
  bar.style.setProperty("--share", percent(Math.max(0, value)));
  return element("td", "", format(value), bar);
}
