"""HTML pages on a run, a sweep, a stress test or a tournament. `report` writes them, and `view` serves them."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ..records.folders import PLAN, find_runs
from ..records.validation import explaining_damage
from .folder_page import folder_page
from .page import PLOTLY, check_destination, plotly_source, write_file
from .run_page import run_page

__all__ = ["check_destination", "is_run", "write_report"]


def write_report(
    path: str | Path, out: str | Path, run_pages: bool = True, on_progress: Callable[[int, int], None] | None = None
) -> Path:
    """Report on a run, or on a folder of them. Gives the file's path.

    With `run_pages`, the runs of a folder get linked pages of their own: those of `study.html` go in `study-runs`.
    `on_progress` is told how many of how many are written.
    """
    check_destination(out)
    root, file = Path(path).expanduser(), Path(out).expanduser()
    with explaining_damage(path):
        if is_run(root):
            return write_file(file, run_page(find_runs(root)[0]).html())
        runs = find_runs(root, required=False) if run_pages else []
        names = {run.id: f"{file.stem}-runs/{run.id}.html" for run in runs}
        write_file(file, folder_page(root, lambda id: quote(names[id]) if id in names else None).html())
        if runs:
            write_file(file.parent / f"{file.stem}-runs" / PLOTLY, plotly_source())
        for done, run in enumerate(runs, start=1):
            back = "../" * run.id.count("/")
            page = run_page(run.reopened())
            write_file(file.parent / names[run.id], page.html(back + PLOTLY, up=f"{back}../{quote(file.name)}"))
            if on_progress:
                on_progress(done, len(runs))
    return file


def is_run(path: Path) -> bool:
    return (path.expanduser() / PLAN).is_file()
