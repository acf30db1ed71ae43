"""The command that checks a run folder."""

import typer

from .. import terminal
from . import options

_CHECKS = {
    "exact": "the policies and recorded replies played again, and every byte matches",
    "recorded_calls": "the recorded calls give the same money, goods, deals and scores; no policy played again",
}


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
