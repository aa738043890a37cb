// Decide which rows are drawn, and how each kind is marked.

const INK = "#1e232b";
const FEW = 300;
const SOFTWARE_RENDERERS = /SwiftShader|llvmpipe|Basic Render|Software/i;

let isEmulated = null;

/** WebGL without a graphics card, as on many remote desktops, is far slower, above all in 3-D. */
function pointLimit(dimensions) {
  isEmulated ??= SOFTWARE_RENDERERS.test(rendererName());
  if (!isEmulated) return 100_000;
  return dimensions === 3 ? 10_000 : 50_000;
}

function rendererName() {
  const gl = document.createElement("canvas").getContext("webgl");
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  return info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
}

/** Return the layers for one plot, with the number of rows drawn and the number that could be. */
export function chooseLayers(points, { colorOf, isShown }, selected, camera, dimensions) {
  const limit = pointLimit(dimensions);
  const shown = points.order.filter(isShown);
  // A large map is sampled from the part in view, so zooming in brings out every row.
  const near = shown.length > limit ? shown.filter(camera.sees(1.5)) : shown;
  const faded = (opacity) => ({ opacity: selected.length ? 0.2 : opacity });
  const standingOut = (rows) => (rows.length <= FEW ? { size: 10, line: { color: INK, width: 1.2 } } : {});

  const own = near.filter((row) => points.isOwn(row)).subarray(0, limit);
  const backdrop = near.filter((row) => !points.isOwn(row)).subarray(0, limit);
  const ordinary = own.filter((row) => !points.isOutlier?.[row]);
  const strange = shown.filter((row) => points.isOutlier?.[row]).subarray(0, limit);
  const chosen = selected.filter(isShown).subarray(0, limit);
  const layers = [
    { rows: backdrop, colorOf, ...faded(0.3) },
    {
      rows: ordinary,
      colorOf,
      ...faded(dimensions === 3 ? 1 : 0.85),
      ...(points.isOutlier && standingOut(own)),
    },
    { rows: chosen, colorOf, sizedAs: own, ...standingOut(chosen) },
    { rows: strange, colorOf: () => INK, symbol: "x", size: dimensions === 3 ? 6 : 11 },
  ];
  const drawn = own.length + backdrop.length;
  return {
    layers,
    drawn,
    shown: shown.length,
    isSample: drawn < near.length,
    followsView: shown.length > limit,
  };
}
