// One WebGL scatter plot. Plotly gets only numbers and colours: it would read users' text as markup.

import { cameraFor } from "./camera.js";
import { coalesced } from "../parts/dom.js";

const CONFIG = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
const FRAME = {
  margin: { l: 0, r: 0, t: 0, b: 0 },
  showlegend: false,
  hovermode: "closest",
  hoverdistance: 8,
};
const CLICK_PIXELS = 4;

let loading = null;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("The plotting library did not load. Reload the page."));
    document.head.append(
      Object.assign(document.createElement("script"), { src: "page/plotly.js", onload: resolve, onerror }),
    );
  });
  return loading;
}

/** Dispatches hover and pick, each with a row, and moving and moved. */
export class Scatter extends EventTarget {
  #layers = [];
  #isPlotted = false;
  #drawnAt = 1;

  constructor(container, signal) {
    super();
    Object.assign(this, { container, signal });
    const resizing = new ResizeObserver(this.refresh);
    resizing.observe(container);
    signal.addEventListener("abort", () => {
      resizing.disconnect();
      if (this.#isPlotted) Plotly.purge(container);
    });
  }

  /** Take these coordinates, an array to an axis, and bring them all into view. */
  frame(axes) {
    this.axes = axes;
    this.camera ??= cameraFor(axes, this.container);
    this.camera.frame(axes);
  }

  /** Draw layers of `{ rows, colorOf, ...marker }`, the last on top. Markers are sized to their number. */
  async draw(layers) {
    await loadPlotly();
    this.signal.throwIfAborted();
    this.#layers = layers.filter(({ rows }) => rows.length);
    this.traces = (this.#layers.length ? this.#layers : layers.slice(0, 1)).map((layer) =>
      this.#trace(layer),
    );
    this.#drawnAt = this.camera.magnification;
    await this.refresh();
  }

  get isZoomedSinceDrawn() {
    return Math.abs(Math.log(this.camera.magnification / this.#drawnAt)) > 0.1;
  }

  /** Show the same points through the camera as it now stands. */
  refresh = coalesced(() => this.#render());

  async #render() {
    if (!this.traces || this.signal.aborted || !this.container.clientWidth) return;
    const [width, height] = this.camera.size;
    const layout = { ...FRAME, ...this.camera.layout(), width, height };
    await Plotly.react(this.container, this.traces, layout, CONFIG);
    if (!this.#isPlotted) this.#listen();
    this.#isPlotted = true;
  }

  #trace({ rows, colorOf, size, sizedAs = rows, ...marker }) {
    const is3d = this.axes.length === 3;
    const [x, y, z] = this.axes.map((values) =>
      new Float32Array(rows.length).map((_, index) => values[rows[index]]),
    );
    const room = Math.min(...this.camera.size);
    size ??= Math.max(2, Math.min(9, (0.42 * room) / Math.sqrt(sizedAs.filter(this.camera.sees()).length)));
    return {
      ...(is3d ? { type: "scatter3d", x, y, z } : { type: "scattergl", x, y }),
      mode: "markers",
      hoverinfo: "none",
      // Plotly draws 3-D markers larger.
      marker: { color: Array.from(rows, colorOf), size: is3d ? 0.6 * size : size, ...marker },
    };
  }

  #listen() {
    const emit = (name, detail) => this.dispatchEvent(new CustomEvent(name, { detail }));
    let hovered = null;
    this.container.on("plotly_hover", ({ points: [point] }) => {
      hovered = this.#layers[point.curveNumber]?.rows[point.pointNumber] ?? null;
      emit("hover", hovered);
    });
    this.container.on("plotly_unhover", () => emit("hover", (hovered = null)));
    // In 3-D, Plotly's own click event misses short presses and fires during drags.
    this.container.addEventListener("pointerdown", (down) => {
      const row = hovered;
      const isStill = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < CLICK_PIXELS;
      if (row !== null)
        addEventListener("pointerup", (up) => isStill(up) && emit("pick", row), { once: true });
    });
    this.container.on("plotly_relayouting", () => emit("moving"));
    this.container.on("plotly_relayout", (changes) => {
      this.camera.adopt(this.container.layout, changes);
      emit("moved");
    });
  }
}
