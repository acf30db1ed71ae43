"use strict";

/** An element. Children that are strings become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Fills `list` with the first items, and a button for the rest. Item number `reach` is among the first. */
function showPaged(list, items, render, reach = 0) {
  const PAGE = 100;
  let shown = 0;
  const more = element("button");
  const extend = (count) => {
    more.remove();
    for (const item of items.slice(shown, shown + count)) list.append(render(item));
    shown += count;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown < items.length) list.append(more);
  };
  more.onclick = () => extend(PAGE);
  list.replaceChildren();
  list.scrollTop = 0;
  extend(reach + PAGE);
}

function styled({ wholeNumbers, measureInMenu, ...layout }, [[measure], traces]) {
  const axis = { automargin: true, gridcolor: "#eceff2", linecolor: "#8a929b", zerolinecolor: "#c4cbd2", exponentformat: "none", separatethousands: true };
  const yaxis = { ...axis, ...layout.yaxis, ticklabelstandoff: 6, title: { ...layout.yaxis.title, standoff: 12 } };
  if (measureInMenu) yaxis.title.text = `${measure[0].toUpperCase()}${measure.slice(1)} (${yaxis.title.text})`;
  if (wholeNumbers) {
    const totals = new Map();
    for (const { x, y } of traces) x.forEach((day, at) => totals.set(day, (totals.get(day) ?? 0) + y[at]));
    if (Math.max(...totals.values()) < 6) yaxis.dtick = 1;
  }
  return {
    height: 380,
    margin: { l: 60, r: 20, t: 24, b: 48 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1d232a" },
    hoverlabel: { namelength: -1 },
    legend: { traceorder: "normal" },
    showlegend: false,
    ...layout,
    xaxis: { ...axis, showline: true, ...layout.xaxis, title: { ...layout.xaxis.title, standoff: 8 } },
    yaxis,
  };
}

function setUpFigure(figure) {
  const { views, layout } = JSON.parse(figure.querySelector("script").textContent);
  const menus = [...figure.querySelectorAll("select")];
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "zoom2d", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: figure.id },
  };
  const draw = () => {
    // Each menu offers only what the menus before it leave.
    let left = views;
    menus.forEach((menu, place) => {
      const options = [...new Set(left.map(([key]) => key[place]))];
      const chosen = options.includes(menu.value) ? menu.value : options[0];
      menu.replaceChildren(...options.map((option) => new Option(option, option, false, option === chosen)));
      left = left.filter(([key]) => key[place] === chosen);
    });
    const [view] = left;
    return Plotly.react(figure.querySelector(".plot"), view[1], styled(structuredClone(layout), view), config);
  };
  for (const menu of menus) menu.onchange = draw;
  return draw();
}

for (const section of document.querySelectorAll("section")) {
  const link = element("a", "", section.querySelector("h2").textContent);
  link.href = `#${section.id}`;
  document.querySelector("nav").append(link);
}
Promise.all([...document.querySelectorAll("figure")].map(setUpFigure)).then(() => (document.body.dataset.drawn = "yes"));
