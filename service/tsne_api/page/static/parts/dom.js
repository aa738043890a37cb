// Build elements. Text only ever enters the page as text nodes, never as markup.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Replace the current view with a template's content, and return a function that finds its parts. */
export function mount(templateId) {
  const view = document.getElementById(templateId).content.firstElementChild.cloneNode(true);
  document.querySelector("main").replaceChildren(view);
  window.scrollTo(0, 0);
  view.querySelector("h1").focus({ preventScroll: true });
  return (selector) => view.querySelector(selector);
}

export function saveFile(blob, name) {
  const link = Object.assign(element("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Wrap an async task so that runs never overlap, and calls made during one lead to just one more. */
export function coalesced(task) {
  let running = Promise.resolve();
  let waiting = null;
  return () => {
    waiting ??= running
      .catch(() => {})
      .then(() => sleep(0))
      .then(() => {
        waiting = null;
        running = task();
        return running;
      });
    return waiting;
  };
}
