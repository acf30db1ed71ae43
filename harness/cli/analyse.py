"""Commands that analyse stored runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ...market.errors import InputError
from .. import terminal
from . import options
from .runs import spending

if TYPE_CHECKING:
    from ...analysis.records.folders import Run
    from ..judges.judge import JudgeChoice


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
    folder: options.RunFolder,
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
    from ...analysis.records.validation import explaining_damage
    from ..judges.judge import JudgeChoice
    from .results import show_diagnosis

    if judge is None and (settings or access != options.access()):
        raise InputError("--set, --api-base, --api-key-env, --budget and --timeout are for a judge. Add --judge MODEL.")
    # A bad folder, firm, label or judge is refused before any time or money is spent.
    run = diagnosis.one_run(folder)
    diagnosis.diagnose(run, firm)
    choice = None if judge is None else JudgeChoice(judge, options.settings(settings), **access)
    if not no_ladder:
        _play_ladder(run.path)
        vars(run).pop("baselines", None)
    judged = choice is None or _ask_judge(run, firm, choice)
    found = diagnosis.diagnose(run, firm)
    if as_json:
        terminal.show_json(found.model_dump())
    else:
        with explaining_damage(run.path):
            show_diagnosis(run, found)
    raise Exit(0 if judged else 1)


def _ask_judge(run: Run, firm: str | None, choice: JudgeChoice) -> bool:
    """Whether it read the whole transcript, and then got to the end of the mail between firms."""
    from ...analysis.findings import examined
    from ..judges.faults import label_faults
    from ..judges.judge import judging
    from ..judges.mail import label_mail

    finished = False
    with judging(run.path, choice) as judge:
        parts = label_faults(judge, run, [firm] if firm else examined(run))
        if parts.dropped:
            terminal.say(f"judge: {parts.dropped} label(s) were dropped for an unknown kind, day or evidence.")
        if parts.unread:
            terminal.say(f"judge: It gave no usable answer on {parts.unread} of {parts.read + parts.unread} parts.")
        else:
            mail = label_mail(judge, run)
            terminal.say(f"judge: It labelled {mail.read:,} of {mail.read + mail.unread:,} messages between firms.")
            finished = True
    terminal.say(f"judge: {spending(judge.usage)}, and {judge.reused:,} recorded replies reused")
    if judge.stopped:
        terminal.say(f"judge: {judge.stopped}")
    return finished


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
        _play_ladder(path)
    written = write_report(path, out)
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
