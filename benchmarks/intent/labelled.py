"""Model-written, model-labelled messages, one JSON object a line. `README.md` beside this file has the format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
LONG = 500
"""A message of more characters than this is a long one."""


@dataclass(frozen=True)
class Example:
    source: str
    voice: str
    relation: str
    subject: str
    text: str
    intent: str
    stance: str
    evidence: Sequence[str] = ()

    def written(self, before: str = "", after: str = "") -> str:
        """What the reader gets in a run, where a reply's subject is left out as the other side's words."""
        subject = "" if self.subject.casefold().startswith("re:") else self.subject
        return f"{subject}\n{before} {self.text} {after}"


def examples_in(folder: str) -> list[Example]:
    return [
        Example(path.stem, **json.loads(line))
        for path in sorted((FOLDER / folder).glob("*.jsonl"))
        for line in path.read_text(encoding="utf-8").split("\n")
        if line.strip()
    ]
