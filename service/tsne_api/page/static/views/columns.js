// The list of a file's columns, in which the user corrects what each one is for.

import { element } from "../parts/dom.js";

const MAX_LISTED = 1000;
const ROLES = { feature: "Feature", label: "Label", id: "Id", ignore: "Leave out" };

/** Return each column's role as the service read it, keeping the order of an earlier list where there is one. */
export function rolesOf(input, earlier = new Map()) {
  // After a transposition the features are the file's rows, which the parameters cannot name.
  if (input.transpose || !(input.feature_columns || input.header === false)) return new Map();
  const named = {
    id: [input.id_column ?? []].flat(),
    label: input.label_columns,
    ignore: input.excluded_columns,
  };
  const others = Object.entries(named).flatMap(([role, names]) => names.map((name) => [name, role]));
  const features = input.feature_columns ?? namesByPosition(input.n_features, new Map(others));
  const roles = [...others, ...features.map((name) => [name, "feature"])];
  const position = new Map([...earlier.keys()].map((name, index) => [name, index]));
  return new Map(roles.sort(([a], [b]) => (position.get(a) ?? -1) - (position.get(b) ?? -1)));
}

/** The service's names for the features of a table with no header. */
function namesByPosition(size, taken) {
  const listed = Math.min(size, MAX_LISTED);
  const names = Array.from({ length: listed + taken.size }, (_, position) => `column_${position}`);
  return names.filter((name) => !taken.has(name)).slice(0, listed);
}

/** `onChange` gets the reading parameters that say what the user chose. */
export function showColumns(list, roles, onChange) {
  const focused = list.contains(document.activeElement) ? document.activeElement.dataset.column : null;
  const items = [...roles].map(([name, role]) => {
    const select = element(
      "select",
      "",
      ...Object.entries(ROLES).map(([value, text]) => new Option(text, value)),
    );
    select.value = role;
    select.dataset.column = name;
    select.onchange = () => onChange(assign(roles, name, select.value));
    return element("li", role, element("label", "", element("span", "clipped", name || "(unnamed)"), select));
  });
  list.replaceChildren(...items);
  list.hidden = items.length === 0;
  [...list.querySelectorAll("select")].find((select) => select.dataset.column === focused)?.focus();
}

function assign(roles, name, role) {
  const having = (wanted) => [...roles.keys()].filter((column) => roles.get(column) === wanted);
  if (role === "id") for (const former of having("id")) roles.set(former, "label");
  roles.set(name, role);
  return {
    id_column: having("id")[0] ?? "none",
    label_columns: having("label"),
    exclude_columns: having("ignore"),
  };
}
