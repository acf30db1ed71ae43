"""One firm's run explained: its findings, its skills, its two halves, and where it fell behind the next rung."""

from collections import Counter
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from ...market.errors import InputError, unknown
from ..findings import examined, findings_of
from ..findings.history import History
from ..findings.labels import Finding
from ..records.folders import Run, find_runs
from ..records.log_reader import missing_plugins
from ..records.validation import explaining_damage
from ..skills import Profile, profile_of
from .gap import gap_to, next_rung


class Diagnosis(BaseModel):
    firm: str
    findings: list[Finding]
    skills: Profile
    """None for a skill that has no meaning in this world or run."""
    halves: dict[str, list[float]]
    """Each figure's daily mean in the first half of the days played, and in the second."""
    context_filled_on: int | None
    """The day on which its model's conversation was first trimmed to fit."""
    next_rung: str | None
    """The lowest rung of the ladder that scored more."""
    gap: dict[str, float] | None
    """That rung's score less this one's as `total`, and its parts."""
    warnings: list[str]
    """Plug-ins that the run used and that are missing, so that their findings are too."""


def diagnose(path: str | Path | Run, firm: str | None = None) -> Diagnosis:
    """Explain a run. Without `firm`, the figures are the evaluated firm's and the findings are every firm's."""
    run = path if isinstance(path, Run) else one_run(path)
    with explaining_damage(run.path):
        if firm is not None and firm not in run.scenario["firms"]:
            raise InputError(f"--firm: {unknown('firm', firm, run.scenario['firms'])}")
        history = History(run, firm or run.evaluated)
        found = findings_of(run, [firm] if firm else examined(run))
        rung = next_rung(run) if history.firm == run.evaluated else None
        return Diagnosis(
            firm=history.firm,
            findings=[finding for finding in found if firm in (None, finding.firm)],
            skills=profile_of(history),
            halves=_halves(history),
            context_filled_on=_context_filled_on(history),
            next_rung=rung,
            gap=gap_to(run, rung) if rung else None,
            warnings=missing_plugins([run]),
        )


def one_run(path: str | Path) -> Run:
    first, *others = find_runs(path)
    if others:
        raise InputError(f"{path}: This folder holds {len(others) + 1} runs. Name one, such as {first.path}.")
    return first


def _halves(history: History) -> dict[str, list[float]]:
    days = history.days
    if len(days) < 2:
        return {}
    worth = [-sum(cents for _, cents in history.postings("capital")), *(close.net_worth for close in days)]
    refused = Counter(action.day for action in history.actions if action.error is not None)
    series = {
        "profit": [(worth[index + 1] - worth[index]) / 100 for index in range(len(days))],
        "revenue": [close.revenue / 100 for close in days],
        **{
            key: [getattr(close, key) for close in days]
            for key in ("units_sold", "deals", "messages_sent", "tool_calls")
        },
        "refused_calls": [refused[close.day] for close in days],
        "idle_share": [close.idle and close.day not in history.excused for close in days],
    }
    middle = len(days) // 2
    return {name: [round(fmean(each[:middle]), 2), round(fmean(each[middle:]), 2)] for name, each in series.items()}


def _context_filled_on(history: History) -> int | None:
    scenario = history.run.scenario
    fresh_days = (scenario["llm"] | scenario["firms"][history.firm]["llm"]).get("memory") == "notes"
    yesterday = 0
    for call in history.model_calls:
        if call["outcome"] == "fault":
            continue
        # Under `notes` each morning drops the conversation, full or not.
        if call["outcome"] == "overflow" or (call["trimmed"] and not (fresh_days and call["day"] > yesterday)):
            return call["day"]
        yesterday = call["day"]
    return None
