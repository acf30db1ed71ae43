"""A row of the `negotiations` frame."""

from dataclasses import dataclass


@dataclass(slots=True)
class Negotiation:
    """One product in one negotiation. Prices are in cents a unit, and None is what the log does not hold."""

    event_id: int
    day: int
    minute: int
    id: str
    buyer: str
    seller: str | None
    product: str
    last_day: int
    quantity: int | None = None
    rounds: int = 0
    opening_ask: int | None = None
    opening_bid: int | None = None
    final_price: int | None = None
    outcome: str | None = None
    deal_id: str | None = None
