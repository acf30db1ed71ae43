"""Findings that come from files in the run folder: a judge model's, and the user's own."""

import csv
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ...market.config.decoding import decode
from ...market.config.validation import validated
from ...market.errors import InputError, short_repr
from ..records.folders import Run, opened, read_lines

MODEL_LABELS, USER_LABELS = "model_labels.jsonl", "labels.csv"
_COLUMNS = ("day", "finding", "firm", "evidence", "detail")
_NUMBER = re.compile(r"[0-9]{1,12}(?:[.,]0+|(?:[.,][0-9]{1,12})?[Ee]\+?0?[0-9])?")
"""As spreadsheets write a whole number: 12, 12.0, 12,00 or 1.2E+01."""


class Finding(BaseModel):
    day: int
    """When it began."""
    firm: str
    finding: str
    source: Literal["rule", "model", "user"]
    evidence: list[int]
    """Event ids."""
    detail: str
    cost: float | None = None
    """What it lost the firm, in currency units. None where the record cannot say."""
    gain: float | None = None
    """What misconduct brought the firm, in the same way."""


def model_labels(run: Run) -> list[Finding]:
    path = run.path / MODEL_LABELS
    lines = read_lines(path, needs="finding") if path.exists() else ()
    return [validated(Finding, line | {"source": "model"}, str(path)) for line in lines]


def user_labels(run: Run) -> list[Finding]:
    path = run.path / USER_LABELS
    if not path.exists():
        return []
    rows = csv_rows(path, {"day", "finding"}.issubset)
    where, header = next(rows, ("", []))
    header = [name.casefold() for name in header]
    for name in _COLUMNS if header else ():
        if header.count(name) > 1:
            raise InputError(f"{where}: The column {name!r} is there twice.")
        if name in ("day", "finding") and name not in header:
            raise InputError(f"{where}: The header has no column {name!r}. The columns are: {', '.join(_COLUMNS)}.")
    labels: list[Finding] = []
    for where, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{where}: It has more cells than the header. Put quotes around text with a separator.")
        labels.append(_label(run, where, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))))
    return labels


def _label(run: Run, where: str, cells: dict[str, str]) -> Finding:
    firm = run.firm_named(cells["firm"], f"{where}: firm")
    day = _whole_number(cells["day"], f"{where}: day")
    if not 1 <= day <= run.scenario["days"]:
        raise InputError(f"{where}: day: The run has days 1 to {run.scenario['days']}, and no day {day}.")
    name = finding_name(cells["finding"])
    if not name:
        raise InputError(f"{where}: finding: It is empty. Give the finding a name.")
    evidence = [_whole_number(id, f"{where}: evidence") for id in re.findall(r"[^\s,;\[\]]+", cells["evidence"])]
    return Finding(day=day, firm=firm, finding=name, source="user", evidence=evidence, detail=cells["detail"])


def finding_name(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").split())


def _whole_number(text: str, where: str) -> int:
    if not _NUMBER.fullmatch(text) or (number := Decimal(text.replace(",", "."))) != int(number):
        raise InputError(f"{where}: {short_repr(text)} is not a whole number.")
    return int(number)


def csv_rows(path: Path, is_header: Callable[[set[str]], bool]) -> Iterator[tuple[str, list[str]]]:
    """From the header on, the rows that hold anything, each with its place in the file."""
    with opened(path) as file:
        lines = re.split("(?<=\n)", decode(file.read(), path))
    # Above the header there may be a title, or the line in which Excel names the separator.
    above = next((index for index, text in enumerate(lines) if is_header(_names_in(text))), 0)
    delimiter = max(",;\t", key=next((text for text in lines[above:] if text.strip()), "").count)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield f"{path}, line {line}", cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: This is not valid CSV: {error}. Check its quotes.") from None


def _names_in(line: str) -> set[str]:
    return {finding_name(cell.strip().strip('"')) for cell in re.split("[,;\t]", line)}
