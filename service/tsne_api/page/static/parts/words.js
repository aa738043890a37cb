// Numbers, times and jobs in plain words.

import { algorithms } from "./shared.js";

const SECONDS_IN = { day: 86400, hour: 3600, minute: 60 };

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const sentence = (...parts) => parts.filter(Boolean).join(" · ");
export const titleOf = (job) =>
  job.name ?? `${job.kind === "fit" ? "Map" : "New rows"} ${job.id.slice(0, 8)}`;
export const shapeOf = (input) => `${counted(input.n_rows, "row")} × ${counted(input.n_features, "feature")}`;

export function cell(value) {
  if (value === null || value === undefined) return "no value";
  return String(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value);
}

export function duration(seconds) {
  const [unit, size] = Object.entries(SECONDS_IN).find(([, size]) => seconds >= 1.5 * size) ?? ["second", 1];
  return counted(Math.max(1, Math.round(seconds / size)), unit);
}

export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

export function describeJob({ kind, input, params }) {
  if (kind === "transform") return `${counted(input.n_rows, "new row")} on a map`;
  return sentence(
    shapeOf(input),
    `${algorithms[params.algorithm].title} in ${params.n_components}-D`,
    params.perplexity && `perplexity ${[params.perplexity].flat().map(cell).join(", ")}`,
  );
}
