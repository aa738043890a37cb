// The card that follows the pointer and names the row beneath it.

import { element } from "../parts/dom.js";

const MAX_FACTS = 12;
const OFFSET = 14;

export function attachTooltip(tooltip, scatter, points) {
  let pointer = null;

  function place() {
    const { clientX: x, clientY: y } = pointer;
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    tooltip.style.left = `${x + OFFSET + width < innerWidth ? x + OFFSET : Math.max(0, x - OFFSET - width)}px`;
    tooltip.style.top = `${y + OFFSET + height < innerHeight ? y + OFFSET : Math.max(0, y - OFFSET - height)}px`;
  }

  scatter.container.onpointermove = scatter.container.onpointerdown = (event) => {
    pointer = event;
    place();
  };
  scatter.container.onpointerleave = () => {
    pointer = null;
    tooltip.hidden = true;
  };
  scatter.addEventListener("hover", ({ detail: row }) => {
    tooltip.hidden = row === null || !pointer;
    if (tooltip.hidden) return;
    const facts = points.factsOf(row).slice(0, MAX_FACTS);
    tooltip.replaceChildren(
      element("div", "clipped", element("strong", "", points.nameOf(row))),
      ...facts.map(([title, value]) =>
        element("div", "clipped", element("span", "muted", `${title} `), value),
      ),
      ...(points.isOutlier?.[row] ? [element("div", "", "Unlike any row in the map")] : []),
    );
    place();
  });
}
