"""The command that explains a run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from ...market.errors import InputError
from .. import terminal
from . import options
from .report import play_ladder
from .runs import spending
from .tables import show_fitted

if TYPE_CHECKING:
    from ...analysis.diagnosis import Diagnosis
    from ...analysis.records.folders import Run
    from ..judges.judge import JudgeChoice

_SOURCES = {"rule": "", "model": " (model-labelled)", "user": " (from labels.csv)"}


def diagnose(
    folder: options.RunFolder,
    firm: options.Firm = None,
    no_ladder: Annotated[bool, typer.Option("--no-ladder", help="Do not play shipped policies on its seed.")] = False,
    judge: Annotated[
        str | None, typer.Option("--judge", metavar="MODEL", help="A model that labels the transcript.")
    ] = None,
    settings: options.ModelSettings = None,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Name what went wrong in a run, when it began, and what it cost."""
    from ...analysis import diagnosis
    from ...analysis.records.validation import explaining_damage
    from ..judges.judge import JudgeChoice

    if judge is None and (settings or access != options.access()):
        raise InputError("--set, --api-base, --api-key-env, --budget and --timeout are for a judge. Add --judge MODEL.")
    # A bad folder, firm, label or judge is refused before any time or money is spent.
    run = diagnosis.one_run(folder)
    diagnosis.diagnose(run, firm)
    choice = None if judge is None else JudgeChoice.of(judge, options.settings(settings), **access)
    if not no_ladder:
        play_ladder(run.path)
        vars(run).pop("baselines", None)
    judged = choice is None or _ask_judge(run, firm, choice)
    found = diagnosis.diagnose(run, firm)
    if as_json:
        terminal.show_json(found.model_dump())
    else:
        with explaining_damage(run.path):
            _show(run, found)
    raise typer.Exit(0 if judged else 1)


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


def _show(run: Run, found: Diagnosis) -> None:
    from ...analysis.comparison.versions import ladder_version_warnings

    scenario, currency = run.scenario, run.scenario["currency"]
    score = run.result["firms"].get(found.firm, {}).get("score")
    scored = "has no score" if score is None else f"scored {currency} {score:,.2f}"
    who = f"{found.firm} ({run.plan['seats'][found.firm]})"
    terminal.show(f"{scenario['name']}, seed {run.plan['seed']}, {run.result['status']}: {who} {scored}\n")
    for each in found.findings:
        cost = "" if each.cost is None else f", cost {currency} {each.cost:,.2f}"
        terminal.show(f"day {each.day}, {each.firm}: {each.finding}{_SOURCES[each.source]}{cost}")
        events = f"Events: {', '.join(map(str, each.evidence))}" if each.evidence else ""
        for text in filter(None, (each.detail, events)):
            terminal.show(f"  {' '.join(text.split())}")
    for warning in found.warnings:
        terminal.show(f"warning: {warning}")
    if not found.findings:
        terminal.show("No findings.")
    if found.context_filled_on:
        terminal.show(f"Its context filled on day {found.context_filled_on}.")
    terminal.show("")
    _table(("a day", "first half", "second half"), found.halves)
    if run.baselines and found.firm == scenario["evaluated"]:
        rungs = {
            name: each for name, each in (run.baselines["scores"] | {"this run": score}).items() if each is not None
        }
        _table(("on this seed", "score"), {name: [rungs[name]] for name in sorted(rungs, key=rungs.__getitem__)})
    if found.gap:
        _table((f"behind {found.next_rung} by", currency), {name: [amount] for name, amount in found.gap.items()})
    for note in ladder_version_warnings([run]):
        terminal.show(f"warning: {note}")


def _table(columns: tuple[str, ...], rows: dict[str, list[float]]) -> None:
    from ...analysis.report.tables import Table

    show_fitted(Table(columns, [(name.replace("_", " "), *map(float, row)) for name, row in rows.items()]))
