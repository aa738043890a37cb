// A finished map, with PCA beside it: ties the plots to the toolbar, the legend and the selection.

import { coalesced } from "../parts/dom.js";
import { attachLasso } from "./lasso.js";
import { chooseLayers } from "./layers.js";
import { Legend } from "./legend.js";
import { Scatter } from "./scatter.js";
import { Selection } from "./selection.js";
import { attachTooltip } from "./tooltip.js";
import { count, counted } from "../parts/words.js";

const COMPARED_UP_TO = 20_000;
const SETTLE_MILLISECONDS = 500;
const ZOOM_STEP = 1.5;
const MOVE_STEP = 0.1;
const KEYS = {
  ArrowLeft: (camera) => camera.move(-MOVE_STEP, 0),
  ArrowRight: (camera) => camera.move(MOVE_STEP, 0),
  ArrowUp: (camera) => camera.move(0, MOVE_STEP),
  ArrowDown: (camera) => camera.move(0, -MOVE_STEP),
  "+": (camera) => camera.zoom(ZOOM_STEP),
  "=": (camera) => camera.zoom(ZOOM_STEP),
  "-": (camera) => camera.zoom(1 / ZOOM_STEP),
  0: (camera) => camera.reset(),
};

export class Explorer {
  #drawSoon = coalesced(() => this.#draw());
  #pendingDraws = 0;
  #followsView = false;
  #settling = null;

  draw = async () => {
    this.#pendingDraws += 1;
    this.$("#explorer").ariaBusy = "true";
    await this.#drawSoon().finally(() => (this.#pendingDraws -= 1));
    this.$("#explorer").ariaBusy = String(this.#pendingDraws > 0);
  };

  constructor($, job, points, scatter, signal) {
    Object.assign(this, { $, points });
    this.is3d = points.map.length === 3;
    this.legend = new Legend($, points, this.draw);
    this.selection = new Selection($, job, points, () => this.#revealSelection());
    this.scatters = [this.#attach(scatter, points.map)];
    if (points.pca)
      this.scatters.push(this.#attach(new Scatter($("#pca-panel .scatter"), signal), points.pca));
    this.#setUpTools();
    if (points.isOutlier) this.#describePlaced();
    $("#progress").hidden = true;
    $("#tools").hidden = $("#side").hidden = false;
  }

  /** The plot route's parameters for what is on the screen. */
  plotOptions() {
    const { column, kind } = this.legend.choice;
    const color = column ? { color: column.name, color_as: kind } : { color: "none" };
    return { ...color, ...(this.$("#compare").checked && { compare: "pca" }) };
  }

  #attach(scatter, axes) {
    const isShown = (row) => this.legend.coloring.isShown(row);
    scatter.frame(axes);
    attachTooltip(this.$("#tooltip"), scatter, this.points);
    scatter.addEventListener("moving", () => clearTimeout(this.#settling));
    scatter.addEventListener("moved", () => this.#redrawOnceStill(scatter));
    scatter.addEventListener("pick", ({ detail: row }) => this.selection.toggle(row));
    attachLasso(scatter.container.nextElementSibling, (isInside) => {
      const pixelOf = scatter.camera.projection();
      this.selection.choose((row) => isShown(row) && isInside(pixelOf(row)));
    });
    scatter.container.onkeydown = (event) => {
      if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#steer([scatter], KEYS[event.key]);
    };
    return scatter;
  }

  #setUpTools() {
    const { $ } = this;
    $("#zoom-in").onclick = () => this.#steer(this.#visible(), KEYS["+"]);
    $("#zoom-out").onclick = () => this.#steer(this.#visible(), KEYS["-"]);
    $("#reset").onclick = () => this.#steer(this.#visible(), KEYS[0]);
    $("#select-shown").onclick = () => this.selection.choose(this.legend.coloring.isShown);
    $("#compare").parentElement.hidden = this.scatters.length === 1;
    const hasRoom = getComputedStyle($(".panels")).flexDirection === "row";
    const isLight = !this.is3d && this.points.size <= COMPARED_UP_TO;
    $("#compare").checked = this.scatters.length === 2 && hasRoom && isLight;
    $("#compare").onchange = $("#drag-modes").onchange = this.draw;
  }

  #describePlaced() {
    const { $, points } = this;
    const strange = points.isOutlier.filter(Boolean).length;
    const verdict = strange ? `${count(strange)} unlike any in the map, marked ✕` : "none of them strange";
    $("#placed").hidden = false;
    $("#placed p").textContent = `${counted(points.ownSize, "new row")}: ${verdict}.`;
    $("#select-strange").hidden = strange === 0;
    $("#select-strange").onclick = () => this.selection.choose((row) => points.isOutlier[row]);
  }

  #visible() {
    return this.scatters.slice(0, this.$("#compare").checked ? 2 : 1);
  }

  #steer(scatters, change) {
    for (const scatter of scatters) {
      change(scatter.camera);
      scatter.refresh();
      this.#redrawOnceStill(scatter);
    }
  }

  /** In 2-D, the sample and the markers' size depend on what is in view. */
  #redrawOnceStill(scatter) {
    if (this.is3d || !(this.#followsView || scatter.isZoomedSinceDrawn)) return;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(this.draw, SETTLE_MILLISECONDS);
  }

  #revealSelection() {
    const { rows } = this.selection;
    for (const { camera } of this.#visible()) if (rows.length && !rows.some(camera.sees())) camera.reset();
    this.draw();
  }

  async #draw() {
    const { $, points } = this;
    $("#pca-panel").hidden = !$("#compare").checked;
    const choices = this.#visible().map((scatter) => ({
      scatter,
      ...chooseLayers(points, this.legend.coloring, this.selection.rows, scatter.camera, points.map.length),
    }));
    this.#followsView = choices[0].followsView;
    $("#footnote").textContent = this.#footnote(choices.find((choice) => choice.isSample));
    for (const { scatter, layers } of choices) await scatter.draw(layers);
  }

  #footnote(sample) {
    if (sample) {
      const more = this.is3d ? "Hide classes" : "Zoom in";
      const share = `${count(sample.drawn)} of ${counted(sample.shown, "point")}`;
      return `Showing a sample: ${share}. ${more} to see more; search, selection and downloads use them all.`;
    }
    if (this.$("#lasso-mode").checked) return "Draw a loop round the points to select them.";
    return `Drag to ${this.is3d ? "rotate" : "move"}, scroll to zoom, click a point to select it.`;
  }
}
