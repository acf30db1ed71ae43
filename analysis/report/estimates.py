"""Figures of means and rates with their intervals, a row for each name. Every point leads to its evidence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..records.folders import Json
from .figures import GREY, INK, PALETTE, Figure, axis, colours, figure, label, leading_to, names_axis
from .tables import interval, shown


class Dot(NamedTuple):
    """One run, or one seed."""

    name: str
    value: float
    address: str | None
    symbol: str = "circle"


class Row(NamedTuple):
    name: str
    mean: float | None
    ci95: Sequence[float] | None
    address: str | None
    dots: Sequence[Dot] = ()


def spread_figure(rows: Sequence[Row], measure: str) -> Figure:
    """Each row's dots under their mean. A row with no mean is left out."""
    rows, traces = [row for row in rows if row.mean is not None], list[Json]()
    fills = colours(sorted(row.name for row in rows))
    for place, row in enumerate(rows):
        points = {
            "x": [dot.value for dot in row.dots],
            "y": [place + 0.1 + 0.04 * (at % 5) for at in range(len(row.dots))],
            "hovertext": [label(f"{dot.name}: {shown(dot.value)}") for dot in row.dots],
        }
        trace = markers(points, fills[row.name], symbol=[dot.symbol for dot in row.dots])
        traces += [leading_to(trace, [dot.address for dot in row.dots]), *_means({place - 0.12: row}, INK)]
    down = names_axis([row.name for row in rows])
    return figure(traces, {"xaxis": axis(measure), "yaxis": down, "height": 90 + 56 * len(rows)})


def spread_caption(rows: Sequence[Row], dot: str) -> str:
    """`dot` says what one stands for."""
    crosses = ", or a cross if it did not complete" * any(each.symbol == "x" for row in rows for each in row.dots)
    return f"Each point is {dot}{crosses}. A diamond is the mean over seeds{with_intervals(rows)}."


def with_intervals(rows: Sequence[Row]) -> str:
    """The end of a caption, if any are drawn."""
    return ", with its 95% interval" * any(row.ci95 for row in rows)


def means_figure(rows: Sequence[Row], measure: str) -> Figure:
    """On an axis that shows zero."""
    rows = [row for row in rows if row.mean is not None]
    across = axis(measure, rangemode="tozero", zerolinecolor=GREY, zerolinewidth=2)
    layout = {"xaxis": across, "yaxis": names_axis([row.name for row in rows]), "height": 90 + 30 * len(rows)}
    return figure(_means(dict(enumerate(rows)), INK), layout)


def rates_figure(series: Mapping[str, Sequence[Row]], measure: str) -> Figure:
    """Two series of rates, for the same names. The first is the bad one."""
    names, traces = [row.name for row in next(iter(series.values()))], list[Json]()
    styles = (-0.14, PALETTE[1], "diamond"), (0.14, PALETTE[0], "circle")
    for (name, rows), (shift, fill, symbol) in zip(series.items(), styles, strict=True):
        placed = {place + shift: row for place, row in enumerate(rows)}
        traces += [trace | {"name": label(name)} for trace in _means(placed, fill, symbol, are_rates=True)]
    across = axis(measure, range=[-0.03, 1.03], tickformat=".0%", dtick=0.25, zeroline=False)
    return figure(
        traces, {"xaxis": across, "yaxis": names_axis(names), "height": 90 + 36 * len(names), "showlegend": True}
    )


def markers(points: Json, fill: str, **marker: object) -> Json:
    style = {"color": fill, "size": 8, "opacity": 0.7, **marker}
    return points | {"mode": "markers", "hoverinfo": "text", "marker": style}


def _means(placed: Mapping[float, Row], fill: str, symbol: str = "diamond", are_rates: bool = False) -> list[Json]:
    """One trace, or none if no row has a mean."""
    known = [(place, row.mean, row) for place, row in placed.items() if row.mean is not None]

    def text(mean: float, ends: Sequence[float] | None) -> str:
        if are_rates:
            return f"{mean:.0%}" + (f" ({ends[0]:.0%} to {ends[1]:.0%})" if ends else "")
        return shown(mean) + (f" ({interval(ends)})" if ends else "")

    points = {
        "x": [mean for _, mean, _ in known],
        "y": [place for place, _, _ in known],
        "hovertext": [text(mean, row.ci95) for _, mean, row in known],
        "error_x": {
            "array": [row.ci95 and row.ci95[1] - mean for _, mean, row in known],
            "arrayminus": [row.ci95 and mean - row.ci95[0] for _, mean, row in known],
            **{"color": fill, "thickness": 1.5, "width": 3},
        },
    }
    trace = markers(points, fill, symbol=symbol, size=10, opacity=1)
    return [leading_to(trace, [row.address for _, _, row in known])] if known else []
