"""What a command found that its runs alone do not show. It is kept beside them, for as long as they stay the same."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from ..collusion import summary as collusion
from ..intent import MODEL_INTENTS
from ..manipulation.search import Search
from ..manipulation.summary import Rates
from ..records.atomic_write import replacing
from ..records.folders import CALLS, EVENTS, RESULT, find_runs, fingerprint, opened, read_manifest

SUMMARY = "summary.json"


class Stored(BaseModel):
    state: str = ""
    """A fingerprint of the runs as they then were."""
    reasons: dict[str, str] = {}
    """By run id, why it stopped or never started."""
    search: Search | None = None
    search_warnings: list[str] = []
    collusion_test: collusion.Summary | None = None
    fraud: dict[str, Rates] = {}
    """For an integrity test, the manipulation tests beside it, by the name of their folders."""

    def write(self, folder: Path) -> list[str]:
        """Gives a warning if it cannot, since the result that it belongs to must still be shown."""
        try:
            with replacing(folder / SUMMARY) as file:
                file.write(self.model_copy(update={"state": _state_of(folder)}).model_dump_json().encode())
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            return [f"{folder / SUMMARY} could not be written, so the page lacks some figures: {cause}."]
        return []

    @classmethod
    def current(cls, folder: Path) -> Self:
        """Empty if the runs have changed since. So is a damaged file, since the command can make it again."""
        if not (folder / SUMMARY).is_file():
            return cls()
        with opened(folder / SUMMARY) as file:
            try:
                stored = cls.model_validate_json(file.read())
            except ValidationError:
                return cls()
        return stored if stored.state == _state_of(folder) else cls()

    @property
    def warnings(self) -> list[str]:
        return [*(f"{id}: {reason}" for id, reason in self.reasons.items()), *self.search_warnings]


def _state_of(folder: Path) -> str:
    """It reads no log, and covers forks and a judge's labels too."""
    sizes = [
        (file.relative_to(folder).as_posix(), file.lstat().st_size)
        for parent, _, names in os.walk(folder)
        for file in (Path(parent, name) for name in names if name in (EVENTS, CALLS, RESULT, MODEL_INTENTS))
    ]
    digests = [(run.id, run.result.get("digest")) for run in find_runs(folder, required=False)]
    return fingerprint([(read_manifest(folder) or {}).get("runs"), digests, sorted(sizes)])
