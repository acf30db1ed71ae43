"""Commands that write runs and scenarios in other tools' formats."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from .. import terminal
from . import chat, options

app = typer.Typer(help="Write runs or a scenario in another tool's format.", no_args_is_help=True)

Runs = Annotated[Path, typer.Argument(metavar="PATH", help="A run folder, or a folder of them.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR")]


@app.command()
def csv(path: Runs, out: Out) -> None:
    """Every frame as a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe."""
    _export_frames(path, out, "csv")


@app.command()
def parquet(path: Runs, out: Out) -> None:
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


app.command()(chat.chat)
