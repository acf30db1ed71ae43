"use strict";

/** What `view` follows on this page. It is null in a file that `report` wrote. */
const live = JSON.parse(document.getElementById("live").textContent);

/** An element. Children that are strings become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const link = (href, text) => Object.assign(element("a", "", text), { href });
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const money = (amount) => amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Each is called with the page, and with any part that `view` puts into it later. It may return a promise. */
const setUpSteps = [];
const setUp = (root) => Promise.all(setUpSteps.map((step) => step(root)));
const within = (root, selector) => [...(root.matches(selector) ? [root] : []), ...root.querySelectorAll(selector)];

/** Sorts by a column: numbers by the first figure in the cell, and text so that seed-2 comes before seed-10. */
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumber = heading.classList.contains("number");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    const figure = text.replaceAll(",", "").match(/-?\d+(\.\d+)?/);
    return { row, key: isNumber ? figure && Number(figure[0]) : text === "–" ? null : text };
  });
  const order = (a, b) => (isNumber ? a - b : naturalOrder(a, b));
  // Rows without a value stay at the end either way.
  keyed.sort((a, b) => (a.key === null) - (b.key === null) || (a.key === null ? 0 : sign * order(a.key, b.key)));
  body.append(...keyed.map(({ row }) => row));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

addEventListener("click", ({ target }) => {
  if (target.matches("th > button")) return sortBy(target.parentElement);
  // A row with a single link leads where that does.
  const links = target.closest("tbody tr")?.querySelectorAll("a") ?? [];
  if (links.length === 1 && !target.closest("a, details, input") && getSelection().isCollapsed) links[0].click();
});

setUpSteps.push(() => {
  const headings = [...document.querySelectorAll("section > h2")];
  const nav = document.querySelector("nav");
  if (nav.textContent === headings.map((heading) => heading.textContent).join("")) return;
  nav.replaceChildren(...headings.map((heading) => link(`#${heading.parentElement.id}`, heading.textContent)));
});
