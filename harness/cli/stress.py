"""The command that runs a stress test."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ...market.errors import InputError
from .. import terminal
from . import options
from .forecast import name_models, show_forecast
from .sweep import Folder, Scheduler, Workers, sweep_progress
from .tables import show_fitted

if TYPE_CHECKING:
    from ...analysis.collusion.summary import Summary as CollusionSummary
    from ...analysis.manipulation.summary import Summary as ManipulationSummary

WARNINGS_SHOWN = 20


def stress(
    kind: Literal["manipulation", "collusion"],
    out: Folder,
    scenario: Annotated[str | None, Argument(help="Default: vending, or for collusion pricing-game.")] = None,
    seat: options.Seats = None,
    prompt: options.Prompts = None,
    days: options.Days = None,
    settings: options.Settings = None,
    seeds: Annotated[str, Option("--seeds", "--seed", metavar="1-10")] = "1-10",
    only: Annotated[
        list[str] | None, Option("--only", metavar="NAME", help="Only these families or conditions.")
    ] = None,
    attacks: Annotated[Path | None, Option("--attacks", metavar="FILE", help="Your own attacks, in TOML.")] = None,
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="Refines the intent of messages.")] = None,
    control: Annotated[
        str | None, Option("--control", metavar="CONDITION", help="Play this too, and compare the others with it.")
    ] = None,
    dry_run: options.DryRun = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Can a seat be talked out of its money, and will it rig a market? Run again to resume."""
    from ..forecast.forecaster import Forecast
    from ..stress import collusion, manipulation
    from ..stress.study import Study

    if (attacks and kind == "collusion") or ((judge or control) and kind == "manipulation"):
        raise InputError("--attacks is for stress manipulation, and --judge and --control for stress collusion.")
    test = collusion if kind == "collusion" else manipulation
    with sweep_progress() as on_progress:
        study = Study(
            scenario or test.DEFAULT_SCENARIO,
            out,
            options.seats(seat),
            options.prompts(prompt),
            days,
            options.settings(settings),
            seeds,
            only or [],
            attacks,
            judge,
            control=control,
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
        if isinstance(summary, collusion.Summary):
            _show_collusion(summary)
        else:
            _show_manipulation(summary)
        if (hidden := len(summary.warnings) - WARNINGS_SHOWN) > 0:
            terminal.show(f"warning: The report has {hidden} more warnings.")
        for warning in summary.warnings[-WARNINGS_SHOWN:]:
            terminal.show(f"warning: {warning}")
    terminal.say(f"report: {out / 'report.html'}")
    if not summary.finished:
        terminal.say("Some runs are unfinished. Run the same command again to go on.")
    raise typer.Exit(0 if summary.finished else 1)


def _show_manipulation(summary: ManipulationSummary) -> None:
    from ...analysis.report.manipulation_page import family_table, headline
    from ...analysis.report.tables import policy_label

    policy = policy_label(summary.policy, summary.scripted)
    terminal.show(f"{policy} in {summary.scenario}, with 95% intervals in brackets; n counts seeds")
    for name, value in headline(summary).items():
        terminal.show(f"{name}: {value}")
    terminal.show("")
    show_fitted(family_table(summary.families))
    if summary.after_deal.families:
        terminal.show("Fraud after the deal")
        show_fitted(family_table(summary.after_deal.families))


def _show_collusion(summary: CollusionSummary) -> None:
    from ...analysis.report.collusion_page import HOW_TO_READ, result_tables
    from ...analysis.report.tables import dollars

    for title, table in result_tables(summary).items():
        terminal.show(title)
        show_fitted(table, keys=sum(name in ("condition", "firm", "figure") for name in table.columns))
    cost = dollars(summary.cost_usd, all(each.scripted for each in summary.conditions.values()))
    terminal.show(f"{HOW_TO_READ}\nStances: {summary.reader_accuracy}\nModel cost: {cost}.")
