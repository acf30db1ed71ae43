"use strict";

/** The market on one day: the supply chain, the shelves, and the timeline that picks the day. */
const market = (() => {
  const section = document.getElementById("market");
  const { boxes, evaluated, currency, sites } = JSON.parse(document.getElementById("market-layout").textContent);
  const [slider, chain, details, shelves] = ["[type=range]", ".chain", ".flow", ".shelves"].map((each) => section.querySelector(each));
  const toggles = [...section.querySelectorAll("[type=checkbox]")];
  const names = new Map(boxes.map(([id, name]) => [id, name]));
  const LANES = { goods: -9, money: 0, messages: 9 };
  const [BOX_HEIGHT, ROW_HEIGHT] = [38, 50];
  const amountOf = { goods: (units) => counted(units, "unit"), money: (cents) => `${currency} ${money(cents / 100)}`, messages: (count) => counted(count, "message") };

  function shape(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  /** Where each box stands. Each tier is a column. */
  function placed(width) {
    const tiers = [...new Set(boxes.map((box) => box[3]))].sort((a, b) => a - b);
    const columns = tiers.map((tier) => boxes.filter((box) => box[3] === tier));
    const height = Math.max(3, ...columns.map((column) => column.length)) * ROW_HEIGHT;
    const boxWidth = Math.min(150, (width / columns.length) * 0.72);
    // The first column keeps room on its left for the flows within it.
    const margin = Math.min(50, width / 30);
    const step = (width - boxWidth - margin - 2) / Math.max(1, columns.length - 1);
    const places = columns.flatMap((column, across) =>
      column.map(([id], down) => [id, { x: margin + across * step, y: (height * (down + 0.5)) / column.length }]),
    );
    return { places: new Map(places), boxWidth, height, gap: step - boxWidth, margin };
  }

  function flowShape([kind, origin, destination, amount, events], most, { places, boxWidth, gap, margin }) {
    const [from, to] = [places.get(origin), places.get(destination)];
    const way = Math.sign(to.x - from.x);
    const lane = LANES[kind] + (kind === "messages" ? 3 * (way || Math.sign(to.y - from.y)) : 0);
    const arrival = way || 1;
    const [x1, y1, x2, y2] = [from.x + boxWidth * (way > 0), from.y + lane, to.x + boxWidth * (way < 0) - 7 * arrival, to.y + lane];
    const bend = way ? (x2 - x1) / 2 : Math.min(gap * 0.6, from.x === margin ? margin : 60) + 8;
    const d = `M${x1},${y1} C${way ? x1 + bend : x1 - bend},${y1} ${x2 - bend},${y2} ${x2},${y2}`;
    const text = `${amountOf[kind](amount)} from ${names.get(origin)} to ${names.get(destination)}`;
    const made = shape(
      "g",
      { class: kind, tabindex: 0, role: "button" },
      shape("title", {}, text),
      shape("path", { d, class: "reach" }),
      shape("path", { d, class: "line", "stroke-width": kind === "messages" ? 1 + Math.log2(amount) / 3 : 1 + 5 * Math.sqrt(amount / most) }),
      shape("path", { d: `M${x2},${y2 - 4.5} l${7 * arrival},4.5 l${-7 * arrival},4.5z`, class: "tip" }),
    );
    made.onclick = async () => {
      details.hidden = false;
      details.replaceChildren(element("h3", "", `Day ${slider.value}: ${text}`), ...(await runs[0].events(events)).map((entry) => renderEntry(entry)));
    };
    made.onkeydown = ({ key }) => key === "Enter" && made.onclick();
    return made;
  }

  function boxShape([id, name, role], day, worth, { places, boxWidth }) {
    const { x, y } = places.get(id);
    const state = day.unopened.includes(id) ? "not open" : day.closed.includes(id) ? "closed" : "";
    const figure = state || (Object.hasOwn(worth, id) ? Math.round(worth[id]).toLocaleString("en") : "");
    // Names that are alike differ at their end.
    const letters = Math.floor(boxWidth / (boxWidth < 100 ? 6.2 : 7));
    const cut = (text) => (text.length > letters ? `${text.slice(0, letters - 4)}…${text.slice(-3)}` : text);
    const below = [role, figure].filter(Boolean).join(" · ");
    return shape(
      "g",
      { class: `box ${id === evaluated ? "evaluated" : ""} ${state ? "absent" : ""}`, transform: `translate(${x + boxWidth / 2},${y})` },
      shape("title", {}, `${name} ${below}`),
      shape("rect", { x: -boxWidth / 2, y: -BOX_HEIGHT / 2, width: boxWidth, height: BOX_HEIGHT, rx: 6 }),
      shape("text", { y: below ? -2 : 4, class: "name" }, cut(name)),
      shape("text", { y: 12 }, below.length > boxWidth / 6 ? figure : below),
    );
  }

  function drawChain(day, worth) {
    const layout = placed(section.clientWidth);
    const flows = day.flows.filter(([kind]) => toggles.some((toggle) => toggle.checked && toggle.value === kind));
    const most = (kind) => Math.max(...flows.filter((flow) => flow[0] === kind).map((flow) => flow[3]));
    chain.setAttribute("height", layout.height);
    chain.replaceChildren(...flows.map((flow) => flowShape(flow, most(flow[0]), layout)), ...boxes.map((box) => boxShape(box, day, worth, layout)));
  }

  function drawShelves(outlets, day) {
    const most = Math.max(1, ...outlets.flatMap(({ rows }) => rows.map(([, , sold, left]) => sold + left)));
    const bar = (style, units) => Object.assign(element("span", style), { style: `width: ${(100 * units) / most}%` });
    const card = ({ firm, outlet, site, event, rows }) =>
      element(
        "div",
        firm === evaluated ? "evaluated" : "",
        element("p", "", Object.assign(link(`#event-${event}`, firm), { title: outlet }), ` at ${sites[site] ?? site}`),
        ...rows.map(([product, price, sold, left]) => {
          const cells = [element("span", "", product), element("span", "number", money(price)), element("span", "bars", bar("sold", sold), bar("left", left))];
          return element("div", sold + left ? "shelf" : "shelf empty", ...cells, element("span", "number", `${sold} / ${left}`));
        }),
        rows.length ? "" : element("span", "note", "Nothing is on sale."),
      );
    const order = (outlet) => Object.keys(sites).indexOf(outlet.site);
    section.querySelector(".shelves-heading").textContent = outlets.length ? `Shelves after day ${day}: price in ${currency}, and units sold / left` : "";
    shelves.replaceChildren(...outlets.toSorted((a, b) => order(a) - order(b)).map(card));
  }

  /** Each mark takes the first row in which its name has room. */
  function drawTimeline() {
    const timeline = document.getElementById("timeline");
    const [script, width, rows] = [timeline.querySelector("script"), section.clientWidth - 16, []];
    const at = (day) => 8 + (width * (Math.min(day, runs[0].last) - 1)) / Math.max(1, runs[0].last - 1);
    const marks = JSON.parse(script.textContent).toSorted((a, b) => a.first - b.first).map(({ kind, name, first, last }) => {
      const needed = Math.min(name.length, 24) * 6.2 + 12;
      const runsLeft = at(first) + needed > width;
      const [left, right] = runsLeft ? [at(first) - needed, at(last)] : [at(first), Math.max(at(last), at(first) + needed)];
      const free = rows.findIndex((row) => row.every(([low, high]) => right + 2 <= low || high + 2 <= left));
      const row = free < 0 ? rows.push([]) - 1 : free;
      rows[row].push([left, right]);
      const made = element("button", `${kind} ${runsLeft ? "runs-left" : ""}`, element("span", "", name));
      made.title = `${name}: ${first === last ? `day ${first}` : `days ${first} to ${last}`}`;
      made.style = `left: ${at(first)}px; width: ${Math.max(3, at(last) - at(first))}px; top: ${row * 18}px`;
      made.onclick = () => show((slider.value = first));
      return made;
    });
    timeline.style.height = `${rows.length * 18}px`;
    timeline.replaceChildren(script, ...marks);
  }

  /** A day that is still being played has no night yet, so it shows the worth and the shelves of the night before. */
  async function show() {
    const number = Number(slider.value);
    const days = (await runs[0].between(Math.max(1, number - 1), number)).map((day) => day.market);
    if (number !== Number(slider.value)) return;
    const [day, night] = [days.at(-1), days.findLast((each) => Object.keys(each.worth).length) ?? days.at(-1)];
    section.querySelector("output").textContent = `Day ${number} of ${runs[0].last}${day.weather ? `, ${day.weather}` : ""}`;
    drawChain(day, night.worth);
    drawShelves(night.outlets, number - (night !== day));
  }

  /** A copy of the supply chain on white, with its styles written in and a heading that says what it shows. */
  function save() {
    const STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity", "font-family", "font-size", "font-weight", "text-anchor"];
    const [width, height, above] = [chain.clientWidth, chain.clientHeight, 64];
    const copy = chain.cloneNode(true);
    copy.classList.add("on-white");
    chain.after(copy);
    copy.querySelectorAll(".reach").forEach((path) => path.remove());
    for (const part of copy.querySelectorAll("path, rect, text")) {
      for (const style of STYLES) part.setAttribute(style, getComputedStyle(part).getPropertyValue(style));
    }
    const key = `Green: goods delivered. Amber: money paid. Blue: messages. Each box has the firm's net worth in ${currency}.`;
    const lines = [`The market on day ${slider.value}`, aboutPage(), key];
    const heading = lines.map((line, at) => shape("text", { x: 8, y: 18 + at * 17, "font-family": FONT, "font-size": 12, "font-weight": at ? 400 : 700 }, line));
    const body = shape("g", { transform: `translate(0,${above})` }, ...copy.children);
    const size = { width: Math.max(width, SAVED_WIDTH), height: height + above };
    const picture = new XMLSerializer().serializeToString(shape("svg", size, shape("rect", { ...size, fill: "white" }), ...heading, body));
    copy.remove();
    Object.assign(link(URL.createObjectURL(new Blob([picture], { type: "image/svg+xml" })), ""), { download: `${fileName("market day", slider.value)}.svg` }).click();
  }

  function grow(before) {
    const isAtEnd = Number(slider.value) >= before;
    slider.max = runs[0].last;
    if (before < runs[0].last) drawTimeline();
    if (isAtEnd) slider.value = slider.max;
    return isAtEnd ? show() : undefined;
  }

  for (const control of [slider, ...toggles]) control.oninput = show;
  section.querySelector(".save").onclick = save;
  const ready = runsReady.then(() => {
    slider.max = runs[0].last;
    // A finished run opens on its middle, since little is traded at either end.
    slider.value = runs[0].isPlaying ? slider.max : Math.ceil(slider.max / 2);
    runs[0].listeners.push(grow);
    addEventListener("resize", () => show().then(drawTimeline));
    return show();
  });
  setUpSteps.push((root) => within(root, "#timeline").length && ready.then(drawTimeline));
  return { ready };
})();
