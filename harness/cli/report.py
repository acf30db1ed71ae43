"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...market.errors import InputError
from .. import terminal
from . import options


def report(
    path: options.RunFolders,
    out: Annotated[Path, Option("--out", metavar="FILE.html", help="The page to write.")],
    no_ladder: Annotated[
        bool, Option("--no-ladder", help="Do not play the shipped policies on the run's seed first.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write one HTML page on a run or a sweep. It works offline."""
    from ...analysis.report import check_destination, is_run, write_report

    check_destination(out)
    if is_run(path) and not no_ladder:
        play_ladder(path)
    written = write_report(path, out)
    if as_json:
        terminal.show_json({"report": str(written)})
    else:
        terminal.show(f"report: {written}")


def play_ladder(folder: Path) -> None:
    """A failure is only a warning, since a run whose scenario this version cannot play can still be read."""
    from ..ladder import store_baselines

    try:
        for warning in store_baselines([folder]):
            terminal.say(f"warning: {warning}")
    except InputError as error:
        terminal.say(f"warning: The ladder could not be played: {error}")
