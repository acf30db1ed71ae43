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

/** The rows that an address such as #cases?family=A&family=B&seed=3 asks for, if it is of this section. */
function askedOf(section) {
  const [, id, query] = location.hash.match(/^#([^?]*)\?(.*)/) ?? [];
  return id === section.id ? new URLSearchParams(query) : null;
}

/** Gives a table's menus their options. A menu's value is a list, as JSON, of which a row must have any one. */
function setUpFilters(filters) {
  const [section, menus] = [filters.closest("section"), [...filters.querySelectorAll("select")]];
  const rows = [...section.querySelectorAll("tr[data-tags]")].map((row) => ({ row, tags: JSON.parse(row.dataset.tags) }));
  const option = (values) => new Option(values.join(" or ") || "all", JSON.stringify(values));
  const chosen = () => menus.map((menu) => [menu.name, JSON.parse(menu.value)]);
  filters.choose = (valuesOf) => {
    for (const menu of menus) {
      const wanted = option(valuesOf(menu));
      if (![...menu.options].some(({ value }) => value === wanted.value)) menu.add(wanted);
      menu.value = wanted.value;
      menu.parentElement.hidden = menu.length < 3 && !menu.selectedIndex;
    }
    const asked = chosen().filter(([, values]) => values.length);
    for (const { row, tags } of rows) row.hidden = !asked.every(([name, values]) => tags[name].some((tag) => values.includes(tag)));
    filters.querySelector("output").textContent = `${rows.filter(({ row }) => !row.hidden).length} of ${counted(rows.length, "row")}`;
    filters.querySelector("button").hidden = !asked.length;
  };
  const change = (valuesOf) => {
    filters.choose(valuesOf);
    history.replaceState(null, "", `#${section.id}?${new URLSearchParams(chosen().flatMap(([name, values]) => values.map((value) => [name, value])))}`);
  };
  for (const menu of menus) {
    const values = [...new Set(rows.flatMap(({ tags }) => tags[menu.name]))].sort(naturalOrder);
    menu.append(option([]), ...values.map((value) => option([value])));
    menu.onchange = () => change((each) => JSON.parse(each.value));
  }
  filters.querySelector("button").onclick = () => change(() => []);
  filters.choose((menu) => (menu.dataset.chosen ? JSON.parse(menu.dataset.chosen) : (askedOf(section)?.getAll(menu.name) ?? [])));
}

function showAskedRows() {
  for (const filters of document.querySelectorAll(".filters")) {
    const section = filters.closest("section");
    const asked = askedOf(section);
    if (!asked) continue;
    filters.choose((menu) => asked.getAll(menu.name));
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  }
}

/** In a wide window, a table that would scroll sideways gives up its padding, and then wraps its figures.
 * In a narrow one it scrolls, and then has no need to squeeze its names. */
function fitTables(root) {
  for (const box of within(root, ".wide")) {
    box.classList.remove("tight", "tighter", "scrolling");
    for (const name of innerWidth < 900 ? ["scrolling"] : ["tight", "tighter"]) if (box.scrollWidth > box.clientWidth) box.classList.add(name);
  }
}

setUpSteps.push((root) => within(root, ".filters").forEach(setUpFilters), fitTables);
addEventListener("resize", () => fitTables(document.body));
for (const type of ["hashchange", "drawn"]) addEventListener(type, showAskedRows);
// A link to the address that the page already has changes no hash.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && showAskedRows());

setUpSteps.push(() => {
  const headings = [...document.querySelectorAll("section > h2")];
  const nav = document.querySelector("nav");
  if (nav.textContent === headings.map((heading) => heading.textContent).join("")) return;
  nav.replaceChildren(...headings.map((heading) => link(`#${heading.parentElement.id}`, heading.textContent)));
});
