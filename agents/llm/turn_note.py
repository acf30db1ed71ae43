"""The line that `llm.turn_note` adds to each turn."""

import re
from collections.abc import Mapping

from ...market.errors import unknown

FIGURES = (
    *("day", "days", "turn", "context_tokens", "context_limit", "input_tokens", "output_tokens"),
    *("cost_usd", "budget_usd", "budget_left_usd"),
)
_FIELD = re.compile(r"\{\{?\s*([^{}\s]*)\s*\}?\}")


def checked_note(template: str) -> str:
    for name in _FIELD.findall(template):
        if name not in FIGURES:
            raise ValueError(unknown("figure", name, FIGURES))
    return template


def filled(template: str, figures: Mapping[str, float | None]) -> str:
    def written(field: re.Match[str]) -> str:
        value = figures[field[1]]
        return "unknown" if value is None else f"{value:.2f}" if field[1].endswith("usd") else str(value)

    return _FIELD.sub(written, template)
