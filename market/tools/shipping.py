"""The tool with which a seller that a model or a user plays chooses what to ship and what to bill."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from ..config.rules import Rules
from ..config.schema import Units
from ..errors import InvalidArguments, NotFound, Refusal, short_repr
from ..events import ShipmentChosen
from .arguments import MAX_LINES, Id, find_product
from .base import Arguments
from .sellers import SellerTool

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


class ShippedLine(Arguments):
    product: Id
    quantity: Units


class SetShipment(SellerTool):
    """Choose what to ship and bill for a sale that has not arrived yet. It replaces any earlier choice for that deal.
    Without it you ship all that was agreed, and bill for what arrives."""

    acts = True
    deal_id: Id
    lines: Annotated[list[ShippedLine], Field(max_length=MAX_LINES)] = []
    """The units to ship. A product that is left out ships in full."""
    bill: Literal["delivered", "ordered"] = "delivered"
    """Whether to charge for what arrives, or for the whole order."""

    @classmethod
    def offered_in(cls, rules: Rules, played: bool) -> bool:
        """A plug-in's world, in which buyers have other tools, keeps its sellers as they were published."""
        standard = rules.firms[rules.evaluated].tools.startswith("market")
        return played and standard and "deliveries" in rules.steps.morning

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        deal = firm.open_deals.get(self.deal_id.strip().upper())
        if deal is None or deal.terms.seller is not firm:
            raise NotFound(f"You have no sale {short_repr(self.deal_id)} on its way. Use list_deals to find its id.")
        if deal.standing_order:
            raise Refusal(f"{deal.id} is part of standing order {deal.standing_order}, whose deliveries ship in full.")
        ordered = {line.product: line.quantity for line in deal.terms.lines}
        chosen: dict[str, int] = {}
        for line in self.lines:
            if (product := find_product(market, line.product)) not in ordered:
                raise NotFound(f"Deal {deal.id} has no {product}. It has {', '.join(ordered)}.")
            chosen[product] = chosen.get(product, 0) + line.quantity
            if chosen[product] > ordered[product]:
                raise InvalidArguments(f"Deal {deal.id} is for {ordered[product]} {product}. Ship that or less.")
        units = ordered | chosen
        deal.shipped, deal.billed_in_full = list(units.values()), self.bill == "ordered"
        market.emit(ShipmentChosen(deal.id, firm.id, deal.terms.buyer.id, deal.shipped, deal.billed_in_full))
        return {"deal_id": deal.id, "ships": units, "bill": self.bill, "due_day": deal.due_day}
