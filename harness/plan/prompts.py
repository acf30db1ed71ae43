"""The texts that `--prompt` adds to a seat's briefing."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from ...scenarios import Scenario
from ...scenarios.briefing import read_prompt
from .scenario import ByFirm, by_firm


class Prompt(BaseModel):
    name: str
    text: str


def read_prompts(scenario: Scenario, prompt: ByFirm[str | Path | Sequence[str | Path]]) -> dict[str, list[Prompt]]:
    prompts: dict[str, list[Prompt]] = {}
    for firm, given in by_firm(scenario, prompt, "--prompt").items():
        names = map(str, [given] if isinstance(given, str | Path) else given)
        prompts[firm] = [Prompt(name=Path(name).name, text=read_prompt(name)) for name in names]
    return prompts
