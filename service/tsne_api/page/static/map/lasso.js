// A loop drawn over a plot. Plotly's own would miss the rows left out of a sample, and has no 3-D form.

const STEP_PIXELS = 4;

/** `onLoop` gets a test of whether a pixel lies inside the loop. */
export function attachLasso(overlay, onLoop) {
  const outline = overlay.querySelector("polygon");
  let corners = [];
  const setCorners = (points) => outline.setAttribute("points", (corners = points).join(" "));
  const pixelOf = ({ clientX, clientY }) => {
    const { left, top } = overlay.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  overlay.onpointerdown = (event) => {
    overlay.setPointerCapture(event.pointerId);
    setCorners([pixelOf(event)]);
  };
  overlay.onpointermove = (event) => {
    const [[x, y], last] = [pixelOf(event), corners.at(-1)];
    if (last && Math.hypot(x - last[0], y - last[1]) > STEP_PIXELS) setCorners([...corners, [x, y]]);
  };
  overlay.onpointercancel = () => setCorners([]);
  overlay.onpointerup = () => {
    if (corners.length) onLoop(insideOf(corners));
    setCorners([]);
  };
}

/** The loop is filled once on a canvas, which makes the test a look-up however long the loop is. */
function insideOf(corners) {
  const [width, height] = [0, 1].map((axis) =>
    Math.ceil(Math.max(1, ...corners.map((corner) => corner[axis]))),
  );
  const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  canvas.fill(new Path2D(`M${corners.join("L")}Z`));
  const { data } = canvas.getImageData(0, 0, width, height);
  return ([x, y]) => x >= 0 && x < width && data[4 * (Math.floor(y) * width + Math.floor(x)) + 3] > 127;
}
