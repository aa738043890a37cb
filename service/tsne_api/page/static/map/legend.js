// The choice of what to colour by, and the legend, in which classes can be hidden.

import { colorBy, inOrder, isNumeric } from "./colors.js";
import { element } from "../parts/dom.js";
import { classColors } from "../parts/shared.js";
import { cell, count } from "../parts/words.js";

const MAX_LISTED = 500;
const SCORE_MEANINGS = {
  point_quality: "The share of a row's nearest neighbours that are still next to it on the map.",
  novelty: "How far a new row lies from the map's own rows, from 0 to 1.",
};

export class Legend {
  constructor($, points, onChange) {
    Object.assign(this, { $, onChange });
    const choices = [
      ...points.labels.flatMap(choicesFor),
      ...points.scores.flatMap(choicesFor),
      { title: "Nothing" },
    ];
    const select = $("#color");
    select.replaceChildren(...choices.map(({ title }) => new Option(title)));
    select.selectedIndex = choices.findIndex(({ column }) => column === points.defaultColumn);
    select.onchange = () => {
      this.#choose(choices[select.selectedIndex]);
      onChange();
    };
    $("#toggle-all").onclick = () => this.#setShown(this.coloring.classes, !this.#allShown());
    this.#choose(choices[select.selectedIndex]);
  }

  #choose(choice) {
    this.choice = choice;
    this.coloring = colorBy(choice.column, choice.kind);
    const { classes = [], scale } = this.coloring;
    const listed = classes.slice(0, MAX_LISTED).sort(inOrder);
    this.buttons = new Map(listed.map((each) => [each, this.#classButton(each)]));
    const notes = [
      classes.length > classColors.length + 1 && `${count(classes.length)} classes: colours repeat.`,
      classes.length > MAX_LISTED && `The ${MAX_LISTED} largest are listed.`,
      choice.column?.isScore && SCORE_MEANINGS[choice.column.name],
    ];
    const note = element("p", "muted small", notes.filter(Boolean).join(" "));
    const parts = [...(scale ? scaleParts(scale) : []), ...(note.textContent ? [note] : [])];
    this.$("#legend").replaceChildren(...parts, ...this.buttons.values());
    this.$("#toggle-all").hidden = classes.length === 0;
    this.#mark();
  }

  #classButton(each) {
    const swatch = element("span", "swatch");
    swatch.style.setProperty("--color", each.color);
    const name = typeof each.value === "number" ? String(each.value) : cell(each.value);
    const size = element("span", "muted small", count(each.size));
    const button = element("button", "", swatch, element("span", "clipped", name), size);
    button.title = `Show or hide ${name}`;
    button.onclick = () => this.#setShown([each], !each.isShown);
    return button;
  }

  #allShown() {
    return (this.coloring.classes ?? []).every((each) => each.isShown);
  }

  #setShown(classes, isShown) {
    for (const each of classes) each.isShown = isShown;
    this.#mark();
    this.onChange();
  }

  #mark() {
    for (const [each, button] of this.buttons) button.ariaPressed = String(each.isShown);
    this.$("#toggle-all").textContent = this.#allShown() ? "Hide all" : "Show all";
  }
}

/** A label of numbers may name classes or lie on a scale, so it is offered both ways. */
function choicesFor(column) {
  const { kind } = column;
  const other = kind === "classes" ? "numbers" : "classes";
  const natural = { column, kind, title: column.title };
  if (column.isScore || !isNumeric(column)) return [natural];
  return [natural, { column, kind: other, title: `${column.title}, as ${other}` }];
}

function scaleParts({ low, high, colors }) {
  const ramp = element("div", "ramp");
  ramp.style.background = `linear-gradient(90deg, ${colors})`;
  return [
    ramp,
    element("div", "row spread muted small", element("span", "", cell(low)), element("span", "", cell(high))),
  ];
}
