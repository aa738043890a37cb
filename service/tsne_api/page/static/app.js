// The entry point: show the view that the address names.

import { acceptDrops } from "./parts/drop.js";
import { showJob } from "./views/job.js";
import { clearProblem, showProblem } from "./parts/notices.js";
import { showReview } from "./views/review.js";
import { openReview, upload } from "./routes.js";
import { loadPlotly } from "./map/scatter.js";
import { showStart } from "./views/start.js";

let visit = new AbortController();

/** Each view gets a signal that fires when the user leaves it. */
async function route() {
  visit.abort();
  visit = new AbortController();
  clearProblem();
  document.title = "t-SNE";
  acceptDrops("Drop it to make a map", openReview);
  const jobId = location.hash.match(/^#\/jobs\/([\w-]+)$/)?.[1];
  if (jobId) await showJob(jobId, visit.signal);
  else if (location.hash === "#/new" && upload) await showReview(upload, visit.signal);
  else await showStart(visit.signal);
}

window.addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError") event.preventDefault();
  showProblem(event.reason);
});
window.addEventListener("hashchange", () => route().catch(showProblem));
route().catch(showProblem);
// It loads while the user is still choosing a file.
loadPlotly();
