"use strict";

const THEMES = {
  light: { ink: "#1d232a", paper: "#ffffff", grid: "#eceff2", zero: "#c4cbd2", colours: {} },
  dark: {
    ink: "#e3e7eb", paper: "#14181d", grid: "#262c34", zero: "#4a535e",
    // In place of the colours that are too dark, or too light, for this background.
    colours: {
      "#1d232a": "#e3e7eb", "#0072b2": "#3d9ee0", "#6a51a3": "#a58fe0", "#8c564b": "#c08a7d", "#882255": "#e0609f",
      "#332288": "#8078f0", "#9a6700": "#e0b04a", "#c4cbd2": "#56606b",
    },
  },
};
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const FONT = getComputedStyle(document.body).fontFamily;
const [LETTER_WIDTH, LINE_HEIGHT, SAVED_WIDTH] = [6.9, 16, 900];
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const lettersOf = (label) => label.match(/&\w+;|./gsu) ?? [];

/** A label, which is escaped HTML, as lines of at most `pixels`. They break between words where they can. */
function wrapped(label, pixels) {
  const [lines, most] = [[], Math.max(8, Math.floor(pixels / LETTER_WIDTH))];
  let rest = lettersOf(label);
  while (rest.length > most) {
    const gap = rest.slice(0, most).findLastIndex((letter) => " /-_".includes(letter)) + 1;
    lines.push(rest.splice(0, gap > most / 2 ? gap : most).join(""));
  }
  return [...lines, rest.join("")];
}

function themed(data, { colours }) {
  const recolour = (key, value) => (/color$/.test(key) ? (value?.map?.((each) => colours[each] ?? each) ?? colours[value] ?? value) : value);
  return JSON.parse(JSON.stringify(data), recolour);
}

/** Names of rows that would take a third of the width go above their rows, so that the plot keeps its own. */
function fitRowNames(layout, traces, width) {
  const { ticktext: names, tickvals: rows } = layout.yaxis;
  if (!names || Math.max(...names.map((name) => lettersOf(name).length)) * LETTER_WIDTH < width / 3) return;
  if (layout.xaxis.ticktext) return void (layout.yaxis.ticktext = names.map((name) => wrapped(name, width / 3).join("<br>")));
  const labels = names.map((name) => wrapped(name, width - 32));
  const [before, above] = [(layout.height - 80) / names.length, LINE_HEIGHT * Math.max(...labels.map((lines) => lines.length))];
  const share = before / (before + above);
  const place = { xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", align: "left", showarrow: false, borderpad: 0 };
  const titles = labels.map((lines, at) => ({ ...place, text: lines.join("<br>"), y: rows[at] - share * 0.4, bgcolor: layout.paper_bgcolor }));
  layout.annotations = [...(layout.annotations ?? []), ...titles];
  Object.assign(layout.yaxis, { showticklabels: false, range: [names.length - 1 + share / 2, share / 2 - 1] });
  layout.height += above * names.length;
  layout.margin.l = 12;
  for (const trace of traces) if (trace.type === "bar") trace.width = share * 0.7;
}

/** A legend that would take a quarter of the width goes below the plot. */
function fitLegend(layout, traces, width) {
  const named = [...traces.filter((each) => each.name && each.showlegend !== false), ...(layout.shapes ?? []).filter((each) => each.showlegend)];
  const longest = Math.max(0, ...named.map(({ name }) => lettersOf(name).length)) * LETTER_WIDTH + 50;
  if (!layout.showlegend || (longest < width / 4 && width > 600)) return;
  const labels = named.map((each) => wrapped(each.name, width - 80));
  named.forEach((each, at) => (each.name = labels[at].join("<br>")));
  const columns = Math.max(1, Math.floor((width - 90) / longest));
  const needed = Math.ceil(labels.flat().length / columns) * 20 + 12;
  layout.legend = { ...layout.legend, orientation: "h", xref: "container", x: 0, yref: "container", y: 0, yanchor: "bottom", maxheight: needed + 40 };
  layout.height += needed;
}

/** Marks that lie above a chart are placed for a wide one. On a narrow one they would overlap. */
function fitMarks(layout, width) {
  const [rows, marks] = [layout.markRows ?? 0, (each) => each.name === "mark"];
  if (width > 700 || !rows) return;
  layout.annotations = layout.annotations.filter((each) => !marks(each));
  layout.shapes = layout.shapes.filter((each) => !marks(each));
  layout.margin.t -= rows;
  layout.height -= rows;
}

/** Leaves room on the axis for the values that are written beside bars. */
function fitBarValues(layout, traces, width) {
  const bars = traces.find((trace) => trace.textposition === "outside");
  if (!bars) return;
  const [low, high] = [Math.min(0, ...bars.x), Math.max(layout.reach, ...bars.x)];
  const room = (Math.max(...bars.text.map((text) => text.length)) * LETTER_WIDTH + 8) / (width * (layout.yaxis.showticklabels === false ? 0.85 : 0.65));
  const padding = ((high - low) * room) / Math.max(0.2, 1 - room * (low < 0 ? 2 : 1)) || 1;
  layout.xaxis.range = [low < 0 ? low - padding : 0, high + padding];
}

/** A figure's view as Plotly draws it, at this width. */
function laidOut(given, [[measure], givenTraces], theme, width) {
  const [{ wholeNumbers, measureInMenu, ...own }, traces] = themed([given, givenTraces], theme);
  const axis = { automargin: true, gridcolor: theme.grid, linecolor: "#8a929b", zerolinecolor: theme.zero, exponentformat: "none", separatethousands: true };
  const layout = {
    height: 380,
    margin: { l: 60, r: 20, t: 24, b: 48 },
    font: { family: FONT, size: 12, color: theme.ink },
    paper_bgcolor: theme.paper,
    plot_bgcolor: theme.paper,
    hoverlabel: { namelength: -1 },
    legend: { traceorder: "normal" },
    showlegend: false,
    dragmode: width > 600 ? "zoom" : false,
    ...own,
    width,
    xaxis: { ...axis, showline: true, ...own.xaxis, title: { ...own.xaxis.title, standoff: 8 } },
    yaxis: { ...axis, ...own.yaxis, ticklabelstandoff: 6, title: { ...own.yaxis.title, standoff: 12 } },
  };
  const { xaxis, yaxis } = layout;
  if (measureInMenu) yaxis.title.text = `${escaped(measure)} (${yaxis.title.text})`;
  xaxis.title.text = wrapped(xaxis.title.text ?? "", width * 0.6).join("<br>");
  if (wholeNumbers) {
    const totals = new Map();
    for (const { x, y } of traces) x.forEach((day, at) => totals.set(day, (totals.get(day) ?? 0) + y[at]));
    if (Math.max(...totals.values()) < 6) yaxis.dtick = 1;
  }
  fitMarks(layout, width);
  fitRowNames(layout, traces, width);
  fitBarValues(layout, traces, width);
  fitLegend(layout, traces, width);
  return { data: traces, layout };
}

const aboutPage = () => ["h1", ".subtitle"].map((selector) => document.querySelector(selector).textContent).join(" · ");

function fileName(...parts) {
  const words = [document.querySelector("h1").dataset.name, ...parts].join(" ");
  return words.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(-200);
}

/** Saves what the reader sees, on white, under a heading that says what it shows and of which run. */
async function save(figure, view) {
  const [plot, { data, layout }] = [figure.querySelector(".plot"), laidOut(figure.spec.layout, view, THEMES.light, SAVED_WIDTH)];
  data.forEach((trace, at) => (trace.visible = plot.data[at].visible));
  for (const axis of ["xaxis", "yaxis"]) if (plot.zoomed && !layout[axis].ticktext) layout[axis].range = plot.layout[axis].range;
  const choices = [...figure.querySelectorAll("select")].map((menu) => `${menu.name.toLowerCase()}: ${menu.value}`);
  const name = figure.dataset.title || figure.closest("section").querySelector("h2").textContent;
  const lines = [
    ...wrapped(escaped(choices.length ? `${name} (${choices.join(", ")})` : name), SAVED_WIDTH * 0.85).map((line) => `<b>${line}</b>`),
    ...wrapped(escaped(aboutPage()), SAVED_WIDTH),
  ];
  const above = 18 * lines.length + 12;
  layout.title = { text: lines.join("<br>"), font: { size: 13 }, x: 0, xanchor: "left", y: 1, yanchor: "top", pad: { l: 12, t: 22 } };
  layout.margin.t += above;
  const filename = fileName(figure.id, ...view[0]);
  await Plotly.downloadImage({ data, layout }, { format: "svg", filename, width: SAVED_WIDTH, height: layout.height + above });
}

/** Gives the figure its `spec`, and a method `draw` that shows it again after a change. */
function setUpFigure(figure) {
  figure.spec = JSON.parse(figure.querySelector("script").textContent);
  const [plot, menus] = [figure.querySelector(".plot"), [...figure.querySelectorAll("select")]];
  const config = { displaylogo: false, modeBarButtons: [["zoom2d", "resetScale2d"]], showTips: false };
  const chosenView = () => {
    // Each menu offers only what the menus before it leave.
    let left = figure.spec.views;
    menus.forEach((menu, place) => {
      const options = [...new Set(left.map(([key]) => key[place]))];
      const chosen = [menu.value, menu.dataset.chosen].find((each) => options.includes(each)) ?? options[0];
      if (options.join() !== [...menu.options].map((each) => each.value).join()) menu.replaceChildren(...options.map((each) => new Option(each, each)));
      menu.value = chosen;
      left = left.filter(([key]) => key[place] === chosen);
    });
    return left[0];
  };
  figure.draw = () => {
    const view = chosenView();
    const { data, layout } = laidOut(figure.spec.layout, view, THEMES[prefersDark.matches ? "dark" : "light"], (figure.drawnAt = figure.clientWidth));
    // While this stays the same, Plotly keeps the reader's zoom and hidden lines.
    return Plotly.react(plot, data, { ...layout, uirevision: view[0].join() || "only" }, config);
  };
  for (const menu of menus) menu.onchange = figure.draw;
  figure.querySelector(".save").onclick = () => save(figure, chosenView());
  return figure.draw().then(() => {
    // A point's `customdata` is the address of its evidence.
    const addressAt = ({ points }) => points.map((point) => point.customdata).find(Boolean);
    const setCursor = (cursor) => (plot.querySelector(".nsewdrag").style.cursor = cursor);
    plot.on("plotly_click", (click) => addressAt(click) && link(addressAt(click), "").click());
    plot.on("plotly_hover", (hover) => setCursor(addressAt(hover) ? "pointer" : ""));
    plot.on("plotly_unhover", () => setCursor(""));
    plot.on("plotly_relayout", (change) => (plot.zoomed = Object.keys(change).some((key) => key.endsWith("range[0]"))));
  });
}

const drawnFigures = () => [...document.querySelectorAll("figure")].filter((figure) => figure.draw);
setUpSteps.push((root) => Promise.all(within(root, "figure:has(> .plot)").map(setUpFigure)));
prefersDark.addEventListener("change", () => drawnFigures().forEach((figure) => figure.draw()));
addEventListener("resize", () => drawnFigures().forEach((figure) => figure.drawnAt !== figure.clientWidth && figure.draw()));
