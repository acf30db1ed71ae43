"""Commands that write runs and scenarios in other tools' formats."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from .. import terminal
from . import options

app = typer.Typer(help="Write runs or a scenario in another tool's format.", no_args_is_help=True)

Out = Annotated[Path, typer.Option("--out", metavar="DIR")]


@app.command()
def csv(path: options.RunFolders, out: Out) -> None:
    """Every frame as a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe."""
    _export_frames(path, out, "csv")


@app.command()
def parquet(path: options.RunFolders, out: Out) -> None:
    """Every frame as a Parquet file, with its types and its text unchanged."""
    _export_frames(path, out, "parquet")


def _export_frames(path: Path, out: Path, format: Literal["csv", "parquet"]) -> None:
    from ...analysis import export

    with warnings.catch_warnings(record=True) as caught:
        files = export(path, out, format)
    for warning in dict.fromkeys(str(each.message) for each in caught):
        terminal.say(f"warning: {warning}")
    terminal.show(f"wrote {len(files)} files to {out}")


@app.command()
def harbor(
    scenario: options.ScenarioName,
    out: Out,
    settings: options.Settings = None,
    prompt: options.Prompts = None,
    days: options.Days = None,
    seed: options.Seed = 1,
) -> None:
    """A Harbor task, with the market as an MCP sidecar, a verifier, and a solution that plays `reference`."""
    from ..outside.harbor.task import export

    pairs = [*(settings or ()), *([] if days is None else [f"days={days}"])]
    export(scenario, out, pairs, options.prompts(prompt), seed)
    terminal.show(f"wrote a Harbor task to {out}")


@app.command()
def chat(
    path: options.RunFolders,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.jsonl", help="It is replaced if it exists.")],
    firm: options.Firm = None,
    min_score: Annotated[
        float | None,
        typer.Option("--min-score", metavar="SCORE", help="Leave out runs where it scored less, or nothing."),
    ] = None,
) -> None:
    """Chat transcripts for fine-tuning, one a line. Runs are replayed offline."""
    from ..api.chat_export import export_chat

    count = export_chat(path, out, firm, min_score)
    terminal.show(f"wrote {count} transcript{'' if count == 1 else 's'} to {out}")
