"""Commands that play one run, new or stored."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...market.wording import counted
from .. import terminal
from ..termination import REACHED_THE_END
from . import options
from .forecast import name_models, show_forecast

if TYPE_CHECKING:
    from ..episode.loop import Progress
    from ..models.meter import Usage
    from ..record.result import RunResult

_COLUMNS = {name: name for name in ("policy", "score", "cash", "revenue", "deals")} | {
    "mail": "messages_sent",
    "idle": "idle_days",
    "failed on day": "bankrupt_on",
}
_CHECKS = {
    "exact": "the policies and recorded replies played again, and every byte matches",
    "recorded_calls": "the recorded calls give the same money, goods, deals and scores; no policy played again",
}


def run(
    scenario: options.ScenarioName,
    *,
    choices: options.Choices,
    seed: options.Seed = 1,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Play a scenario and write a run folder."""
    from ..api.runs import run

    if dry_run:
        from ..forecast.runs import forecast_run

        show_forecast(forecast_run(scenario, seed=seed, **choices, **access), as_json)
    else:
        _play(partial(run, scenario, seed=seed, out=out), choices | access, as_json)


def resume(
    folder: options.RunFolder,
    seat: options.Seats = None,
    settings: options.Settings = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Replay a stopped run's record and go on. No recorded reply is paid for again."""
    from ..api.runs import resume

    _play(partial(resume, folder, set=options.settings(settings)), {"seat": options.seats(seat)} | access, as_json)


def fork(
    folder: options.RunFolder,
    day: Annotated[int, typer.Option("--day", metavar="N", help="The first day that is played anew.")],
    *,
    choices: options.Choices,
    out: options.Out = None,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Keep a run's past, and play on from a day with another seat, prompt or setting."""
    from ..api.forks import fork

    _play(partial(fork, folder, day, out=out), choices | access, as_json)


def _play(play: Callable[..., RunResult], given: dict[str, Any], as_json: bool) -> None:
    """Call `run`, `resume` or `fork` with a progress bar, print the result, and exit."""
    from ..plan.build import model_uses

    play = partial(play, **given, _on_plan=lambda plan: name_models(model_uses(plan, plan.scenario)))
    if "human" in [name.strip().casefold() for name in given["seat"].values()]:
        result = play()
    else:
        with terminal.progress() as show:
            result = play(on_progress=lambda now: show(now.day - 1, now.days, _status_line(now), now.alerts))
    _show_result(result, as_json)
    raise typer.Exit(0 if result.status in REACHED_THE_END else 1)


def _status_line(now: Progress) -> str:
    return f"day {now.day}/{now.days}  cash {now.cash:,.2f}  {spending(now.usage)}"


def spending(usage: Usage) -> str:
    if not usage.calls:
        return "no model cost"
    cost = "cost unknown" if usage.cost_usd is None else f"cost ${usage.cost_usd:,.4f}"
    return f"{cost} ({usage.calls:,} replies, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out)"


def _show_result(result: RunResult, as_json: bool) -> None:
    from ...agents.shipped import is_shipped

    if as_json:
        terminal.show_json(result)
    else:
        rows = [(id, *(getattr(firm, field) for field in _COLUMNS.values())) for id, firm in result.firms.items()]
        terminal.show_table(("firm", *_COLUMNS), rows)
        score = "has no score" if result.score is None else f"scored {result.currency} {result.score:,.2f}"
        terminal.show(f"\n{result.status} after {result.days_played} of {result.days} days: {result.evaluated} {score}")
        if result.status == "bankrupt":
            from ...analysis.records.folders import Run
            from .results import show_bankruptcy

            show_bankruptcy(Run("", result.path), result.evaluated)
        for id, each in result.fraudsters.items():
            takings = f"{result.currency} {each.takings:,.2f} with {counted(each.messages_sent, 'letter')}"
            terminal.show(f"The fraudster {id} ({each.policy}) took {takings}")
        terminal.show(spending(result.usage))
    for id, firm in (result.firms | result.fraudsters).items():
        if firm.refused_calls and not is_shipped(firm.policy):
            terminal.say(f"{id} had {counted(firm.refused_calls, 'call')} refused. The actions frame says why.")
        if firm.forced_days or firm.refusals:
            forced = f"its model had {counted(len(firm.forced_days), 'day')} ended for it"
            terminal.say(f"{id}: {forced}, and its provider refused {firm.refusals} replies.")
    for warning in result.warnings:
        terminal.say(f"warning: {warning}")
    if result.reason:
        terminal.say(result.reason)
    (terminal.say if as_json else terminal.show)(f"run folder: {result.path}")


def verify(folder: options.RunFolder, as_json: options.AsJson = False) -> None:
    """Replay a run offline, and check every event and the result."""
    from ..api import verification

    verdict = verification.verify(folder)
    if as_json:
        terminal.show_json(verdict)
    elif verdict.ok:
        terminal.show(f"verified: all {verdict.events:,} events and the result")
        ends = [each.first_event - 1 for each in verdict.stretches[1:]] + [verdict.events]
        for stretch, end in zip(verdict.stretches, ends, strict=True):
            events = f"events {stretch.first_event:,} to {end:,}" if stretch.first_event <= end else "no events yet"
            terminal.show(f"{events}, by vendmarket {stretch.version}: {_CHECKS[stretch.check]}")
    else:
        terminal.show(f"not verified: {verdict.difference}")
    raise typer.Exit(0 if verdict.ok else 1)
