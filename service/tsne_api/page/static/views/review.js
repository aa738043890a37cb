// The view between a file and its map: a dry run shows how it is read, and is repeated after each correction.

import { post, submissionPath } from "../parts/api.js";
import { rolesOf, showColumns } from "./columns.js";
import { coalesced, mount } from "../parts/dom.js";
import { action, clearProblem, showProblem, showWarnings } from "../parts/notices.js";
import { asText, prepareFitForm, valuesOf } from "./parameters.js";
import { openJob } from "../routes.js";
import { counted, duration, sentence, shapeOf } from "../parts/words.js";

const DELIMITER_NAMES = {
  ",": "commas",
  ";": "semicolons",
  "\t": "tabs",
  tab: "tabs",
  " ": "spaces",
  space: "spaces",
};

export const nameFor = (file) => [...file.name].slice(0, 200).join("");

export async function showReview({ file, mapId }, signal) {
  const $ = mount("review-view");
  const send = (extra) => {
    const parameters = { ...valuesOf($("#reading")), ...valuesOf($("#fitting")), name: nameFor(file) };
    return post(
      submissionPath(mapId),
      { file, metadata: $("#metadata").files[0], ...parameters, ...extra },
      signal,
    );
  };
  let roles = new Map();

  const check = coalesced(async () => {
    $("#facts").textContent = "Reading…";
    try {
      const plan = await send({ dry_run: true });
      clearProblem();
      roles = rolesOf(plan.input, roles);
      showPlan($, plan, roles);
      showColumns($("#columns"), roles, correct);
    } catch (error) {
      showProblem(error);
      $("#facts").textContent = "Not ready: see the message above.";
      $("#estimate").textContent = "";
      $("#reading-options").open ||= roles.size === 0;
    }
  });

  function correct(parameters) {
    for (const [name, value] of Object.entries(parameters))
      $("#reading").elements[name].value = asText(value);
    $("#reading").elements.columns.value = "";
    check();
  }

  $("h1").textContent = file.name;
  if (mapId) {
    $("#fit-fields").replaceChildren("These rows go onto the map as it stands.");
    $("#fitting .primary").textContent = "Place the rows";
  } else prepareFitForm($("#fitting"));
  $("#reading").onchange = $("#metadata").onchange = check;
  $("#fitting").onchange = ({ target }) => {
    $("#estimate").textContent = "";
    // The metric also says whether the table holds distances.
    if (target.name === "metric") check();
  };
  $("#fitting").onsubmit = action(async () => openJob(await send()));
  await check();
}

function showPlan($, { input, warnings, estimate }, roles) {
  const dropped = input.n_dropped_rows && `${counted(input.n_dropped_rows, "row")} dropped`;
  $("#facts").textContent = sentence(shapeOf(input), dropped);
  $("#dialect").textContent = describeDialect(input);
  $("#columns-note").textContent = describeColumns(input, roles);
  $("#estimate").textContent = `about ${duration(estimate.seconds)}`;
  showWarnings($("#warnings"), warnings);
}

function describeColumns(input, roles) {
  if (roles.size === 0) {
    const labels = input.label_columns.join(", ");
    return sentence(input.id_column && `Ids from ${input.id_column}`, labels && `Labels from ${labels}`);
  }
  const unlisted = input.n_features - [...roles.values()].filter((role) => role === "feature").length;
  const more = unlisted ? ` Not listed: ${counted(unlisted, "more feature")}.` : "";
  return `Features place the points; labels colour them.${more}`;
}

function describeDialect(input) {
  return sentence(
    `${input.sparse ? "sparse " : ""}${input.input_format.toUpperCase()}`,
    input.matrix,
    input.encoding,
    input.delimiter && `separated by ${DELIMITER_NAMES[input.delimiter] ?? input.delimiter}`,
    input.decimal === "," && "decimal commas",
    typeof input.header === "boolean" && (input.header ? "with a header" : "no header"),
    input.skip_rows && `${counted(input.skip_rows, "line")} skipped`,
    input.transpose && "transposed",
    input.distances && "read as distances",
    input.metadata_match && `metadata matched by ${input.metadata_match.metadata_column ?? "position"}`,
  );
}
