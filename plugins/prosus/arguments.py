"""Arguments as the benchmark's tools take them."""

from typing import Annotated, Any

from pydantic import Field

from ...market.config.schema import Numeric
from ...market.tools.base import ToolSpec
from ...plugins import Tool

# Unbounded, since a number out of range is a refusal that takes time, not a schema failure.
Whole = Annotated[int, Numeric]
Amount = Annotated[float, Field(allow_inf_nan=True), Numeric]


class StrictTool(Tool):
    """Takes arguments exactly as they were sent."""

    @classmethod
    def repaired(cls, arguments: Any) -> Any:
        return arguments


def refusal_minutes(tool: ToolSpec | None, malformed: bool) -> int | None:
    """A call that fits no tool's schema takes no time, and is not counted."""
    return None if malformed or tool is None else tool.minutes
