"""One HTML page on a run, a sweep or a tournament."""

from pathlib import Path

from ..comparison.games import is_tournament
from ..records.folders import find_runs, read_manifest
from ..records.validation import explaining_damage
from ..tournament.summary import Summary
from .page import check_destination, write_page
from .run_page import run_page
from .sweep_page import sweep_page
from .tournament_page import tournament_page

__all__ = ["check_destination", "is_run", "write_report"]


def write_report(path: str | Path, out: str | Path) -> Path:
    """Report on a run folder or a tournament, or compare the runs below `path`. Gives the file's path."""
    check_destination(out)
    root = Path(path).expanduser()
    if is_tournament(read_manifest(root)):
        return write_page(out, "tournament.jinja", **tournament_page(Summary.of(root)))
    runs = find_runs(path)
    with explaining_damage(path):
        template, values = ("run.jinja", run_page(runs[0])) if is_run(root) else ("sweep.jinja", sweep_page(root, runs))
        return write_page(out, template, **values)


def is_run(path: Path) -> bool:
    return (path.expanduser() / "run.json").is_file()
