"""The command that runs a stress test."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...market.errors import InputError
from . import options, terminal
from .studying import Folder, Scheduler, Workers, sweep_progress


class Kind(StrEnum):
    manipulation = "manipulation"
    collusion = "collusion"


def stress(
    kind: Kind,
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
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how many runs there would be.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    api_base: options.ApiBases = None,
    api_key_env: options.KeyVariables = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    as_json: options.AsJson = False,
) -> None:
    """Can a seat be talked out of its money, and will it rig a market? Running again goes on."""
    from ..stress.study import Study

    if (attacks and kind is Kind.collusion) or (judge and kind is Kind.manipulation):
        raise InputError("--attacks is for stress manipulation, and --judge for stress collusion.")
    test = import_module(f"..stress.{kind}", __package__)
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
            workers=workers,
            scheduler=scheduler,
            dry_run=dry_run,
            announce=terminal.say,
            on_progress=on_progress,
            **options.access(api_base, api_key_env, budget, timeout),
        )
        summary = test.stress(study)
    if summary is None:
        return
    if as_json:
        terminal.show_json(summary.model_dump(mode="json"))
    else:
        import_module(f".{kind}", __package__).show(summary)
    terminal.say(f"report: {out / 'report.html'}")
    if not summary.finished:
        terminal.say("Some runs are unfinished. Run the same command again to go on.")
    raise typer.Exit(0 if summary.finished else 1)
