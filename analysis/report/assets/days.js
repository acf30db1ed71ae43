"use strict";

/** One run's days. They come from the page itself, or from `view` when they are first needed. */
class Days {
  firstIds = [];
  last = 1;
  isPlaying = false;
  /** Each is called when the run has grown, with the day that was its last before. */
  listeners = [];
  #loaded = new Map();

  constructor(fetchDays) {
    this.fetchDays = fetchDays;
  }

  static async embedded(script) {
    const bytes = Uint8Array.from(atob(script.textContent), (letter) => letter.charCodeAt(0));
    const { firstIds, days } = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    return Object.assign(new Days(async (first, last) => days.slice(first - 1, last)), { firstIds, last: days.length });
  }

  /** It is ready once `grow` has been called. */
  static served(run) {
    return Object.assign(new Days((first, last) => ask("days", { run, first, last })), { run });
  }

  /** Takes in what `view` says of the days from `this.last` on. */
  grow({ firstIds, lastDay, status, size }) {
    this.isPlaying = status === "running";
    if (size === this.size) return;
    const before = this.last;
    this.firstIds.splice(before - 1, Infinity, ...firstIds);
    Object.assign(this, { last: lastDay, size });
    this.#loaded.delete(before);
    return Promise.all(this.listeners.map((listener) => listener(before)));
  }

  async between(first, last) {
    const wanted = Array.from({ length: Math.min(last, this.last) - first + 1 }, (_, at) => first + at);
    const missing = wanted.filter((day) => !this.#loaded.has(day));
    const batch = missing.length ? this.fetchDays(missing[0], missing.at(-1)) : null;
    for (const day of missing) this.#loaded.set(day, batch.then((days) => parsedDay(days[day - missing[0]])));
    batch?.catch(() => missing.forEach((day) => this.#loaded.delete(day)));
    return Promise.all(wanted.map((day) => this.#loaded.get(day)));
  }

  async entries(first = 1, last = this.last) {
    return (await this.between(first, last)).flatMap((day) => day.entries);
  }

  dayOf(id) {
    return Math.max(1, this.firstIds.findLastIndex((first) => first <= id) + 1);
  }

  /** The entries of these events, without any that the log lacks. */
  async events(ids) {
    const days = new Set(ids.map((id) => this.dayOf(id)));
    const entries = (await Promise.all([...days].map((day) => this.entries(day, day)))).flat();
    const wanted = new Set(ids);
    return entries.filter((entry) => wanted.has(entry.key));
  }

  /** The entry that brought a message, a deal, an invoice or the like into being. */
  async named(name) {
    return (await this.entries()).find((entry) => entry.name.toLowerCase() === name.toLowerCase());
  }
}

function parsedDay({ entries, market }) {
  return { market, entries: entries.map(([key, day, minute, kind, parties, head, parts, name]) => ({ key, day, minute, kind, parties, head, parts, name })) };
}

/** The runs on this page. `runsReady` is fulfilled once each knows its days. */
const runs = live ? live.runs.map(Days.served) : [];
const runsReady = live
  ? Promise.all(runs.map((run) => new Promise((resolve) => run.listeners.push(resolve))))
  : Days.embedded(document.getElementById("days")).then((run) => runs.push(run));
