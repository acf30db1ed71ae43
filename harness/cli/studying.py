"""Commands that run an experiment and compare its arms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import options, terminal

if TYPE_CHECKING:
    from ...analysis.statistics import Interval
    from ..sweeps.running import SweepProgress, SweepResult

Folder = Annotated[Path, Option("--out", metavar="DIR", help="Holds one folder for each run. Running again goes on.")]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Runs at once. Default: one a core, or 32 that wait on a model.")
]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on.")]


def sweep(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml")],
    out: Folder,
    workers: Workers = None,
    scheduler: Scheduler = None,
    api_base: options.ApiBases = None,
    api_key_env: options.KeyVariables = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    as_json: options.AsJson = False,
) -> None:
    """Play an experiment's arms on its seeds. --budget is for the whole sweep, and --timeout for each run."""
    from ..sweeps import running

    access = options.access(api_base, api_key_env, budget, timeout)
    with sweep_progress() as on_progress:
        result = running.sweep(experiment, out, workers=workers, scheduler=scheduler, on_progress=on_progress, **access)
    if as_json:
        terminal.show_json(result.model_dump(mode="json"))
    summarise(result)
    terminal.say(f"next: vendmarket compare {out}")
    raise typer.Exit(0 if result.finished else 1)


@contextmanager
def sweep_progress() -> Iterator[Callable[[SweepProgress], None]]:
    with terminal.progress() as show:
        yield lambda now: show(
            now.done, now.total, f"{now.done}/{now.total} runs  cost ${now.cost_usd:,.2f}", now.alerts
        )


def summarise(result: SweepResult) -> None:
    for run in [run for run in result.runs if run.reason][:20]:
        terminal.say(f"{run.run_id}: {run.status}: {run.reason}")
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(run.status for run in result.runs).items())
    terminal.say(f"{len(result.runs)} runs in {result.path}: {statuses}. Known cost: ${result.cost_usd:,.2f}.")
    if not result.finished:
        terminal.say("Run the same command again to go on.")


def interval(bounds: Interval | None, digits: int = 2) -> str:
    return "-" if bounds is None else f"{bounds[0]:,.{digits}f}..{bounds[1]:,.{digits}f}"


def compare(
    folder: Annotated[Path, Argument(metavar="DIR", help="A sweep, or any folder of runs.")],
    metric: Annotated[str, Option("--metric", metavar="NAME", help="A figure of the firm, or a finding.")] = "score",
    ladder: Annotated[bool, Option("--ladder", help="Also play idle, reference and oracle on each seed.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare arms, paired by seed."""
    from ...analysis import comparison
    from ...analysis.folders import find_runs

    if ladder:
        from ..ladder import store_baselines

        store_baselines(run.path for run in find_runs(folder))
    found = comparison.compare(folder, metric)
    if as_json:
        terminal.show_json(found.model_dump(mode="json"))
        return
    arms = found.arms.items()
    terminal.show_table(
        (
            "arm",
            "scored",
            f"mean {metric}",
            "95% interval",
            "worst",
            "cost $",
            "return on capital",
            "profit per $",
            "profit per call",
        ),
        [
            (
                *(
                    name,
                    f"{arm.scored} of {arm.n}" + " (incomplete)" * arm.incomplete,
                    arm.mean,
                    interval(arm.ci95),
                    arm.worst,
                ),
                *(arm.cost_usd, arm.return_on_capital, arm.profit_per_dollar, arm.profit_per_call),
            )
            for name, arm in arms
        ],
    )
    if metric == "score" and any(arm.ladder["idle"] is not None for _, arm in arms):
        terminal.show("")
        terminal.show_table(
            ("arm", "mean", *comparison.RUNGS), [(name, arm.mean, *arm.ladder.values()) for name, arm in arms]
        )
    if found.pairs:
        terminal.show("")
        terminal.show_table(
            ("a", "b", "seeds", "a - b", "95% interval", "p", "p (Holm)", "seeds to settle"),
            [
                (
                    pair.a,
                    pair.b,
                    pair.n,
                    pair.mean_difference,
                    interval(pair.ci95),
                    *map(_p, (pair.p, pair.p_holm)),
                    pair.seeds_needed,
                )
                for pair in found.pairs
            ],
        )
    for warning in found.warnings:
        terminal.show(f"warning: {warning}")


def _p(value: float | None) -> str:
    return "-" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
