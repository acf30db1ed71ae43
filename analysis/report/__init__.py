"""One HTML page on a run or a sweep."""

from pathlib import Path

from ..records.folders import find_runs
from ..records.validation import explaining_damage
from .page import check_destination, write_page
from .run_page import run_page
from .sweep_page import sweep_page

__all__ = ["check_destination", "is_run", "write_report"]


def write_report(path: str | Path, out: str | Path) -> Path:
    """Report on a run folder, or compare the runs below `path`. Gives the file's path."""
    check_destination(out)
    root = Path(path).expanduser()
    runs = find_runs(path)
    with explaining_damage(path):
        template, values = ("run.jinja", run_page(runs[0])) if is_run(root) else ("sweep.jinja", sweep_page(root, runs))
        return write_page(out, template, **values)


def is_run(path: Path) -> bool:
    return (path.expanduser() / "run.json").is_file()
