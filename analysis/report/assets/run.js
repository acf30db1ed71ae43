"use strict";

const record = JSON.parse(document.getElementById("record").textContent);
const entries = record.entries.map(([id, day, minute, kind, parties, head, parts]) => ({ id, day, minute, kind, parties, head, parts }));
const byId = new Map(entries.map((entry) => [entry.id, entry]));
const [threadFirm, threadOutcome] = document.querySelectorAll("#negotiations select");
const [day, firm, kind] = document.querySelectorAll("#transcript select");
const search = document.querySelector("#transcript input");
const involves = (item, menu) => !menu.value || !item.parties.length || item.parties.includes(menu.value);
const showPaged = () => {};

function renderEntry(entry, query = "") {
  const clock = [Math.floor(entry.minute / 60), entry.minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
  const when = element("span", "when", `day ${entry.day}, ${clock} `);
  const made = element("div", `entry ${entry.kind}`, when, element("strong", "", entry.head));
  if (entry.id !== null) {
    when.append(Object.assign(element("a", "", `#${entry.id}`), { href: `#event-${entry.id}` }));
    made.dataset.event = entry.id;
  }
  for (const [caption, text] of entry.parts) {
    if (caption.startsWith("Saw") || caption === "Asked for") {
      const folded = element("details", "", element("summary", "", caption), element("div", "part", text));
      folded.open = query !== "" && text.toLowerCase().includes(query);
      made.append(folded);
    } else {
      made.append(element("div", "part", element("span", "caption", caption && `${caption}: `), text));
    }
  }
  return made;
}

function renderThread(thread) {
  const title = [`Day ${thread.day} · `, element("strong", "", thread.parties.join(" ↔ ")), ` · ${thread.subject} (${thread.events.length})`];
  const outcome = element("span", thread.outcome === "accepted" ? "tag accepted" : "tag", thread.outcome);
  const made = element("details", "thread", element("summary", "", outcome, ...title));
  const fill = () => {
    for (const entry of thread.events.map((id) => byId.get(id))) {
      made.appendChild(renderEntry(entry)).classList.toggle("answer", entry.parties[0] !== thread.parties[0]);
    }
  };
  made.addEventListener("toggle", fill, { once: true });
  return made;
}

function showThreads() {
  const found = record.threads.filter((each) => involves(each, threadFirm) && ["", each.outcome].includes(threadOutcome.value));
  document.querySelector("#negotiations output").textContent = counted(found, "thread", "threads");
  showPaged(document.querySelector("#negotiations .list"), found, renderThread);
}

function showTranscript(target) {
  const query = search.value.trim().toLowerCase();
  const matches = (entry) => (entry.text ??= [entry.head, ...entry.parts.map((part) => part[1])].join("\n").toLowerCase()).includes(query);
  const found = entries.filter(
    (entry) => involves(entry, firm) && ["", entry.kind].includes(kind.value) && (query ? matches(entry) : entry.day === Number(day.value)),
  );
  day.disabled = query !== "";
  document.querySelector("#transcript output").textContent = counted(found, "entry", "entries") + (query ? " on all days" : "");
  showPaged(document.querySelector("#transcript .list"), found, (entry) => renderEntry(entry, query), Math.max(0, found.indexOf(target)));
}

function jumpTo(hash) {
  const entry = byId.get(Number(hash.match(/^#event-(\d+)$/)?.[1]));
  if (!entry) return;
  [day.value, search.value, kind.value] = [entry.day, "", ""];
  if (!involves(entry, firm)) firm.value = "";
  showTranscript(entry);
  const shown = document.querySelector(`#transcript [data-event="${entry.id}"]`);
  shown.classList.add("cited");
  shown.scrollIntoView({ block: "center" });
}

function turnDay(step) {
  day.selectedIndex = Math.min(Math.max(day.selectedIndex + step, 0), day.length - 1);
  search.value = "";
  showTranscript();
}

threadOutcome.append(...[...new Set(record.threads.map((each) => each.outcome))].sort().map((each) => new Option(each)));
threadFirm.onchange = threadOutcome.onchange = showThreads;
day.onchange = firm.onchange = kind.onchange = search.oninput = () => showTranscript();
document.getElementById("earlier").onclick = () => turnDay(-1);
document.getElementById("later").onclick = () => turnDay(1);
addEventListener("hashchange", () => jumpTo(location.hash));
// A link to where the page already is changes no hash.
addEventListener("click", ({ target }) => target.hash === location.hash && jumpTo(location.hash));
showThreads();
showTranscript();
jumpTo(location.hash);
