"use strict";

/** The transcript of each run on the page, under one set of controls. */
const transcript = (() => {
  const DAYS_FOLLOWED = 3;
  const section = document.getElementById("transcript");
  const [day, firm, kind] = section.querySelectorAll("select");
  const [search, count, latest] = ["input", "output", "#latest"].map((selector) => section.querySelector(selector));
  const lists = [...section.querySelectorAll(".list")];
  const lastDay = () => Math.max(...runs.map((run) => run.last));
  const isAtEnd = (list) => list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  /** The days shown are more than one only while a run is followed. `cited` has each run's entry that a link leads to. */
  let [first, last, cited, requests] = [1, 1, [], 0];

  const isOfKind = (entry, query) => (kind.value ? entry.kind === kind.value : query !== "" || entry.kind !== "detail");
  const textOf = (entry) => (entry.text ??= [entry.name, entry.head, ...entry.parts.map((part) => part[1])].join("\n").toLowerCase());

  /** An id finds what it names first, and then whatever mentions it, of any firm. D1 is not found in D10. */
  async function found(run, query) {
    if (/^#\d+$/.test(query)) return run.events([Number(query.slice(1))]);
    const entries = await run.entries();
    const named = entries.find((entry) => entry.name.toLowerCase() === query);
    const asWord = /^[a-z]+-?\d+$/.test(query) && new RegExp(`(?<![\\w-])${query}(?!\\w)`);
    const matches = (entry) => textOf(entry).includes(query) && (!asWord || asWord.test(entry.text));
    if (named) return [named, ...entries.filter((entry) => entry !== named && isOfKind(entry, "") && matches(entry))];
    return entries.filter((entry) => involves(entry, firm) && isOfKind(entry, query) && matches(entry));
  }

  /** Refusals are few, so they are listed for all days at once. */
  async function listed(run, side, query) {
    if (query) return found(run, query);
    const entries = await (kind.value === "refused" ? run.entries() : run.entries(first, last));
    return entries.filter((entry) => entry.key === cited[side]?.key || (involves(entry, firm) && isOfKind(entry, query)));
  }

  /** Gives false if a later request has taken its place. */
  async function show({ afresh = true, toEnd = [] } = {}) {
    const [request, query] = [++requests, search.value.trim().toLowerCase()];
    day.disabled = query !== "" || kind.value === "refused";
    if (afresh && day.disabled) count.textContent = "Reading all days…";
    section.ariaBusy = true;
    const sides = await Promise.all(runs.map((run, side) => listed(run, side, query)));
    if (request !== requests) return false;
    sides.forEach((entries, side) => {
      const list = lists[side];
      if (afresh) emptyList(list);
      list.wasAtEnd = Boolean(toEnd[side]);
      const reach = toEnd[side] ? entries.length : entries.findIndex((entry) => entry.key === cited[side]?.key);
      if (reach > 0) list.limit = Math.max(list.limit, reach + 100);
      showPaged(list, entries, (entry) => renderEntry(entry, runs[side], query));
      if (toEnd[side]) {
        list.scrollTop = list.scrollHeight;
        list.lastTop = list.scrollTop;
      }
    });
    count.textContent = sides.map((entries) => counted(entries.length, "entry", "entries")).join(" and ") + (day.disabled ? " on all days" : "");
    section.ariaBusy = null;
    offerLatest();
    return true;
  }

  function offerLatest() {
    latest.hidden = !runs.some((run) => run.isPlaying) || (last === lastDay() && !day.disabled);
    latest.textContent = `Follow from day ${lastDay()}`;
  }

  function turnTo(chosen, options) {
    day.value = first = last = Math.min(Math.max(chosen, 1), lastDay());
    [search.value, cited] = ["", []];
    if (kind.value === "refused") kind.value = "";
    return show(options);
  }

  /** New entries are added below. Only a reader who is at the end is moved on, and older days then make room. */
  function follow(before) {
    for (let next = day.length + 1; next <= lastDay(); next++) day.add(new Option(next));
    const toEnd = lists.map((list) => (list.wasAtEnd || isAtEnd(list)) && !cited.length && !list.querySelector("details[open]"));
    if (day.disabled || last < before) return offerLatest();
    if (toEnd.every(Boolean)) [day.value, last, first] = [lastDay(), lastDay(), Math.max(first, lastDay() - DAYS_FOLLOWED + 1)];
    else last = Math.max(last, Math.min(lastDay(), first + DAYS_FOLLOWED));
    return show({ afresh: false, toEnd });
  }

  /** Opens the transcripts at these entries, one for each run. With `focus`, the keyboard goes on from there. */
  async function reveal(entries, focus = true) {
    const known = entries.filter(Boolean);
    if (!known.length) return;
    [first, last] = [Math.min(...known.map((entry) => entry.day)), Math.max(...known.map((entry) => entry.day))];
    [day.value, search.value, kind.value, cited] = [first, "", "", entries];
    if (!known.every((entry) => involves(entry, firm))) firm.value = "";
    if (!(await show())) return;
    const shown = entries.map((entry, side) => entry && lists[side].querySelector(`[data-key="${entry.key}"]`)).filter(Boolean);
    for (const each of shown) {
      each.classList.add("cited");
      each.tabIndex = -1;
      each.parentElement.scrollTop = each.offsetTop - 80;
    }
    if (!focus) return;
    section.scrollIntoView();
    shown[0].focus();
  }

  // An entry can grow after it is shown, by a remark. Only scrolling back means that the reader has left the end.
  for (const list of lists) {
    list.onscroll = () => {
      list.wasAtEnd = isAtEnd(list) || (list.wasAtEnd && list.scrollTop >= list.lastTop);
      list.lastTop = list.scrollTop;
    };
  }
  day.onchange = () => turnTo(Number(day.value));
  firm.onchange = kind.onchange = search.oninput = () => {
    cited = [];
    show();
  };
  document.getElementById("earlier").onclick = () => turnTo(Number(day.value) - 1);
  document.getElementById("later").onclick = () => turnTo(Number(day.value) + 1);
  latest.onclick = () => turnTo(lastDay(), { toEnd: lists.map(() => true) });

  const ready = runsReady.then(() => {
    for (let next = 1; next <= lastDay(); next++) day.add(new Option(next));
    for (const run of runs) run.listeners.push(follow);
    return runs.some((run) => run.isPlaying) ? latest.onclick() : turnTo(1);
  });
  return { ready, reveal };
})();
