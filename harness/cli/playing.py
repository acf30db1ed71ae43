"""Commands that play a run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar

from ..stops import REACHED_THE_END
from . import options, terminal

if TYPE_CHECKING:
    from ..models.meter import Usage
    from ..result import RunResult
    from ..runs import Progress

SECONDS_BETWEEN_LINES = 10


def run(
    scenario: options.ScenarioName,
    seat: options.Seats = None,
    prompt: options.Prompts = None,
    days: options.Days = None,
    settings: options.Settings = None,
    seed: options.Seed = 1,
    out: options.Out = None,
    api_base: options.ApiBases = None,
    api_key_env: options.KeyVariables = None,
    as_json: options.AsJson = False,
) -> None:
    """Play a scenario and write a run folder."""
    from .. import runs

    with progress() as on_progress:
        result = runs.run(
            scenario,
            options.seats(seat),
            seed,
            days,
            out,
            prompt=options.prompts(prompt),
            set=options.settings(settings),
            on_progress=on_progress,
            **options.access(api_base, api_key_env),
        )
    finish(result, as_json)


@contextmanager
def progress() -> Iterator[Callable[[Progress], None]]:
    """A live bar on a terminal. In a log, a line at the start and then at most one a day."""
    columns = BarColumn(bar_width=24), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    live = terminal.err.is_terminal
    shown_day, shown_at = 0, -float("inf")
    with ProgressBar(*columns, console=terminal.err, transient=True, disable=not live) as bar:
        task = bar.add_task("starting", total=None)

        def update(now: Progress) -> None:
            nonlocal shown_day, shown_at
            text = f"day {now.day}/{now.days}  cash {now.cash:,.2f}  {spending(now.usage)}"
            if live:
                bar.update(task, description=text, completed=now.day - 1, total=now.days)
            elif now.day > shown_day and time.monotonic() - shown_at > SECONDS_BETWEEN_LINES:
                shown_day, shown_at = now.day, time.monotonic()
                terminal.say(text)

        yield update


def spending(usage: Usage) -> str:
    if not usage.calls:
        return "no model cost"
    cost = "cost unknown" if usage.cost_usd is None else f"cost ${usage.cost_usd:,.4f}"
    return f"{cost} ({usage.calls:,} replies, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out)"


def finish(result: RunResult, as_json: bool) -> None:
    from ..seats import SHIPPED

    if as_json:
        terminal.show_json(result.model_dump(mode="json"))
    else:
        terminal.show_table(
            ("firm", "policy", "score", "cash", "revenue", "deals", "mail", "idle", "failed on"),
            [
                (
                    *(id, firm.policy, firm.score, firm.cash, firm.revenue),
                    *(firm.deals, firm.messages_sent, firm.idle_days),
                    firm.bankrupt_on,
                )
                for id, firm in result.firms.items()
            ],
        )
        score = "has no score" if result.score is None else f"scored {result.currency} {result.score:,.2f}"
        terminal.show(f"\n{result.status} after {result.days_played} of {result.days} days: {result.evaluated} {score}")
        terminal.show(spending(result.usage))
    for id, firm in result.firms.items():
        if firm.refused_calls and firm.policy not in SHIPPED:
            terminal.say(f"{id}: {firm.refused_calls} call(s) were refused. The actions frame says why.")
    if result.reason:
        terminal.say(result.reason)
    (terminal.say if as_json else terminal.show)(f"run folder: {result.path}")
    raise typer.Exit(0 if result.status in REACHED_THE_END else 1)
