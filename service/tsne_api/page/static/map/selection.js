// The selected rows: found by id, lasso or click, listed in brief, and downloaded.

import { jobPath, request } from "../parts/api.js";
import { element, saveFile } from "../parts/dom.js";
import { fileNameFor } from "../views/downloads.js";
import { action } from "../parts/notices.js";
import { counted, sentence } from "../parts/words.js";

const LISTED = 3;
const CSV_RECORD = /(?:"[^"]*"|[^"\n]+)*\n/g;

export class Selection {
  rows = new Uint32Array();

  constructor($, job, points, onChange) {
    Object.assign(this, { $, points, onChange });
    $("#search").placeholder = points.hasIds ? "An id, or part of one" : "A row's number";
    $("#search").oninput = ({ target }) => this.#search(target.value.trim());
    $("#clear-selection").onclick = () => this.choose(() => false);
    $("#download-selection").onclick = action(() => this.#download(job));
  }

  /** Select those of the job's own rows that pass a test. */
  choose(test) {
    this.$("#search").value = "";
    this.#set(this.points.order.filter((row) => this.points.isOwn(row) && test(row)));
  }

  toggle(clicked) {
    const chosen = new Set(this.rows);
    this.choose((row) => chosen.has(row) !== (row === clicked));
  }

  #search(text) {
    this.#set(text ? this.points.search(text) : new Uint32Array(), text && "No row matches.");
  }

  #set(rows, ifEmpty = "") {
    const { $, points } = this;
    const describe = (row) =>
      sentence(
        points.nameOf(row),
        ...points
          .factsOf(row)
          .slice(0, 1)
          .map((fact) => fact.join(" ")),
      );
    this.rows = rows;
    $("#selection").hidden = !rows.length && !ifEmpty;
    $("#selection strong").textContent = rows.length ? `${counted(rows.length, "row")} selected` : ifEmpty;
    $("#selection ul").replaceChildren(
      ...Array.from(rows.length <= LISTED ? rows.toSorted() : [], (row) =>
        element("li", "clipped", describe(row)),
      ),
    );
    $("#download-selection").textContent = rows.length === 1 ? "Download it" : "Download them";
    $("#selection .row").hidden = !rows.length;
    this.onChange();
  }

  /** The lines are cut from the service's own CSV, which has already made formulas harmless. */
  async #download(job) {
    const csv = await (await request(jobPath(job.id, "/result"), { query: { format: "csv" } })).text();
    const [header, ...records] = csv.match(CSV_RECORD);
    const lines = Array.from(this.rows.toSorted(), (row) =>
      this.points.hasIds ? records[row] : `${row + 1},${records[row]}`,
    );
    const heading = this.points.hasIds ? header : `"row",${header}`;
    saveFile(new Blob([heading + lines.join("")], { type: "text/csv" }), fileNameFor(job, "selection.csv"));
  }
}
