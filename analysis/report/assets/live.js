"use strict";

/** Keeps a page of `view` up to date, twice a second. */
const POLL_MILLISECONDS = 500;

async function ask(path, query) {
  const response = await fetch(`/${path}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error("`vendmarket view` does not answer. This page shows what it last heard, and goes on when it does.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("content-type").includes("json") ? response.json() : response.text();
}

const dayText = ({ day, days }) => (days ? `${day} of ${days}` : "–");
const worthText = ({ worth }) => (worth === null ? "–" : money(worth));
const statusTag = ({ status }) => element("span", `tag ${{ running: "good", completed: "", "not started": "" }[status] ?? "bad"}`, status);
const warningsOf = ({ warnings }) => warnings.map((warning) => element("p", "warning", warning));

/** When something above it changes in height, the section in the middle of the window stays where it is. */
function keepReadersPlace() {
  let tops = [];
  document.body.style.overflowAnchor = "none";
  new ResizeObserver(() => {
    const [id, top] = tops.findLast(([id, top]) => top < scrollY + innerHeight / 2 && document.getElementById(id)) ?? [];
    if (id && scrollY > 0) scrollBy(0, document.getElementById(id).offsetTop - top);
    tops = [...document.querySelectorAll("section")].map((section) => [section.id, section.offsetTop]);
  }).observe(document.body);
}

function showRunProgress(all) {
  const panels = all.filter((run) => !run.ended).flatMap((run) => {
    const figures = { [all.length > 1 ? run.id : "Status"]: statusTag(run), Day: dayText(run), [`Net worth (${run.currency})`]: worthText(run), "Cost of all models": run.cost };
    const cards = Object.entries(figures).map(([name, figure]) => element("div", "", element("dt", "", name), element("dd", "", figure)));
    return [element("dl", "cards", ...cards), ...warningsOf(run)];
  });
  replaceIfChanged(document.getElementById("progress"), panels);
}

function replaceIfChanged(parent, children) {
  if (children.map((child) => child.textContent).join("") !== parent.textContent) parent.replaceChildren(...children);
}

const rowsById = new Map();

/** Runs that are playing come first, unless the reader has sorted the table. */
function showFolderProgress({ runs: all, summary }) {
  const table = document.getElementById("all-runs");
  if (!rowsById.size) table.open = all.some((run) => run.status !== "completed" || run.warnings.length) || !document.querySelector("main section");
  table.querySelector("summary").textContent = summary;
  for (const run of all) {
    if (!rowsById.has(run.id)) rowsById.set(run.id, table.querySelector("tbody").insertRow());
    const name = run.status === "not started" ? run.id : link(`?${new URLSearchParams({ run: run.id })}`, run.id);
    const numbers = [dayText(run), worthText(run), run.cost].map((text) => element("td", "number", text));
    const labels = [element("td", "prose", ...warningsOf(run)), element("td", "", run.arm), element("td", "number", run.seed)];
    replaceIfChanged(rowsById.get(run.id), [element("td", "", name), element("td", "", statusTag(run)), ...numbers, ...labels]);
  }
  const [body, playing] = [table.querySelector("tbody"), all.filter((run) => run.status === "running").map((run) => rowsById.get(run.id))];
  if (!table.querySelector("[aria-sort]") && playing.some((row, at) => body.rows[at] !== row)) body.prepend(...playing);
}

/** Adds the nights that have ended to the lines of net worth and the like. */
function extendWorth(closes) {
  const figure = document.getElementById("worth");
  if (!figure?.spec?.layout.measureInMenu) return;
  let hasGrown = false;
  for (const [[measure], traces] of figure.spec.views) {
    for (const { firm, day, measures } of closes) {
      const trace = traces.find((each) => each.firm === firm && day > (each.x.at(-1) ?? 0));
      trace?.x.push(day);
      trace?.y.push(measures[measure]);
      hasGrown ||= Boolean(trace);
    }
  }
  if (!hasGrown) return;
  Object.assign(figure.spec.layout.xaxis, { range: [0.4, runs[0].last + 0.6], dtick: runs[0].last > 15 ? null : 1 });
  return figure.draw();
}

/** Each part of the page as `view` sent it, before any script changed it. */
const sent = new Map([...document.querySelectorAll("[data-part]")].map((part) => [part.id, part.outerHTML]));
const touched = new Set();
let hasScrolled = false;
addEventListener("scroll", () => (hasScrolled = true), { once: true });
for (const type of ["pointerdown", "keydown", "scroll"]) {
  addEventListener(type, ({ target }) => touched.add(target.closest?.("[data-part]")), { capture: true, passive: true });
}

function replacePart(old, part) {
  for (const menu of old.querySelectorAll("select")) {
    const same = part.querySelectorAll("select")[[...old.querySelectorAll("select")].indexOf(menu)];
    if (same?.name === menu.name) same.value = same.dataset.chosen = menu.value;
  }
  part.style.minHeight = `${old.offsetHeight}px`;
  old.replaceWith(part);
  old.querySelectorAll(".plot").forEach((plot) => Plotly.purge(plot));
  return setUp(part).then(() => (part.style.minHeight = ""));
}

/** A part that the reader has used is left alone, with a button that replaces it. */
async function showParts(html) {
  const parts = [...new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-part]")];
  const ids = new Set(parts.map((part) => part.id));
  for (const gone of [...sent.keys()].filter((id) => !ids.has(id))) {
    document.getElementById(gone).remove();
    sent.delete(gone);
  }
  const precedingIds = parts.map((part) => part.previousElementSibling?.id);
  for (const [place, part] of parts.entries()) {
    if (sent.get(part.id) === part.outerHTML) continue;
    sent.set(part.id, part.outerHTML);
    const old = document.getElementById(part.id) ?? element("div");
    const preceding = document.getElementById(precedingIds[place]);
    if (!old.isConnected) preceding ? preceding.after(old) : document.querySelector("main").prepend(old);
    if (!touched.has(old) || !old.querySelector("h2")) {
      await replacePart(old, part);
      continue;
    }
    const offer = old.querySelector(".newer") ?? old.querySelector("h2").insertAdjacentElement("beforebegin", element("button", "newer", "Show newer figures"));
    offer.onclick = () => replacePart(old, part);
  }
  // The address may name a section that has only now arrived.
  if (!hasScrolled) document.getElementById(location.hash.slice(1).split("?")[0])?.scrollIntoView();
}

const pageQuery = new URLSearchParams(location.search);
const refresh = document.getElementById("refresh");
refresh.onclick = () => ask("version", [...pageQuery, ["refresh", "yes"]]);

/** Calls `step` for ever, and shows why if it fails. */
async function poll(step) {
  const notice = document.getElementById("unreachable");
  for (;;) {
    try {
      await step();
      if (notice.failed === step) notice.hidden = true;
    } catch (error) {
      Object.assign(notice, { failed: step, hidden: false, textContent: error.message });
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

keepReadersPlace();
poll(async () => {
  if (!live.runs.length) return showFolderProgress(await ask("folder", {}));
  const all = await Promise.all(runs.map((run) => ask("progress", { run: run.run, since: run.last })));
  // The folder now holds another run.
  if (all.some(({ identity }, side) => identity !== (runs[side].identity ??= identity))) return location.reload();
  showRunProgress(all);
  await Promise.all(runs.map((run, side) => run.grow(all[side])));
  await extendWorth(all[0].closes);
});

addEventListener("drawn", () =>
  poll(async () => {
    const { version, isBehind, isWhole } = await ask("version", pageQuery);
    refresh.hidden = !isBehind;
    if (version !== live.version) {
      await showParts(await ask("parts", pageQuery));
      live.version = version;
    }
    if (isWhole) document.body.dataset.whole = "yes";
  }),
);
