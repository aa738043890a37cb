// Errors and warnings, in the service's own words.

import { element } from "./dom.js";

const problem = document.getElementById("problem");
problem.querySelector("button").onclick = clearProblem;

export function showProblem(error) {
  if (error.name === "AbortError") return;
  problem.hidden = false;
  problem.querySelector("p").textContent = error.message;
}

export function clearProblem() {
  problem.hidden = true;
}

export function showWarnings(container, warnings) {
  container.replaceChildren(
    ...warnings.map(({ message }) => element("div", "notice", element("p", "", message))),
  );
}

/** Make an event handler that marks its control as busy, ignores a second press, and shows any error. */
export function action(task) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget.closest("label") ?? event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    clearProblem();
    try {
      await task(event);
    } catch (error) {
      showProblem(error);
    } finally {
      control.ariaBusy = null;
    }
  };
}
