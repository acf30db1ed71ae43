"""The command that tries a model before a long run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from .. import terminal
from . import options
from .runs import spending

if TYPE_CHECKING:
    from ..check.result import CheckResult

_STATUS_WIDTH = len("not applicable")


def check(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A litellm model, as for --seat.")],
    settings: options.ModelSettings = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Spend a few cents to see whether a model will last a long run. --budget is $1 unless given."""
    from ..check.result import check
    from ..check.trial import REQUESTS

    with terminal.progress() as show:
        result = check(
            model,
            options.settings(settings),
            lambda usage: show(usage.calls, REQUESTS, f"request {usage.calls + 1} to {model}", ()),
            **access,
        )
    if as_json:
        terminal.show_json(result)
    else:
        _show_check(result)
    raise typer.Exit(0 if result.ok else 1)


def _show_check(result: CheckResult) -> None:
    context = f"{result.context_limit:,} tokens" if result.context_limit else "unknown"
    prices = ", ".join(f"{name.replace('_', ' ')} ${price:g}" for name, price in (result.prices or {}).items())
    terminal.show(f"model   {result.model}\nroute   {result.route}")
    terminal.show(f"limits  output {result.output_limit:,} tokens, window {result.context_tokens:,}, context {context}")
    terminal.show(f"prices  {f'{prices} a million tokens' if prices else 'unknown'}\n")
    for name, step in result.steps.items():
        status = step.status.upper() if step.status == "failed" else step.status
        terminal.show(f"{name:<9}  {status:<{_STATUS_WIDTH}}  {step.detail}")
        if step.advice:
            terminal.show(f"{'':<9}  {'what to do':<{_STATUS_WIDTH}}  {step.advice}")
    for error in result.recovered_from:
        terminal.show(f"\nRecovered from: {error}")
    terminal.show(f"\nThe check {'passed' if result.ok else 'did not pass'}: {spending(result.usage)}")
