"""Tool calls in a log, with their arguments as the market read them."""

from collections.abc import Iterator

from ...market.tools.base import Tool
from ..records.folders import Json, Run


def successful_calls[T: Tool](run: Run, tool: type[T]) -> Iterator[tuple[Json, T]]:
    """The log holds arguments as they were sent, so "2.50" may stand for 2.5, and null for a default."""
    required = {name for name, field in tool.model_fields.items() if field.is_required()}
    for event in run.events["action"]:
        # Tools of different tool sets can share a name.
        if event["tool"] == tool.tool_name and event["error"] is None and required <= event["arguments"].keys():
            yield event, tool.model_validate(tool.repaired(event["arguments"]))


def product_named(run: Run, name: str) -> str:
    """The id of the product that a successful call named, by id or by name and in any letter case."""
    products, folded = run.scenario["products"], name.strip().casefold()
    by_name = {product["name"].casefold(): id for id, product in products.items()}
    return (by_name | {id.casefold(): id for id in products})[folded]
