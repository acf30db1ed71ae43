"""Figures as plain data for plotly.js. It reads its labels as HTML, so every name goes through `label`."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from ...market.text import escape_controls
from ..records.folders import Json

# Okabe and Ito's colours come first: most colour-blind readers can tell them apart.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6a51a3", "#8c564b", "#999933", "#882255", "#44aa99", "#332288"),
)
GREY = "#8a929b"
INK = "#1d232a"


@dataclass(frozen=True, slots=True)
class Figure:
    views: Mapping[tuple[str, ...], list[Json]]
    """The traces for each combination of choices in `menus`. The first is shown at the start."""
    layout: Json
    menus: Sequence[str] = ()

    @property
    def spec(self) -> Json:
        return {
            "views": [[list(map(escape_controls, key)), traces] for key, traces in self.views.items()],
            "layout": self.layout,
        }


def figure(traces: list[Json], layout: Json) -> Figure:
    return Figure({(): traces} if traces else {}, layout)


def leading_to(trace: Json, addresses: Sequence[str | None]) -> Json:
    """A click on a point of the trace opens the address in its place."""
    return trace | {"customdata": list(addresses), "hoverinfo": trace.get("hoverinfo", "all").replace("skip", "none")}


def label(text: object) -> str:
    return html.escape(escape_controls(text), quote=False)


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE)))


def axis(title: str, **options: Any) -> Json:
    return {"title": {"text": label(title)}, **options}


def names_axis(names: Sequence[str], title: str = "", downwards: bool = True) -> Json:
    """Names at 0, 1, 2 and so on. As categories, plotly would take some for numbers or dates."""
    ends = [-0.5, len(names) - 0.5]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(label, names))}
    return axis(title, range=ends[::-1] if downwards else ends, showgrid=False, zeroline=False, **ticks)


def line(name: str, points: Mapping[int, float | None], colour: str, **style: Any) -> Json:
    return {
        "name": label(name),
        "x": list(points),
        "y": list(points.values()),
        "mode": "lines" if len(points) > 40 else "lines+markers",
        "marker": {"size": 4},
        "line": {"color": colour, **style},
        "yhoverformat": ",.2f",
    }


def columns(name: str, heights: Mapping[int, int], colour: str) -> Json:
    return {
        "type": "bar",
        "width": 0.8,
        "name": label(name),
        "x": list(heights),
        "y": list(heights.values()),
        "marker": {"color": colour},
    }


def bars(values: Mapping[str, float], fills: Sequence[str], title: str, reach: float = 0) -> Figure:
    """A row for each name, with its value written beside it. The axis goes at least as far as `reach`."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values.values()),
        "y": list(range(len(values))),
        "text": [f"{value:z,.2f}" for value in values.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": list(fills)},
    }
    layout = {"xaxis": axis(title), "yaxis": names_axis(list(values)), "height": 80 + 30 * len(values), "reach": reach}
    return figure([trace] if values else [], layout)
