// Follow a job while it runs: its progress, a cancel button, and the map as it forms.

import { fetchJson, jobPath, post } from "../parts/api.js";
import { colorBy } from "../map/colors.js";
import { sleep } from "../parts/dom.js";
import { action, clearProblem, showProblem } from "../parts/notices.js";
import { Points } from "../map/points.js";
import { counted, duration, percent, sentence } from "../parts/words.js";

const POLL_MILLISECONDS = 250;
const RETRY_MILLISECONDS = 2000;
const STAGE_NAMES = {
  preparing: "Preparing the data",
  searching: "Finding neighbours",
  calibrating: "Weighing neighbours",
  optimizing: "Arranging the points",
  scoring: "Scoring the map",
  placing: "Placing the rows",
};

/** Resolve to the job once it has ended. */
export async function follow($, job, scatter, signal) {
  $("#cancel").onclick = action(() => post(jobPath(job.id, "/cancel")));
  let isTroubled = false;
  while (job.status === "queued" || job.status === "running") {
    showProgress($, job);
    try {
      const preview = job.progress.stage === "optimizing" && drawPreview($, job, scatter, signal);
      await Promise.all([preview, sleep(POLL_MILLISECONDS)]);
      job = await fetchJson(jobPath(job.id), { signal });
      if (isTroubled) clearProblem();
      isTroubled = false;
    } catch (error) {
      // The job goes on while the service restarts, so keep asking.
      if (!(error.status >= 500 || error.status === 429)) throw error;
      showProblem(error);
      isTroubled = true;
      await sleep(RETRY_MILLISECONDS);
    }
  }
  $("#cancel").hidden = true;
  $("#eta").textContent = "";
  $("progress").value = 1;
  return job;
}

function showProgress($, { status, progress, queue_position: position }) {
  const stage = status === "queued" ? "Waiting for a worker" : (STAGE_NAMES[progress.stage] ?? "Starting");
  if ($("#stage").textContent !== stage) $("#stage").textContent = stage;
  $("progress").value = progress.fraction;
  $("#eta").textContent =
    status === "queued"
      ? sentence(position && `number ${position} in line`)
      : sentence(
          percent(progress.fraction),
          progress.eta_seconds && `${duration(progress.eta_seconds)} left`,
        );
}

async function drawPreview($, job, scatter, signal) {
  const preview = await fetchJson(jobPath(job.id, "/preview"), { signal }).catch((error) => {
    // The job has just been canceled, or has failed.
    if (error.status !== 409) throw error;
  });
  if (!preview?.embedding.length) return;
  const points = new Points(job.input, preview);
  const { colorOf } = colorBy(points.defaultColumn);
  $("#footnote").textContent =
    points.size < job.input.n_rows
      ? `While the map forms, this shows a sample of ${counted(points.size, "row")}.`
      : "";
  scatter.frame(points.map);
  await scatter.draw([{ rows: points.order, colorOf }]);
}
