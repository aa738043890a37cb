// Colour rows by a column, by the same rules as the service's plots.

import { classColors, noValueColor } from "../parts/shared.js";

const VIRIDIS = [
  [68, 1, 84],
  [65, 68, 135],
  [42, 120, 142],
  [34, 168, 132],
  [122, 209, 81],
  [253, 231, 37],
];
const LEVELS = 48;
const RAMP = Array.from({ length: LEVELS }, (_, level) => {
  const position = (level / LEVELS) * (VIRIDIS.length - 1);
  const [from, to] = VIRIDIS.slice(Math.floor(position));
  return `rgb(${from.map((channel, index) => Math.round(channel + (to[index] - channel) * (position % 1)))})`;
});
const naturally = new Intl.Collator("en", { numeric: true });

export const isNumeric = ({ values }) =>
  values.some((value) => value !== null) &&
  values.every((value) => value === null || typeof value === "number");

/** Return `colorOf(row)` and `isShown(row)`, with `classes` or a `scale` for the legend. */
export function colorBy(column, kind = column?.kind) {
  if (!column) return { colorOf: () => classColors[0], isShown: () => true };
  return kind === "classes" ? byClass(column) : byNumber(column);
}

function byClass({ values }) {
  const byValue = new Map();
  const classOf = values.map((value) => {
    if (!byValue.has(value)) byValue.set(value, { value, size: 0, color: noValueColor, isShown: true });
    const found = byValue.get(value);
    found.size += 1;
    return found;
  });
  const bySize = [...byValue.values()].filter(({ value }) => value !== null).sort((a, b) => b.size - a.size);
  const classes = [...bySize.slice(0, classColors.length).sort(inOrder), ...bySize.slice(classColors.length)];
  classes.forEach((each, rank) => (each.color = classColors[rank % classColors.length]));
  if (byValue.has(null)) classes.push(byValue.get(null));
  return { classes, colorOf: (row) => classOf[row].color, isShown: (row) => classOf[row].isShown };
}

export function inOrder({ value: a }, { value: b }) {
  if (a === null || b === null) return (a === null) - (b === null);
  return typeof a === "number" && typeof b === "number" ? a - b : naturally.compare(a, b);
}

function byNumber({ values, isScore }) {
  const known = values.filter((value) => value !== null);
  const low = isScore ? 0 : known.reduce((a, b) => Math.min(a, b));
  const high = isScore ? 1 : known.reduce((a, b) => Math.max(a, b));
  const levelOf = (value) => Math.round(((value - low) / (high - low || 1)) * (LEVELS - 1));
  return {
    scale: { low, high, colors: RAMP },
    colorOf: (row) => (values[row] === null ? noValueColor : RAMP[levelOf(values[row])]),
    isShown: () => true,
  };
}
