"""One firm's figures in `result.json`, as the harness writes them and as they are validated when read."""

from pydantic import BaseModel


class FirmResult(BaseModel):
    policy: str
    score: float | None
    cash: float
    net_income: float
    net_worth: float
    revenue: float
    units_sold: int
    tool_calls: int
    refused_calls: int
    messages_sent: int
    deals: int
    idle_days: int
    """Days on which it chose to do no business."""
    forced_days: list[int]
    """Days that were ended for its model, which had refused or stopped calling tools."""
    refusals: int
    """Replies that its provider refused to give."""
    bankrupt_on: int | None
