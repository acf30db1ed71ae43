"""A scenario as an OpenEnv server."""

from pathlib import Path
from typing import Any, Literal


def app_for(play: dict[str, Any], seed: int, reward: Literal["sparse", "dense"], out: Path | None, sealed: bool) -> Any:
    raise NotImplementedError
