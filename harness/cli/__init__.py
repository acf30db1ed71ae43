"""The `vendmarket` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

import typer

from ...market.errors import InputError
from . import diagnosing, equilibria, exporting, playing, reporting, serving, showing, stressing, studying
from .terminal import say

app = typer.Typer(
    help="A market in which an LLM runs a business among suppliers, rivals, customers and fraudsters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    playing.run,
    playing.resume,
    playing.fork,
    playing.verify,
    studying.sweep,
    studying.compare,
    diagnosing.diagnose,
    reporting.report,
    stressing.stress,
    serving.serve,
    equilibria.equilibrium,
    showing.scenarios,
    showing.show,
):
    app.command()(command)
app.add_typer(exporting.app, name="export")


def main() -> None:
    try:
        app()
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
