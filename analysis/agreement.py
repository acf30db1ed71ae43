"""How far a judge's answers agree with the user's own labels."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from ..market.errors import InputError, short_repr, unknown
from .findings.labels import csv_rows, finding_name
from .records.folders import Run
from .statistics import Interval, wilson_interval

_RUN_COLUMNS = ("run", "run_id")
_WORDS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}


class Agreement(BaseModel):
    n: int
    """Runs that have both a label and an answer."""
    unanswered: int
    """Labelled runs without an answer, which are in no other figure."""
    rate: float | None
    ci95: Interval | None
    true_positives: int
    false_positives: int
    """The judge said yes, and the label is no."""
    false_negatives: int
    true_negatives: int
    disagreements: list[str]


def agreement(answers: Mapping[str, bool | None], labels: Mapping[str, bool]) -> Agreement:
    pairs = {id: (answers[id], label) for id, label in labels.items() if answers.get(id) is not None}
    counts, differing = Counter(pairs.values()), [id for id, (answer, label) in pairs.items() if answer != label]
    rate = (len(pairs) - len(differing)) / len(pairs) if pairs else None
    return Agreement(
        n=len(pairs),
        unanswered=len(labels) - len(pairs),
        rate=rate,
        ci95=None if rate is None else wilson_interval(rate, len(pairs)),
        true_positives=counts[True, True],
        false_positives=counts[True, False],
        false_negatives=counts[False, True],
        true_negatives=counts[False, False],
        disagreements=differing,
    )


def read_labels(path: Path, name: str, runs: list[Run]) -> dict[str, bool]:
    """Yes or no by run id, from a column named after the question, or else `label` or `answer`."""
    wanted = _RUN_COLUMNS, (name, "label", "answer")
    rows = csv_rows(path.expanduser().resolve(), lambda names: all(names & {*choices} for choices in wanted))
    where, header = next(rows, (str(path), []))
    run_at, label_at = (_column([*map(finding_name, header)], choices, where) for choices in wanted)
    labels: dict[str, bool] = {}
    for where, cells in rows:
        cells += [""] * len(header)
        if not (word := cells[label_at]):
            continue
        label = _WORDS.get(word.casefold().replace(",", ".").removesuffix(".00").removesuffix(".0"))
        if label is None:
            raise InputError(f"{where}: {short_repr(word)} is not yes or no. Leave the cell empty to skip a run.")
        if labels.setdefault(id := _run_named(cells[run_at], runs, where), label) != label:
            raise InputError(f"{where}: {id} is labelled both yes and no.")
    if not labels:
        raise InputError(f"{path}: It labels no run.")
    return labels


def _column(header: list[str], choices: tuple[str, ...], where: str) -> int:
    if not (name := next((name for name in choices if name in header), None)):
        raise InputError(f"{where}: The header has no column {' or '.join(map(repr, choices))}.")
    if header.count(name) > 1:
        raise InputError(f"{where}: The column {name!r} is there twice.")
    return header.index(name)


def _run_named(text: str, runs: list[Run], where: str) -> str:
    """By its id, in any letter case, or by its folder's path."""
    name = text.replace("\\", "/").rstrip("/")
    found = (
        [run.id for run in runs if run.id == name]
        or [run.id for run in runs if run.id.casefold() == name.casefold()]
        or [run.id for run in runs if name and run.path.absolute() == Path(name).absolute()]
    )
    if len(found) != 1:
        raise InputError(f"{where}: {unknown('run', name, [run.id for run in runs])}")
    return found[0]
