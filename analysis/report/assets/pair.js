"use strict";

/** The transcripts open at the calls where the runs part. */
setUpSteps.push(async (root) => {
  await transcript.ready;
  for (const button of within(root, "#show-parting")) {
    const ids = button.dataset.events.split(" ").map(Number);
    const entries = await Promise.all(ids.map(async (id, side) => (id ? (await runs[side].events([id]))[0] : undefined)));
    button.onclick = () => transcript.reveal(entries);
    if (root === document.body) await transcript.reveal(entries, false);
  }
});
