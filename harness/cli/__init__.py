"""The `vendmarket` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import Annotated

import typer

from ...market.errors import InputError
from ..episode.tuning import tune_own_process
from ..terminal import say, show
from ..version import VERSION
from . import analyse, ask, check, export, options, runs, scenarios, serve, sweeps, tournament

app = typer.Typer(
    help="A market in which an LLM runs a business among suppliers, rivals, customers and fraudsters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        show(f"vendmarket {VERSION}")
        raise typer.Exit


@app.callback()
def _general_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


for command in (
    check.check,
    runs.run,
    runs.resume,
    runs.fork,
    runs.verify,
    sweeps.sweep,
    analyse.compare,
    analyse.diagnose,
    ask.ask,
    serve.view,
    analyse.report,
    sweeps.stress,
    tournament.tournament,
    serve.serve,
    scenarios.equilibrium,
    scenarios.scenarios,
    scenarios.show,
):
    app.command()(options.with_option_groups(command))
app.add_typer(export.app, name="export")
_command_line = typer.main.get_command(app)


def main() -> None:
    tune_own_process()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    execute(sys.argv[1:])


def execute(arguments: list[str], program: Callable[[list[str]], object] = _command_line) -> None:
    """Carry out one command line, and exit."""
    try:
        program(arguments)
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except Exception as error:
        from ...market.registry import plugin_fault  # Here, to keep --help quick.

        if not (fault := plugin_fault(error)):
            raise
        say(f"error: {fault}")
        sys.exit(2)
