// Read and fill the forms whose controls are named after the API's parameters.

import { defaults } from "../parts/shared.js";

const USED_BY_PCA = ["algorithm", "n_components", "metric", "standardize", "pca_components", "random_state"];

export const asText = (value) => (Array.isArray(value) ? JSON.stringify(value) : String(value));

/** Keep the known parameters that differ from their defaults, as text. */
export function withoutDefaults(values) {
  const given = Object.entries(values).filter(
    ([name, value]) => name in defaults && value !== "" && value !== null,
  );
  return Object.fromEntries(
    given
      .map(([name, value]) => [name, asText(value)])
      .filter(([name, text]) => text !== asText(defaults[name])),
  );
}

export const valuesOf = (form) => withoutDefaults(Object.fromEntries(new FormData(form)));

/** Set a form up for a fit, starting from an earlier job's parameters if there is one. */
export function prepareFitForm(form, earlier = {}) {
  const controls = [...form.elements].filter((control) => control.name);
  const values = withoutDefaults(earlier);
  for (const control of controls) {
    // What `auto` chose for that job may not suit another algorithm or dimension.
    const wasChosen = defaults[control.name] === "auto" && control.name !== "perplexity";
    if (wasChosen || !(control.name in values)) continue;
    if (control.type === "checkbox") control.checked = true;
    else control.value = values[control.name];
  }
  const disableUnused = () => {
    const isPca = form.elements.algorithm.value === "pca";
    for (const control of controls) control.disabled = isPca && !USED_BY_PCA.includes(control.name);
  };
  form.elements.algorithm.addEventListener("change", disableUnused);
  disableUnused();
}
