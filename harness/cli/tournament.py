"""The command that ranks players head to head."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ...market.errors import InputError
from .. import terminal
from . import options
from .forecast import name_models, show_forecast
from .sweeps import Folder, Scheduler, Workers, cost_text, sweep_progress, write_pages

if TYPE_CHECKING:
    from ...analysis.tournament.summary import Summary
    from ..plan.build import ModelUse


def tournament(
    source: Annotated[str, Argument(metavar="SCENARIO", help="A scenario, or a TOML file of a whole tournament.")],
    out: Folder,
    player: Annotated[
        list[str] | None, Option("--player", metavar="[NAME=]POLICY", help="Once for each. Any policy of --seat.")
    ] = None,
    prompt: Annotated[
        list[str] | None, Option("--prompt", metavar="[NAME=]PROMPT", help="For one player, or else for all.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A key of the scenario, or a player's, as players.NAME.llm.KEY."),
    ] = None,
    seeds: Annotated[str | None, Option("--seeds", "--seed", metavar="1-10", help="Default: 1-10.")] = None,
    days: options.Days = None,
    dry_run: options.DryRun = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Rank players head to head, each in every rival seat on every seed. Run again to resume."""
    from ...analysis.report.stored import Stored
    from ...analysis.tournament.summary import Summary
    from ..forecast.runs import forecast_arms, planned_arms
    from ..sweeps.runner import Sweep
    from ..tournament.entries import entered
    from ..tournament.schedule import schedule_of

    out = out.expanduser()
    with _errors_about_players():
        given = entered(
            source, player or (), prompt or (), options.settings(settings), seeds=seeds, days=days, **access
        )
        schedule = schedule_of(given, out)
        if dry_run:
            show_forecast(forecast_arms(planned_arms(schedule, "tournament", out)).forecast(), as_json)
            return
        sweep, seats = Sweep(schedule, "tournament", out), schedule.seatings.seats

        def announce(uses: list[ModelUse]) -> None:
            rest = " In each game, `reference` has the seats that are left." * (len(given.players) < len(seats))
            terminal.say(f"{len(sweep.to_play)} of {len(sweep.jobs)} games to play. Seats: {', '.join(seats)}.{rest}")
            name_models(uses)

        with sweep_progress() as on_progress:
            played = sweep.play(workers, scheduler, on_progress, announce)
    for run in [run for run in played.runs if run.reason][:20]:
        terminal.say(f"{run.run_id}: {run.status}: {run.reason}")
    stored = Stored(reasons={run.run_id: run.reason for run in played.runs if run.reason})
    summary = Summary.of(out, stored.reasons)
    summary.warnings += stored.write(out)
    if as_json:
        terminal.show_json(summary.model_dump(mode="json") | played.model_dump(include={"cost_usd", "known_cost_usd"}))
    else:
        _show(summary)
    terminal.say(f"Model {cost_text(played.known_cost_usd, played.cost_usd is not None)}.")
    write_pages(out)
    if not summary.finished:
        terminal.say("Some games are unfinished. Run the same command again to go on.")
    raise Exit(0 if summary.finished else 1)


@contextmanager
def _errors_about_players() -> Iterator[None]:
    """A sweep's messages speak of arms and of `--seat`, which this command's user has not written."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"^tournament: arms\.\S+: ", "", str(error)).replace("--seat", "--player")) from None


def _show(summary: Summary) -> None:
    from ...analysis.report.tournament_page import NOTES, result_tables, subtitle, title
    from .results import show_fitted, show_warnings

    terminal.show(f"{title(summary)}. {subtitle(summary)}\n")
    for name, table in result_tables(summary).items() if any(game.counted for game in summary.runs) else ():
        terminal.show(f"{name}. {NOTES[name]}")
        show_fitted(table, keys=2 if name == "Pairs" else 1)
    show_warnings(summary.warnings)
