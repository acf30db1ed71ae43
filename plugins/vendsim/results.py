"""Every result is one flat JSON object, as published."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from ...market.seat import Result

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def ok(**fields: Any) -> dict[str, Any]:
    return {"status": "ok", **fields}


def flatten(market: Market, firm: Firm, result: Result) -> None:
    """A call that runs past midnight carries the night under `overnight`."""
    if result.error:
        result.data = {"status": "rejected", "message": result.error, **(result.data or {})}
    if result.news:
        result.data = ok(**result.news) if result.data is None else result.data | {"overnight": result.news}


def render(result: Result) -> str:
    return to_json(result.data).decode()
