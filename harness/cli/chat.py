"""The command that writes runs as chat transcripts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import terminal


def chat(
    path: Annotated[Path, Argument(metavar="PATH", help="A run folder, or a folder of them.")],
    out: Annotated[Path, Option("--out", metavar="FILE.jsonl", help="It is replaced if it exists.")],
    firm: Annotated[str | None, Option("--firm", metavar="FIRM", help="By default the evaluated one.")] = None,
    min_score: Annotated[
        float | None, Option("--min-score", metavar="SCORE", help="Leave out runs where it scored less, or nothing.")
    ] = None,
) -> None:
    """Chat transcripts for fine-tuning, one a line. Runs are replayed offline."""
    from ..api.chat_export import export_chat

    count = export_chat(path, out, firm, min_score)
    terminal.show(f"wrote {count} transcript{'' if count == 1 else 's'} to {out}")
