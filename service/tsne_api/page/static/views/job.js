// A job's view: follow it until it ends, then show its map and what can be done next.

import { fetchJson, jobPath, post, request, submissionPath } from "../parts/api.js";
import { mount } from "../parts/dom.js";
import { offerCopy, offerDownloads } from "./downloads.js";
import { acceptChoice, acceptDrops } from "../parts/drop.js";
import { Explorer } from "../map/explorer.js";
import { action, showWarnings } from "../parts/notices.js";
import { prepareFitForm, valuesOf } from "./parameters.js";
import { Points } from "../map/points.js";
import { follow } from "./progress.js";
import { nameFor } from "./review.js";
import { jobLink, openJob, openReview } from "../routes.js";
import { Scatter } from "../map/scatter.js";
import { algorithms } from "../parts/shared.js";
import { showScores } from "./scores.js";
import { describeJob, duration, sentence, titleOf } from "../parts/words.js";

export async function showJob(id, signal) {
  const $ = mount("job-view");
  let job = await fetchJson(jobPath(id), { signal }).catch((error) => {
    $("h1").textContent = "No map to show";
    throw error;
  });
  showHeading($, job);
  const scatter = new Scatter($("#map-panel .scatter"), signal);
  $("#explorer").hidden = false;
  job = await follow($, job, scatter, signal);
  showHeading($, job);
  if (job.status !== "succeeded") return showEnding($, job);

  $("#stage").textContent = "Loading the map";
  const points = await loadPoints(job, signal);
  const explorer = new Explorer($, job, points, scatter, signal);
  showScores($, job);
  offerDownloads($, job, () => explorer.plotOptions());
  offerAnotherRun($, job);
  offerPlacing($, job.kind === "fit" ? job.id : job.parent_id);
  $("#next").hidden = false;
  await explorer.draw();
}

function showHeading($, job) {
  const secondsLeft = job.expires_at && (Date.parse(job.expires_at) - Date.now()) / 1000;
  document.title = `${titleOf(job)} · t-SNE`;
  $("h1").textContent = titleOf(job);
  $("#facts").textContent = sentence(describeJob(job), secondsLeft && `kept for ${duration(secondsLeft)}`);
  showWarnings($("#warnings"), job.warnings);
  $("#job-actions").hidden = false;
  $("#parent").hidden = job.kind !== "transform";
  $("#parent").href = jobLink(job.parent_id);
  $("#delete").onclick = action(async () => {
    if (!confirm(`Delete ${titleOf(job)} and its data?`)) return;
    await request(jobPath(job.id), { method: "DELETE" });
    location.hash = "#/";
  });
  offerCopy($("#copy-link"), () => location.href);
}

function showEnding($, job) {
  $("#explorer").hidden = true;
  $("#ended").hidden = false;
  $("#ended").classList.toggle("error", job.status === "failed");
  $("#ended p").textContent = job.status === "failed" ? job.error.detail : "This job was canceled.";
}

async function loadPoints(job, signal) {
  const resultOf = (id, query) => fetchJson(jobPath(id, "/result"), { query, signal });
  const include = algorithms[job.params.algorithm].is_linear ? "point_quality" : "point_quality,pca";
  if (job.kind === "fit") return new Points(job.input, await resultOf(job.id, { include }));
  const parent = Promise.all([fetchJson(jobPath(job.parent_id), { signal }), resultOf(job.parent_id)]);
  const orphaned = (error) => {
    // Placed rows outlive their map.
    if (error.status !== 404) throw error;
    return [];
  };
  const [placed, [map, backdrop]] = await Promise.all([resultOf(job.id), parent.catch(orphaned)]);
  return new Points(map?.input.label_columns.length ? map.input : job.input, placed, backdrop);
}

function offerAnotherRun($, job) {
  const form = $("#again");
  form.hidden = job.kind !== "fit";
  prepareFitForm(form, job.given);
  form.onsubmit = action(async () => {
    openJob(await post("v1/jobs", { ...valuesOf(form), data_from: job.id, name: job.name ?? undefined }));
  });
}

function offerPlacing($, mapId) {
  async function place(file) {
    try {
      openJob(await post(submissionPath(mapId), { file, name: nameFor(file) }));
    } catch (error) {
      if (error.status !== 422) throw error;
      // The review shows the same message, beside the means to mend it.
      openReview(file, mapId);
    }
  }
  acceptChoice($("#new-rows"), place);
  acceptDrops("Drop new rows onto this map", place);
}
