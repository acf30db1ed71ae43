"use strict";

function renderThread(thread) {
  const deals = thread.deals.length > 3 ? counted(thread.deals.length, "deal") : thread.deals.join(", ");
  const title = [`Day ${thread.day} · `, element("strong", "", thread.parties.join(" ↔ ")), ` · ${thread.subject} (${thread.events.length})`];
  const outcome = element("span", deals || thread.outcome === "accepted" ? "tag good" : "tag", deals ? `${deals} for ${money(thread.total)}` : thread.outcome);
  const made = element("details", "thread", element("summary", "", outcome, ...title));
  made.dataset.key = thread.key;
  const fill = async () => {
    for (const entry of await runs[0].events(thread.events)) {
      made.appendChild(renderEntry(entry)).classList.toggle("answer", entry.kind === "mail" && entry.parties[0] !== thread.parties[0]);
    }
  };
  made.addEventListener("toggle", fill, { once: true });
  return made;
}

function setUpThreads(script) {
  const section = script.closest("section");
  const threads = JSON.parse(script.textContent).map((thread) => ({ ...thread, key: thread.events[0] }));
  const [[firm, outcome], list] = [section.querySelectorAll("select"), section.querySelector(".list")];
  const show = () => {
    const found = threads.filter((thread) => involves(thread, firm) && ["", thread.outcome].includes(outcome.value));
    section.querySelector("output").textContent = counted(found.length, "thread");
    emptyList(list);
    showPaged(list, found, renderThread);
  };
  firm.onchange = outcome.onchange = show;
  show();
}

/** Opens the thread that holds this event, if the threads are there yet. */
async function revealThread(entry) {
  const section = document.getElementById("negotiations");
  const threads = JSON.parse(section.querySelector("script")?.textContent ?? "[]");
  const thread = threads.find((each) => each.events.includes(entry.key));
  if (!thread) return false;
  const shown = Object.assign(renderThread({ ...thread, key: thread.events[0] }), { open: true });
  section.querySelector(`[data-key="${thread.events[0]}"]`)?.remove();
  section.querySelector(".list").prepend(shown);
  section.querySelector(".list").scrollTop = 0;
  section.scrollIntoView();
  shown.firstChild.focus();
  return true;
}

/** `#event-176` leads to an event and `#M12` to a message. `#D3` leads to a deal with all that belongs to it. */
async function jumpTo(hash) {
  const [, id, name] = hash.match(/^#(?:event-(\d+)|([A-Z]+-?\d+))$/) ?? [];
  if (!id && !name) return;
  await transcript.ready;
  const entry = id ? (await runs[0].events([Number(id)]))[0] : await runs[0].named(name);
  if (!(name && entry?.kind === "trade" && (await revealThread(entry)))) await transcript.reveal([entry]);
}

setUpSteps.push((root) => {
  within(root, "#threads").forEach(setUpThreads);
  return root === document.body && Promise.all([transcript.ready, market.ready]);
});
addEventListener("hashchange", () => jumpTo(location.hash));
// A link to where the page already is changes no hash.
addEventListener("click", ({ target }) => target.hash === location.hash && jumpTo(location.hash));
// Only once the figures have their height does the transcript stay where it is scrolled to.
addEventListener("drawn", () => jumpTo(location.hash));
