"""Commands that write runs and scenarios in other tools' formats."""

from pathlib import Path
from typing import Annotated

import typer

from . import terminal

app = typer.Typer(help="Write runs or a scenario in another tool's format.", no_args_is_help=True)

Runs = Annotated[Path, typer.Argument(metavar="PATH", help="A run folder, or a folder of them.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR")]


@app.command()
def csv(path: Runs, out: Out) -> None:
    """Every frame as a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe."""
    from ...analysis.export import export

    terminal.show(f"wrote {len(export(path, out, 'csv'))} files to {out}")


@app.command()
def parquet(path: Runs, out: Out) -> None:
    """Every frame as a Parquet file, with its types and its text unchanged."""
    from ...analysis.export import export

    terminal.show(f"wrote {len(export(path, out, 'parquet'))} files to {out}")
