"""The command that compares arms."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .. import terminal
from . import options
from .tables import show_fitted

if TYPE_CHECKING:
    from ...analysis.comparison import Comparison


def compare(
    folder: Annotated[Path, Argument(metavar="DIR", help="A sweep, or any folder of runs.")],
    metric: Annotated[
        str, Option("--metric", metavar="NAME", help="A figure of the firm or of a stress test, or a finding.")
    ] = "score",
    firm: options.Firm = None,
    control: Annotated[str | None, Option("--control", metavar="ARM", help="Compare each arm with this one.")] = None,
    ladder: Annotated[bool, Option("--ladder", help="Also play idle, reference and oracle on each seed.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare arms, paired by seed."""
    from ...analysis import comparison
    from ...analysis.records.folders import find_runs

    if ladder:
        from ..ladder import store_baselines

        for warning in store_baselines(run.path for run in find_runs(folder)):
            terminal.say(f"warning: {warning}")
    if metric.strip().casefold() in ("price_index", "own_price_index"):
        from ..stress.controls import store_controls

        store_controls(run.path for run in find_runs(folder))
    result = comparison.compare(folder, metric, firm=firm, control=control)
    if as_json:
        terminal.show_json(result)
    else:
        _show(result)


def _show(result: Comparison) -> None:
    from ...analysis.comparison import RUNGS
    from ...analysis.report.tables import Table, interval, p_value

    arms = result.arms.items()
    means = Table(
        ("arm", "finished", "scored", f"mean {result.metric}", "95% interval", "worst"),
        [
            (
                name,
                f"{a.finished} of {a.n}",
                f"{a.scored} of {a.n}" + " (incomplete)" * a.incomplete,
                a.mean,
                interval(a.ci95),
                a.worst,
            )
            for name, a in arms
        ],
    )
    returns = Table(
        ("arm", "firm's cost $", "run's cost $", "return on capital", "profit per $", "profit per call"),
        [
            (name, a.cost_usd, a.run_cost_usd, a.return_on_capital, a.profit_per_dollar, a.profit_per_call)
            for name, a in arms
        ],
    )
    baselines = Table(
        ("arm", "mean", *RUNGS),
        [(name, a.mean, *a.ladder.values()) for name, a in arms if result.metric == "score" and any(a.ladder.values())],
    )
    pairs = Table(
        ("a", "b", "seeds", "a - b", "95% interval", "p", "p (Holm)", "seeds to settle"),
        [
            (p.a, p.b, p.n, p.mean_difference, interval(p.ci95), p_value(p.p), p_value(p.p_holm), p.seeds_needed)
            for p in result.pairs
        ],
    )
    for table, keys in ((means, 1), (returns, 1), (baselines, 1), (pairs, 2)):
        show_fitted(table, keys)
    for warning in result.warnings:
        terminal.show(f"warning: {warning}")
