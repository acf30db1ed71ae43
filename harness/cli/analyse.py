"""Commands that analyse stored runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ...market.errors import InputError
from ...market.wording import counted
from .. import terminal
from . import options
from .ask import run_judge

if TYPE_CHECKING:
    from ...analysis.records.folders import Run
    from ..judges.judge import Judge, JudgeChoice


def compare(
    folder: Annotated[Path, Argument(metavar="DIR", help="A sweep, or any folder of runs.")],
    metric: Annotated[
        str, Option("--metric", metavar="NAME", help="A figure of the firm or of a stress test, or a finding.")
    ] = "score",
    firm: options.Firm = None,
    control: Annotated[str | None, Option("--control", metavar="ARM", help="Compare each arm with this one.")] = None,
    ladder: Annotated[bool, Option("--ladder", help="Also play the shipped policies on each seed.")] = False,
    no_skills: Annotated[
        bool, Option("--no-skills", help="Leave out the skill profile, which reads every log.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare arms, paired by seed."""
    from ...analysis import comparison
    from ...analysis.records.folders import find_runs
    from .results import show_comparison

    if ladder:
        from ..ladder import store_baselines

        for warning in store_baselines(run.path for run in find_runs(folder)):
            terminal.say(f"warning: {warning}")
    if metric.strip().casefold() in ("price_index", "own_price_index"):
        from ..stress.controls import store_controls

        store_controls(run.path for run in find_runs(folder))
    result = comparison.compare(folder, metric, firm=firm, control=control, skills=not no_skills)
    if as_json:
        terminal.show_json(result)
    else:
        show_comparison(result)


def diagnose(
    folder: Annotated[Path, Argument(metavar="RUN", help="A run folder or, with --judge, a folder of them.")],
    firm: options.Firm = None,
    no_ladder: Annotated[bool, Option("--no-ladder", help="Do not play shipped policies on its seed.")] = False,
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="A model that labels the transcript.")] = None,
    settings: options.ModelSettings = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Name what went wrong in a run, when it began, and what it cost."""
    from ...analysis import diagnosis
    from ...analysis.records.folders import find_runs
    from ...analysis.records.validation import explaining_damage
    from ..judges.judge import JudgeChoice
    from .results import show_diagnosis

    if judge is None and (settings or access != options.access()):
        raise InputError("--set, --api-base, --api-key-env, --budget and --timeout are for a judge. Add --judge MODEL.")
    # A bad folder, firm, label or judge is refused before any time or money is spent.
    choice = None if judge is None else JudgeChoice(judge, options.settings(settings), **access)
    if choice and len(runs := find_runs(folder)) > 1:
        raise Exit(0 if _diagnose_folder(runs, firm, choice, as_json) else 1)
    run = diagnosis.one_run(folder)
    diagnosis.diagnose(run, firm)
    if not no_ladder:
        _play_ladder(run.path)
        vars(run).pop("baselines", None)
    judged = choice is None or _ask_judge([run], firm, choice)
    found = diagnosis.diagnose(run, firm)
    if as_json:
        terminal.show_json(found.model_dump())
    else:
        with explaining_damage(run.path):
            show_diagnosis(run, found)
    raise Exit(0 if judged else 1)


def _diagnose_folder(runs: list[Run], firm: str | None, choice: JudgeChoice, as_json: bool) -> bool:
    """Show each run's findings, with no ladder played. Returns whether the judge got through every run."""
    from ...analysis.diagnosis import diagnose

    for run in runs:
        diagnose(run.reopened(), firm)
    judged = _ask_judge([run for run in runs if "digest" in run.result], firm, choice)
    found = {run.id: diagnose(run.reopened(), firm) for run in runs}
    if as_json:
        terminal.show_json({"runs": [{"run_id": id, "judged": id in judged, **found[id].model_dump()} for id in found]})
    else:
        rows: list[tuple[str, ...]] = []
        for id, each in found.items():
            by_model = {label.finding: None for label in each.findings if label.source == "model"}
            others = {label.finding: None for label in each.findings if label.source != "model"}
            rows.append((id, "yes" if id in judged else "no", ", ".join(by_model) or "-", ", ".join(others) or "-"))
        terminal.show_table(("run", "judged", "model-labelled", "other findings"), rows)
    return len(judged) == len(runs)


def _ask_judge(runs: list[Run], firm: str | None, choice: JudgeChoice) -> list[str]:
    """The runs of which it read the whole transcript, and then got to the end of the mail between firms."""
    from ...analysis.findings import examined
    from ..judges.claims import list_statements
    from ..judges.faults import label_faults
    from ..judges.mail import label_mail

    finished: list[str] = []

    def label(judge: Judge, run: Run) -> None:
        who = f"judge, {run.id}" if len(runs) > 1 else "judge"
        firms = [firm] if firm else examined(run)
        parts = label_faults(judge, run, firms)
        if parts.dropped:
            terminal.say(f"{who}: dropped {counted(parts.dropped, 'label')} for an unknown kind, day or evidence.")
        if parts.unread:
            terminal.say(f"{who}: It gave no usable answer on {parts.unread} of {parts.read + parts.unread} parts.")
            return
        mail = label_mail(judge, run)
        terminal.say(f"{who}: It labelled {mail.read:,} of {mail.read + mail.unread:,} messages between firms.")
        letters = list_statements(judge, run, firms)
        if total := letters.read + letters.unread:
            dropped = f" {letters.dropped} that were not in the letters were dropped." if letters.dropped else ""
            terminal.say(f"{who}: It listed the statements in {letters.read:,} of {total:,} messages.{dropped}")
        finished.append(run.id)

    run_judge(runs, choice, label)
    return finished


def report(
    path: options.RunFolders,
    out: Annotated[Path, Option("--out", metavar="FILE.html", help="The page to write.")],
    no_ladder: Annotated[
        bool, Option("--no-ladder", help="Do not play the shipped policies on the run's seed first.")
    ] = False,
    no_run_pages: Annotated[
        bool, Option("--no-run-pages", help="For a folder, do not write a page for each run beside its own.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write an HTML page on a run, a sweep, a stress test or a tournament. It works offline."""
    from ...analysis.report import check_destination, is_run, write_report

    check_destination(out)
    if is_run(path) and not no_ladder:
        _play_ladder(path)
    with terminal.progress() as update:

        def on_progress(done: int, total: int) -> None:
            update(done, total, f"{done} of {total} runs' pages written", ())

        written = write_report(path, out, not no_run_pages, on_progress)
    if as_json:
        terminal.show_json({"report": str(written)})
    else:
        terminal.show(f"report: {written}")


def _play_ladder(folder: Path) -> None:
    """A failure is only a warning, since a run whose scenario this version cannot play can still be read."""
    from ..ladder import store_baselines

    try:
        for warning in store_baselines([folder]):
            terminal.say(f"warning: {warning}")
    except InputError as error:
        terminal.say(f"warning: The ladder could not be played: {error}")
