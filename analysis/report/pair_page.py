"""What the page on two runs side by side shows."""

from itertools import zip_longest

from ...market.events import Acted, DayClosed
from ..records.folders import Json, Run
from .figures import INK, PALETTE, Figure, axis, figure, line
from .page import Page, RunAddress
from .run_page import cost_of_all_models, policy_of
from .sentences import json_text
from .tables import Link, Number, Table, words


def pair_page(a: Run, b: Run, address_of: RunAddress) -> Page:
    runs, currency = {"A": a, "B": b}, a.scenario["currency"]
    parting, own_parting = _first_difference(a, b), _first_difference(a, b, evaluated_only=True)
    partings = [("Any firm", parting)] * (parting != own_parting) + [("The evaluated firm", own_parting)]
    rows = [
        (whose, side, *_call_cells(call, address_of(runs[side].id)))
        for whose, calls in partings
        for side, call in zip(runs, calls, strict=False)
    ]
    worth = {side: _worth(run) for side, run in runs.items()}
    day = min((call.day for call in own_parting or parting if call), default=None)
    values = {
        "title": "Two runs side by side",
        "subtitle": " · ".join(f"{side}: {_label(run)}" for side, run in runs.items()),
        "name": f"{a.id} and {b.id}",
        "warnings": _warnings(a, b),
        "runs": _runs(runs, address_of),
        "partings": Table(
            ("First differing call of", "Run", "Day", "Time", "Firm", "Call", "Arguments", "Event"), rows
        ),
        "parting": [call and call.id for call in own_parting or parting],
        "worth": _by_day(
            [line(f"{side}: {runs[side].id}", each, PALETTE[at]) for at, (side, each) in enumerate(worth.items())],
            f"Net worth ({currency})",
            day,
        ),
        "gap": _by_day([line("A minus B", _gap(worth["A"], worth["B"]), INK)], f"A minus B ({currency})", day),
        "ids": {side: run.id for side, run in runs.items()},
        "all_firms": list(dict.fromkeys([a.evaluated, *a.scenario["firms"], *b.scenario["firms"]])),
    }
    return Page("pair.jinja", values)


def _first_difference(a: Run, b: Run, evaluated_only: bool = False) -> tuple[Acted | None, ...]:
    """Each run's call, which is None if it ended first. Empty if they are the same, or the same so far."""

    def gist(call: Acted | None) -> object:
        return call and (call.day, call.minute, evaluated_only or call.firm, call.tool, call.arguments)

    calls = [[each for each in run.events(Acted) if not evaluated_only or each.firm == run.evaluated] for run in (a, b)]
    pair = next((pair for pair in zip_longest(*calls) if gist(pair[0]) != gist(pair[1])), ())
    is_behind = any(call is None and "digest" not in run.result for call, run in zip(pair, (a, b), strict=False))
    return () if is_behind else pair


def _call_cells(call: Acted | None, address: str | None) -> tuple[object, ...]:
    if call is None:
        return None, None, None, "It had ended.", None, None
    time, event = f"{call.minute // 60:02}:{call.minute % 60:02}", Link(f"#{call.id}", f"{address}#event-{call.id}")
    return call.day, time, call.firm, call.tool, json_text(call.arguments) if call.arguments else None, event


def _label(run: Run) -> str:
    return f"{policy_of(run.plan, run.evaluated)} in {run.scenario['name']}, seed {run.plan['seed']}"


def _warnings(a: Run, b: Run) -> list[str]:
    unlike = {
        "seeds, so luck is part of the gap": a.plan["seed"] != b.plan["seed"],
        "settings, so they can part before any call does": a.plan["scenario_hash"] != b.plan["scenario_hash"],
        "currencies, so the gap means nothing": a.scenario["currency"] != b.scenario["currency"],
    }
    return [f"These runs have different {what}." for what, differs in unlike.items() if differs]


def _runs(runs: dict[str, Run], address_of: RunAddress) -> Table:
    rows = [
        (
            *(side, Link(run.id, address_of(run.id)), run.arm, Number(run.plan["seed"])),
            *(run.plan["from_day"] if run.plan["past"] else None, words(run.result["status"]), run.result["score"]),
            cost_of_all_models(run),
        )
        for side, run in runs.items()
    ]
    return Table(("Side", "Run", "Arm", "Seed", "Forked on day", "Status", "Score", "Cost of all models"), rows)


def _worth(run: Run) -> dict[int, float]:
    return {close.day: close.net_worth / 100 for close in run.events(DayClosed) if close.firm == run.evaluated}


def _gap(a: dict[int, float], b: dict[int, float]) -> dict[int, float]:
    return {day: round(a[day] - b[day], 2) for day in a if day in b}


def _by_day(traces: list[Json], title: str, parted_on: int | None) -> Figure:
    mark = {"type": "line", "x0": parted_on, "x1": parted_on, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    layout = {
        "xaxis": axis("Day", showgrid=False, zeroline=False),
        "yaxis": axis(title),
        "shapes": [mark | {"line": {"color": PALETTE[4], "dash": "dash", "width": 1.5}}] * bool(parted_on),
        "hovermode": "x unified",
        "showlegend": len(traces) > 1,
        "height": 320,
    }
    return figure([trace for trace in traces if trace["x"]], layout)
