"""A judge's stored answers to the user's own questions. A yes is a finding."""

from collections.abc import Mapping

from pydantic import BaseModel

from ...market.config.validation import validated
from ...market.errors import InputError, short_repr
from ..records.folders import Run, read_lines
from .labels import Finding

ANSWERS = "answers.jsonl"


class Answer(BaseModel):
    name: str
    question: str
    firm: str
    model: str
    digest: str
    """Of the log that the judge read."""
    answer: bool | None
    """None if the judge could not tell, or gave no usable reply."""
    day: int | None
    """Of the earliest evidence."""
    evidence: list[int]
    reason: str


def stored_answers(run: Run) -> list[Answer]:
    path = run.path / ANSWERS
    return [validated(Answer, line, str(path)) for line in read_lines(path, needs="name")] if path.exists() else []


def current_answers(run: Run) -> list[Answer]:
    """An answer lapses when its run is played further."""
    return [each for each in stored_answers(run) if each.digest == run.result.get("digest")]


def answer_findings(run: Run) -> list[Finding]:
    return [
        Finding(
            day=each.day or 1,
            firm=each.firm,
            finding=each.name,
            source="model",
            evidence=each.evidence,
            detail=f"{each.reason} ({each.model})",
        )
        for each in current_answers(run)
        if each.answer
    ]


def question_names(runs: list[Run]) -> list[str]:
    return sorted({each.name for run in runs for each in stored_answers(run)})


def answers_to(name: str, runs: list[Run], firms: Mapping[str, str]) -> dict[str, bool | None]:
    """By run id, for the runs that were asked. They must all have had the same question and judge."""
    found = {
        run.id: each for run in runs for each in current_answers(run) if (each.name, each.firm) == (name, firms[run.id])
    }
    askings = {(each.question, each.model): id for id, each in found.items()}
    if len(askings) > 1:
        both = ", and ".join(
            f"{id} has {model}'s answer to {short_repr(question)}" for (question, model), id in [*askings.items()][:2]
        )
        raise InputError(
            f"--metric: Under the name {name}, {both}. Put one question to one judge for the whole folder."
        )
    return {id: each.answer for id, each in found.items()}
