"""Findings that come from files in the run folder: a judge model's, and the user's own."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ...market.errors import InputError, brief, unknown
from ...market.schema import validated
from ..folders import Run, opened, read_lines

MODEL_LABELS, USER_LABELS = "model_labels.jsonl", "labels.csv"
_COLUMNS = ("day", "finding", "firm", "evidence", "detail")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,12})(?:[.,]0+)?")


class Finding(BaseModel):
    day: int
    """When it began."""
    firm: str
    finding: str
    source: Literal["rule", "model", "user"]
    evidence: list[int]
    """Event ids."""
    detail: str


def model_labels(run: Run) -> list[Finding]:
    path = run.path / MODEL_LABELS
    lines = read_lines(path, needs="finding") if path.exists() else ()
    return [validated(Finding, line | {"source": "model"}, str(path)) for line in lines]


def user_labels(run: Run) -> list[Finding]:
    path = run.path / USER_LABELS
    if not path.exists():
        return []
    rows = _rows(path)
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
    firms = {firm.casefold(): firm for firm in run.scenario["firms"]}
    firm = firms.get((cells["firm"] or run.scenario["evaluated"]).casefold())
    if firm is None:
        raise InputError(f"{where}: firm: {unknown('firm', cells['firm'], firms.values())}")
    day = _whole_number(cells["day"], f"{where}: day")
    if not 1 <= day <= run.scenario["days"]:
        raise InputError(f"{where}: day: The run has days 1 to {run.scenario['days']}, and no day {day}.")
    name = "_".join(cells["finding"].casefold().replace("-", " ").split())
    if not name:
        raise InputError(f"{where}: finding: It is empty. Give the finding a name.")
    evidence = [_whole_number(id, f"{where}: evidence") for id in re.findall(r"[^\s,;\[\]]+", cells["evidence"])]
    return Finding(day=day, firm=firm, finding=name, source="user", evidence=evidence, detail=cells["detail"])


def _whole_number(text: str, where: str) -> int:
    if not (match := _WHOLE_NUMBER.fullmatch(text)):
        raise InputError(f"{where}: {brief(text)} is not a whole number.")
    return int(match[1])


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The rows that hold anything, each with its place in the file."""
    text = _text_of(path)
    header = text.lstrip().partition("\n")[0]
    delimiter = max(",;\t", key=header.count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            # Excel names the separator on a first line of its own.
            if any(cells) and not (line == 1 and cells[0].casefold() == "sep="):
                yield f"{path}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: This is not valid CSV: {error}. Check its quotes.") from None


def _text_of(path: Path) -> str:
    with opened(path) as file:
        data = file.read()
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?", "\n", text)
