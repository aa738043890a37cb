// The first view: take a file or the digits, and list recent jobs.

import { fetchJson, post, request } from "../parts/api.js";
import { element, mount } from "../parts/dom.js";
import { acceptChoice } from "../parts/drop.js";
import { action } from "../parts/notices.js";
import { jobLink, openJob, openReview } from "../routes.js";
import { ago, describeJob, sentence, titleOf } from "../parts/words.js";

const PAGE_LENGTH = 10;
const DIGITS = "digits.csv.gz";

export async function showStart(signal) {
  const $ = mount("start-view");
  acceptChoice($("#file"), openReview);
  $("#digits").onclick = action(async () => {
    const file = await (await request(`page/${DIGITS}`)).blob();
    openJob(await post("v1/jobs", { file, name: DIGITS }));
  });
  await listJobs($, {}, signal);
}

async function listJobs($, position, signal) {
  const page = await fetchJson("v1/jobs", { query: { limit: PAGE_LENGTH, ...position }, signal });
  $("#recent ul").append(...page.jobs.map(jobItem));
  $("#recent").hidden = !$("#recent li");
  $("#older").hidden = !page.next_cursor;
  $("#older").onclick = action(() => listJobs($, { cursor: page.next_cursor }, signal));
}

function jobItem(job) {
  const link = element(
    "a",
    "",
    element("strong", "clipped", titleOf(job)),
    element(
      "span",
      `status ${job.status}`,
      sentence(job.status !== "succeeded" && job.status, ago(job.created_at)),
    ),
    element("span", "muted small", describeJob(job)),
  );
  link.href = jobLink(job.id);
  return element("li", "", link);
}
