// What part of a map is in view. A camera gives Plotly its layout, and learns of the user's dragging from it.

const MARGIN = 1.08;
const START = { eye: { x: 0.95, y: 0.95, z: 0.55 }, center: { x: 0, y: 0, z: 0 }, up: { x: 0, y: 0, z: 1 } };
const FIELD_OF_VIEW = Math.PI / 4; // Plotly's, from top to bottom

export const cameraFor = (axes, container) => new (axes.length === 3 ? OrbitCamera : FlatCamera)(container);

class Camera {
  constructor(container) {
    this.container = container;
  }

  get size() {
    return [this.container.clientWidth, this.container.clientHeight];
  }

  /** Take these coordinates, an array to an axis. */
  frame(axes) {
    const extents = axes.map(extentOf);
    this.axes = axes;
    this.middle = extents.map(([low, high]) => (low + high) / 2);
    this.spans = extents.map(([low, high]) => MARGIN * (high - low) || 1);
  }
}

class FlatCamera extends Camera {
  frame(axes) {
    super.frame(axes);
    this.reset();
  }

  reset() {
    this.centre = this.middle;
    this.magnification = 1;
  }

  zoom(factor) {
    this.magnification *= factor;
  }

  /** Move by shares of the view's width and height. */
  move(...shares) {
    this.centre = this.#ranges().map(([low, high], axis) => this.centre[axis] + shares[axis] * (high - low));
  }

  layout() {
    const [xaxis, yaxis] = this.#ranges().map((range) => ({ range, visible: false }));
    return { xaxis, yaxis, dragmode: "pan" };
  }

  adopt({ xaxis, yaxis }) {
    const [[left, right]] = this.#ranges();
    this.magnification *= (right - left) / (xaxis.range[1] - xaxis.range[0]);
    this.centre = [xaxis, yaxis].map(({ range: [low, high] }) => (low + high) / 2);
  }

  /** Return a test of whether a row is in the view, once that is widened by a factor. */
  sees(widening = 1) {
    const [[left, right], [bottom, top]] = this.#ranges(widening);
    const [x, y] = this.axes;
    return (row) => x[row] >= left && x[row] <= right && y[row] >= bottom && y[row] <= top;
  }

  /** Return a function from a row to its pixel. */
  projection() {
    const [[left], [, top]] = this.#ranges();
    const [x, y] = this.axes;
    const perUnit = this.#pixelsPerUnit();
    return (row) => [(x[row] - left) * perUnit, (top - y[row]) * perUnit];
  }

  #pixelsPerUnit() {
    return this.magnification * Math.min(...this.size.map((pixels, axis) => pixels / this.spans[axis]));
  }

  #ranges(widening = 1) {
    return this.size.map((pixels, axis) =>
      around(this.centre[axis], (widening * pixels) / this.#pixelsPerUnit()),
    );
  }
}

/** The scene is a cube of side 1 about the origin, in which the map keeps its proportions. */
class OrbitCamera extends Camera {
  pose = START;

  reset() {
    this.pose = START;
  }

  zoom(factor) {
    this.#orbit(0, 0, 1 / factor);
  }

  move(across, up) {
    this.#orbit(across * Math.PI, (up * Math.PI) / 2, 1);
  }

  layout() {
    const side = Math.max(...this.spans);
    const [xaxis, yaxis, zaxis] = this.middle.map((at) => ({
      range: around(at, side),
      visible: false,
      showspikes: false,
    }));
    const camera = structuredClone(this.pose);
    return { scene: { xaxis, yaxis, zaxis, camera, aspectmode: "cube", dragmode: "turntable" } };
  }

  adopt(layout, changes) {
    this.pose = changes["scene.camera"] ?? this.pose;
  }

  sees() {
    return () => true;
  }

  projection() {
    const [eye, center, up] = [this.pose.eye, this.pose.center, this.pose.up].map(({ x, y, z }) => [x, y, z]);
    const ahead = unit(center.map((at, axis) => at - eye[axis]));
    const right = unit(cross(ahead, up));
    const above = cross(right, ahead);
    const [width, height] = this.size;
    const side = Math.max(...this.spans);
    return (row) => {
      const seen = this.axes.map((values, axis) => (values[row] - this.middle[axis]) / side - eye[axis]);
      const depth = dot(seen, ahead);
      const perUnit = depth > 0 ? height / (2 * Math.tan(FIELD_OF_VIEW / 2) * depth) : NaN;
      return [width / 2 + perUnit * dot(seen, right), height / 2 - perUnit * dot(seen, above)];
    };
  }

  #orbit(turn, tilt, stretch) {
    const { x, y, z } = this.pose.eye;
    const distance = stretch * Math.hypot(x, y, z);
    const azimuth = Math.atan2(y, x) + turn;
    const elevation = Math.max(-1.5, Math.min(1.5, Math.atan2(z, Math.hypot(x, y)) + tilt));
    const ground = distance * Math.cos(elevation);
    const eye = {
      x: ground * Math.cos(azimuth),
      y: ground * Math.sin(azimuth),
      z: distance * Math.sin(elevation),
    };
    this.pose = { ...this.pose, eye };
  }
}

function extentOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

const around = (centre, span) => [centre - span / 2, centre + span / 2];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (vector) => vector.map((part) => part / Math.hypot(...vector));
