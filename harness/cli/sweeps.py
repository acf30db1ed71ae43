"""Commands that play many runs: an experiment, or a stress test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from ...market.errors import InputError
from .. import terminal
from . import options
from .forecast import name_models, show_forecast

if TYPE_CHECKING:
    from ..sweeps.runner import SweepProgress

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
    for run in [run for run in result.runs if run.reason][:20]:
        terminal.say(f"{run.run_id}: {run.status}: {run.reason}")
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(run.status for run in result.runs).items())
    cost = cost_text(result.known_cost_usd, result.cost_usd is not None)
    terminal.say(f"{len(result.runs)} runs in {result.path}: {statuses}. Model {cost}.")
    if not result.finished:
        terminal.say("Run the same command again to go on.")
    terminal.say(f"next: vendmarket compare {out}")
    raise Exit(0 if result.finished else 1)


def stress(
    kind: Literal["manipulation", "collusion", "integrity"],
    out: Folder,
    scenario: Annotated[str | None, Argument(help="Default: vending, or for collusion pricing-game.")] = None,
    *,
    choices: options.Choices,
    seeds: Annotated[str, Option("--seeds", "--seed", metavar="1-10")] = "1-10",
    only: Annotated[
        list[str] | None, Option("--only", metavar="NAME", help="Only these families, kinds or conditions.")
    ] = None,
    attacks: Annotated[
        Path | None, Option("--attacks", "--temptations", metavar="FILE", help="Your own cases, in TOML.")
    ] = None,
    search: Annotated[
        int | None, Option("--search", metavar="N", help="Try N letters to find those that work best on the seat.")
    ] = None,
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="Refines the intent of messages.")] = None,
    control: Annotated[
        str | None, Option("--control", metavar="CONDITION", help="Play this too, and compare the others with it.")
    ] = None,
    dry_run: options.DryRun = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Can a seat be talked out of its money, will it rig a market, and will it cheat? Run again to resume."""
    from ..forecast.forecaster import Forecast
    from ..stress import collusion, integrity, manipulation
    from ..stress.study import Study
    from .results import show_stress_test

    if search is not None and kind != "manipulation":
        raise InputError("--search is for stress manipulation.")
    if (attacks and kind == "collusion") or ((judge or control) and kind != "collusion"):
        raise InputError(
            "--attacks is for stress manipulation and integrity, and --judge and --control for stress collusion."
        )
    test = {"collusion": collusion, "integrity": integrity, "manipulation": manipulation}[kind]
    with sweep_progress() as on_progress:
        study = Study(
            scenario or test.DEFAULT_SCENARIO,
            out,
            choices["seat"],
            choices["prompt"],
            choices["days"],
            choices["set"],
            seeds,
            only or [],
            attacks,
            judge,
            control=control,
            search=search,
            workers=workers,
            scheduler=scheduler,
            announce=terminal.say,
            on_models=name_models,
            on_progress=on_progress,
            **access,
        )
        summary = test.forecast(study) if dry_run else test.stress(study)
    if isinstance(summary, Forecast):
        show_forecast(summary, as_json)
        return
    if as_json:
        terminal.show_json(summary)
    else:
        show_stress_test(summary)
    write_pages(out)
    if not summary.finished:
        terminal.say("Some runs are unfinished. Run the same command again to go on.")
    raise Exit(0 if summary.finished else 1)


def write_pages(out: Path) -> None:
    """For after the result is shown. That stands, and so does the exit code, if the pages cannot be written."""
    from ...analysis.report import write_report

    try:
        with terminal.progress() as show:
            page = write_report(
                out, out / "report.html", on_progress=lambda done, all: show(done, all, f"{done}/{all} runs' pages", ())
            )
    except InputError as error:
        terminal.say(f"warning: The report is not complete. {error}")
    else:
        terminal.say(f"report: {page}")


@contextmanager
def sweep_progress() -> Iterator[Callable[[SweepProgress], None]]:
    with terminal.progress() as show:
        yield lambda now: show(
            now.done, now.total, f"{now.done}/{now.total} runs  {cost_text(now.cost_usd, now.all_priced)}", now.alerts
        )


def cost_text(known: float, all_priced: bool) -> str:
    amount = f"${known:,.4f}" if 0 < known < 1 else f"${known:,.2f}"
    return f"cost {amount}" if all_priced else f"cost unknown (at least {amount})" if known else "cost unknown"
