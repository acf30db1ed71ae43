"use strict";

const FOLDED_FROM = 400;
/** By the id of an event or a message, what the analysis says of it. */
let notes = {};

/** With two runs on the page, an event's link leads to its own run's page. */
const eventLink = (id, run) => link(`${runs.length > 1 ? `?${new URLSearchParams({ run: run.run })}` : ""}#event-${id}`, `#${id}`);

function renderEntry(entry, run, query = "") {
  const clock = [Math.floor(entry.minute / 60), entry.minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
  const when = element("span", "when", `${entry.kind === "mail" ? `${entry.name} · ` : ""}day ${entry.day}, ${clock} `);
  const made = element("div", `entry ${entry.kind}`, when, element("strong", "", entry.head));
  Object.assign(made.dataset, { key: entry.key, name: entry.name });
  if (typeof entry.key === "number") when.append(eventLink(entry.key, run));
  for (const [caption, text] of entry.parts) {
    const isLong = text.length > FOLDED_FROM && (entry.kind === "call" || entry.kind === "event");
    if (isLong || (entry.kind === "model" && (caption.startsWith("Saw") || caption === "Asked for"))) {
      const folded = element("details", "", element("summary", "", caption || "Arguments"), element("div", "part", text));
      folded.open = query !== "" && text.toLowerCase().includes(query);
      made.append(folded);
    } else {
      const style = entry.kind === "mail" ? (caption ? "address" : "part body") : "part";
      made.append(element("div", style, element("span", "caption", caption && `${caption}: `), text));
    }
  }
  addNotes(made);
  return made;
}

function addNotes(shown) {
  if (shown.querySelector(".remark")) return;
  for (const key of [shown.dataset.key, shown.dataset.name].filter((each) => Object.hasOwn(notes, each))) {
    for (const [text, ids] of notes[key]) shown.append(element("div", "remark", text, ...ids.flatMap((id) => [" ", eventLink(id)])));
  }
}

/** Shows the first `list.limit` items, and a button for more. What is already there stays as it is, open or scrolled. */
function showPaged(list, items, render) {
  const PAGE = 100;
  list.limit ||= PAGE;
  const present = new Map([...list.children].map((child) => [child.dataset.key, child]));
  const wanted = items.slice(0, list.limit).map((item) => present.get(String(item.key)) ?? render(item));
  if (items.length > list.limit) {
    wanted.push(element("button", "", `Show more (${(items.length - list.limit).toLocaleString("en")} left)`));
    wanted.at(-1).onclick = () => {
      list.limit += PAGE;
      showPaged(list, items, render);
    };
  }
  const kept = new Set(wanted);
  for (const child of [...list.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, at) => list.children[at] === child || list.insertBefore(child, list.children[at] ?? null));
}

function emptyList(list) {
  list.replaceChildren();
  list.limit = list.scrollTop = 0;
}

const involves = (item, menu) => !menu.value || !item.parties.length || item.parties.includes(menu.value);

setUpSteps.push((root) => {
  for (const script of within(root, "#notes")) {
    notes = JSON.parse(script.textContent);
    document.querySelectorAll(".remark").forEach((remark) => remark.remove());
    document.querySelectorAll(".entry").forEach(addNotes);
  }
});
