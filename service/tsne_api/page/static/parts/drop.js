// Files dropped anywhere on the window, or chosen with a file input.

import { action, showProblem } from "./notices.js";

const veil = document.getElementById("drop-veil");
let invitation = "";
let receive = null;

/** Say what a drop does from now on. */
export function acceptDrops(words, receiver) {
  invitation = words;
  receive = receiver;
}

export function acceptChoice(input, receiver) {
  input.onchange = action(async () => {
    const [file] = input.files;
    // Choosing the same file again must count as a change.
    input.value = "";
    if (file) await receiver(file);
  });
}

window.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  veil.textContent = invitation;
  veil.hidden = false;
});

window.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) veil.hidden = true;
});

window.addEventListener("drop", async (event) => {
  const { files } = event.dataTransfer;
  if (files.length === 0) return;
  event.preventDefault();
  veil.textContent = "Uploading…";
  try {
    if (files.length > 1) throw new Error("Drop the data alone. A file of ids or labels can be added next.");
    await receive(files[0]);
  } catch (error) {
    showProblem(error);
  } finally {
    veil.hidden = true;
  }
});
