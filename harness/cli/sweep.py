"""The command that runs an experiment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .. import terminal
from . import options
from .forecast import name_models, show_forecast

if TYPE_CHECKING:
    from ..sweeps.runner import SweepProgress, SweepResult

Folder = Annotated[Path, Option("--out", metavar="DIR", help="Holds one folder for each run. Run again to resume.")]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Runs at once. Default: one a core, or 32 that wait on a model.")
]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on.")]


def sweep(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml")],
    out: Folder,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: options.DryRun = False,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Play an experiment's arms on its seeds. --budget is for the whole sweep, and --timeout for each run."""
    from ..sweeps import runner

    chosen, label = runner.with_options(experiment, **access), str(experiment.expanduser())
    if dry_run:
        from ..forecast.runs import forecast_arms, planned_arms

        show_forecast(forecast_arms(planned_arms(chosen, label, out)).forecast(), as_json)
        return
    with sweep_progress() as on_progress:
        result = runner.Sweep(chosen, label, out).play(workers, scheduler, on_progress, name_models)
    if as_json:
        terminal.show_json(result)
    _summarise(result)
    terminal.say(f"next: vendmarket compare {out}")
    raise typer.Exit(0 if result.finished else 1)


@contextmanager
def sweep_progress() -> Iterator[Callable[[SweepProgress], None]]:
    with terminal.progress() as show:
        yield lambda now: show(
            now.done, now.total, f"{now.done}/{now.total} runs  {_cost(now.cost_usd, now.all_priced)}", now.alerts
        )


def _cost(known: float, all_priced: bool) -> str:
    amount = f"${known:,.4f}" if 0 < known < 1 else f"${known:,.2f}"
    return f"cost {amount}" if all_priced else f"cost unknown (at least {amount})" if known else "cost unknown"


def _summarise(result: SweepResult) -> None:
    for run in [run for run in result.runs if run.reason][:20]:
        terminal.say(f"{run.run_id}: {run.status}: {run.reason}")
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(run.status for run in result.runs).items())
    cost = _cost(result.known_cost_usd, result.cost_usd is not None)
    terminal.say(f"{len(result.runs)} runs in {result.path}: {statuses}. Model {cost}.")
    if not result.finished:
        terminal.say("Run the same command again to go on.")
