"""The command that checks a run folder."""

import typer

from . import options, terminal


def verify(folder: options.RunFolder, as_json: options.AsJson = False) -> None:
    """Replay a run offline, and check every event and the result."""
    from .. import verification

    verdict = verification.verify(folder)
    if as_json:
        terminal.show_json(verdict.model_dump())
    elif verdict.ok:
        terminal.show(f"verified: all {verdict.events:,} events and the result replay exactly")
    else:
        terminal.show(f"not verified: {verdict.difference}")
    raise typer.Exit(0 if verdict.ok else 1)
