// Taking a map away: as files, or as the curl line that makes it again.

import { jobPath, request, submissionPath } from "../parts/api.js";
import { element, saveFile, sleep } from "../parts/dom.js";
import { currentKey } from "../parts/key.js";
import { action } from "../parts/notices.js";
import { withoutDefaults } from "./parameters.js";
import { titleOf } from "../parts/words.js";

const FILE_NAME = /^[^/\\;,"]+\.\w+$/;

export const fileNameFor = (job, ending) => `${titleOf(job).replace(/(\.[a-z]\w*)+$/i, "")}-${ending}`;

export function offerDownloads($, job, plotOptions) {
  for (const button of $("#downloads").children) {
    const { route, format } = button.dataset;
    button.onclick = action(async () => {
      const query = { format, ...(route === "plot" && plotOptions()) };
      const response = await request(jobPath(job.id, `/${route}`), { query });
      saveFile(await response.blob(), fileNameFor(job, `map.${format}`));
    });
  }
  $("#curl").replaceChildren(...curlArguments(job).map((each) => element("span", "", `${each} `)));
  offerCopy($("#copy-curl"), () => $("#curl").textContent);
}

export function offerCopy(button, text) {
  const label = button.textContent;
  // Browsers give the clipboard only to pages on https or localhost.
  button.hidden = !navigator.clipboard;
  button.onclick = action(async () => {
    await navigator.clipboard.writeText(text());
    button.textContent = "Copied";
    await sleep(1200);
    button.textContent = label;
  });
}

/** What `auto` chose is spelled out, so the line gives this very map. */
function curlArguments({ kind, name, parent_id: parentId, input, params, quality }) {
  const url = new URL(submissionPath(kind === "transform" && parentId), location.href);
  const fields = {
    ...withoutDefaults(input.given),
    ...(kind === "fit" && withoutDefaults(params)),
    ...(quality?.alignment && { align_to: parentId }),
    wait: "60",
  };
  const file = FILE_NAME.test(name) ? name : `data.${input.input_format}`;
  return [
    `curl ${shellWord(url.href)}`,
    `-F ${shellWord(`file=@${file}`)}`,
    ...(input.has_metadata ? ["-F metadata=@metadata.tsv"] : []),
    ...(currentKey() ? ['-H "Authorization: Bearer $TSNE_API_KEY"'] : []),
    // To -F, some characters mean "read a file" or "an option follows".
    ...Object.entries(fields).map(([field, text]) => {
      const flag = /^[@<("]|[;\s]/.test(text) ? "--form-string" : "-F";
      return `${flag} ${shellWord(`${field}=${text}`)}`;
    }),
  ];
}

const shellWord = (text) => (/^[\w@=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
