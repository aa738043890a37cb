// Read and fill the forms whose controls are named after the API's parameters.

import { algorithms, defaults } from "../parts/shared.js";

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

/** Set a form up for a fit, starting from what an earlier job was asked for, if there is one. */
export function prepareFitForm(form, earlier = {}) {
  const controls = [...form.elements].filter((control) => control.name);
  const values = withoutDefaults(earlier);
  // The job does not hold a long list of starting points.
  if (values.init === "given") delete values.init;
  for (const control of controls) {
    if (!(control.name in values)) continue;
    if (control.type === "checkbox") control.checked = true;
    else control.value = values[control.name];
  }
  const disableUnused = () => {
    const unused = algorithms[form.elements.algorithm.value].unused_options;
    for (const control of controls) control.disabled = unused.includes(control.name);
  };
  form.elements.algorithm.addEventListener("change", disableUnused);
  disableUnused();
}
