// A result as columns. The job's own rows come first; for placed rows, those of their map follow.

import { isNumeric } from "./colors.js";
import { cell } from "../parts/words.js";

const SCORE_TITLES = { point_quality: "Neighbours kept", novelty: "Strangeness" };

const isFraction = (value) => typeof value === "number" && !Number.isInteger(value);

export class Points {
  /** `input` is the job's, which says how its labels colour the map. */
  constructor(input, result, backdrop = { embedding: [], labels: {} }) {
    this.ownSize = result.embedding.length;
    this.size = this.ownSize + backdrop.embedding.length;
    const joined = (pick) =>
      [result, backdrop]
        .map((part) => pick(part) ?? Array(part.embedding.length).fill(null))
        .reduce((a, b) => a.concat(b));
    const labelNames = new Set([...Object.keys(result.labels), ...Object.keys(backdrop.labels)]);

    this.map = toAxes(joined((part) => part.embedding));
    this.pca = result.pca ? toAxes(result.pca) : null;
    this.hasIds = Boolean(result.ids);
    this.ids = joined((part) => part.ids);
    this.isOutlier = result.is_outlier ?? null;
    this.labels = [...labelNames].map((name) => {
      const values = joined((part) => part.labels[name]);
      const isScale = input.scale_columns?.includes(name) ?? values.some(isFraction);
      const kind = isScale && isNumeric({ values }) ? "numbers" : "classes";
      return { name, title: name, values, kind };
    });
    this.scores = Object.entries(SCORE_TITLES)
      .filter(([name]) => result[name])
      .map(([name, title]) => {
        return { name, title, values: joined((part) => part[name]), kind: "numbers", isScore: true };
      });
    // Jobs that were stored by version 0.1 say nothing of colour.
    const colorColumn = "color_column" in input ? input.color_column : this.labels[0]?.name;
    this.defaultColumn = this.labels.find(({ name }) => name === colorColumn);
    /** Rows that have a place, shuffled: any first part is a fair sample, and no class covers another. */
    this.order = shuffledRows(this.size).filter((row) => !Number.isNaN(this.map[0][row]));
  }

  isOwn(row) {
    return row < this.ownSize;
  }

  /** A row's id, or else its number from 1. */
  nameOf(row) {
    return String(this.ids[row] ?? `Row ${1 + (this.isOwn(row) ? row : row - this.ownSize)}`);
  }

  /** Pairs of a column's title and the row's value in it. */
  factsOf(row) {
    const known = [...this.labels, ...this.scores].filter(({ values }) => values[row] !== null);
    return known.map(({ title, values }) => [title, cell(values[row])]);
  }

  /** Own rows with exactly this id or number or, failing that, with the text somewhere in their name. */
  search(text) {
    this.searchable ??= Array.from({ length: this.ownSize }, (_, row) => this.nameOf(row).toLowerCase());
    const wanted = text.toLowerCase();
    const whole = this.hasIds ? wanted : wanted.replace(/^(row )?/, "row ");
    const isMatch = this.searchable.includes(whole)
      ? this.searchable.map((name) => name === whole)
      : this.searchable.map((name) => name.includes(wanted));
    return this.order.filter((row) => isMatch[row]);
  }
}

function toAxes(points) {
  return points[0].map((_, axis) =>
    new Float32Array(points.length).map((_, row) => points[row][axis] ?? NaN),
  );
}

function shuffledRows(size) {
  const rows = new Uint32Array(size);
  // A fixed seed (in Lehmer's generator), so that the picture does not flicker from one drawing to the next.
  let state = 1;
  for (let row = 0; row < size; row++) {
    state = (state * 48271) % 2147483647;
    const other = state % (row + 1);
    rows[row] = rows[other];
    rows[other] = row;
  }
  return rows;
}
