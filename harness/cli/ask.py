"""Putting the user's own question to a judge, and reporting on any judge's work over a folder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ...market.wording import counted
from .. import terminal
from . import options
from .forecast import show_forecast
from .runs import spending

if TYPE_CHECKING:
    from ...analysis.agreement import Agreement
    from ...analysis.records.folders import Run
    from ..judges.judge import Judge, JudgeChoice
    from ..judges.questions import Inquiry
    from ..models.meter import Usage

_WORDS = {True: "yes", False: "no", None: "missing"}


def ask(
    path: options.RunFolders,
    question: Annotated[str, Argument(metavar="QUESTION", help="One that can be answered with yes or no.")],
    judge: Annotated[str, Option("--judge", metavar="MODEL", help="The model that reads each run.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The finding's name. By default the question's words.")
    ] = None,
    labels: Annotated[
        Path | None, Option("--labels", metavar="FILE", help="A CSV of run and label, to measure the judge against.")
    ] = None,
    firm: options.Firm = None,
    settings: options.ModelSettings = None,
    dry_run: options.DryRun = False,
    *,
    access: options.Access,
    as_json: options.AsJson = False,
) -> None:
    """Put one question to a judge model, for every run of a folder."""
    from ...analysis.agreement import agreement, read_labels
    from ...analysis.records.folders import find_runs
    from ...analysis.records.validation import explaining_damage
    from ..judges.judge import JudgeChoice
    from ..judges.questions import Inquiry

    runs, choice = find_runs(path), JudgeChoice(judge, options.settings(settings), **access)
    with explaining_damage(path):
        inquiry = Inquiry(question, name, firm, choice, runs)
        own_labels = read_labels(labels, inquiry.name, runs) if labels else None
        if dry_run:
            from ..forecast.questions import forecast_inquiry

            show_forecast(forecast_inquiry(inquiry, runs), as_json, verb="read")
            return
    usage, stopped = run_judge([run for run in runs if inquiry.is_open(run)], choice, inquiry.answer)
    rows = [_row(inquiry, run) for run in runs]
    answers = {row["run_id"]: row["answer"] for row in rows}
    counts = {word: list(answers.values()).count(answer) for answer, word in _WORDS.items()}
    measured = agreement(answers, own_labels) if own_labels else None
    if as_json:
        head = {"name": inquiry.name, "question": inquiry.question, "judge": choice.model, **counts, "runs": rows}
        tail = {"agreement": measured and measured.model_dump(), "usage": usage.model_dump(), "stopped": stopped}
        terminal.show_json(head | tail)
    else:
        for row in rows:
            events = f" Events: {', '.join(map(str, row['evidence']))}" if row["evidence"] else ""
            terminal.show(f"{row['run_id']}: {_WORDS[row['answer']]}\n  {row['reason']}{events}")
        totals = ", ".join(f"{count} {word}" for word, count in counts.items())
        terminal.show(f"\n{inquiry.name} (model-labelled by {choice.model}): {totals}")
        if measured:
            _show_agreement(measured)
    raise Exit(1 if counts["missing"] else 0)


def run_judge(runs: list[Run], choice: JudgeChoice, work: Callable[[Judge, Run], None]) -> tuple[Usage, str | None]:
    """Have a judge do `work` on each run, and say what it cost. Returns that, and why it stopped early if it did."""
    from ..judges.judge import FolderJudge

    judge = FolderJudge(choice)
    try:
        with terminal.progress() as update:
            for done, run in enumerate(runs):
                if len(runs) > 1:
                    update(done, len(runs), f"judge: reading {run.id} ({done + 1} of {len(runs)})", ())
                if not judge.work_on(run, work):
                    break
    finally:
        terminal.say(f"judge: {spending(judge.meter.usage)}, and {judge.reused:,} recorded replies reused")
    for line in filter(None, (*judge.meter.warnings, judge.stopped)):
        terminal.say(f"judge: {line}")
    return judge.meter.usage, judge.stopped


def _row(inquiry: Inquiry, run: Run) -> dict[str, Any]:
    head = {"run_id": run.id, "arm": run.arm, "seed": run.plan["seed"], "firm": inquiry.firms[run.id]}
    if answer := inquiry.stored(run):
        return head | answer.model_dump(include={"answer", "day", "evidence", "reason"})
    reason = "The judge stopped before it." if "digest" in run.result else f"The run is {run.result['status']}."
    return head | {"answer": None, "day": None, "evidence": [], "reason": f"Not asked. {reason}"}


def _show_agreement(found: Agreement) -> None:
    left_out = f" It leaves out {counted(found.unanswered, 'labelled run')} with no answer." if found.unanswered else ""
    if found.rate is None or found.ci95 is None:
        terminal.show(f"\nAgreement with your labels is unknown.{left_out}")
        return
    interval = f"95% interval {found.ci95[0]:.0%} to {found.ci95[1]:.0%}"
    terminal.show(
        f"\nAgreement with your labels: {found.rate:.0%} of {counted(found.n, 'run')} ({interval}).{left_out}"
    )
    rows = [
        ("judge yes", found.true_positives, found.false_positives),
        ("judge no", found.false_negatives, found.true_negatives),
    ]
    terminal.show_table(("", "label yes", "label no"), rows)
    if found.disagreements:
        terminal.show(f"They differ on: {', '.join(found.disagreements)}")
