"""The tool that proposes a change to a deal, an invoice or a standing order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ..accounting.money import to_cents
from ..config.schema import Price, SomeDays
from ..errors import InvalidArguments, NotFound, short_repr
from ..events import ClaimKind, LineItem
from ..trade import claims, standing_orders
from ..trade.records import Claim, Deal, Invoice, StandingOrder, total_of
from .arguments import MAX_LINES, Id, Quantity, Text, find_product
from .base import Arguments, Tool
from .mail import thread_with

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

_ABOUT: dict[ClaimKind, tuple[tuple[type, ...], str]] = {
    "shortfall": ((Deal,), "deal"),
    "return": ((Deal,), "deal"),
    "cancel": ((Deal, StandingOrder), "deal or standing order"),
    "break": ((StandingOrder,), "standing order"),
    "extension": ((Invoice,), "invoice"),
}
_TAKEN_BY = {"lines": ("return",), "amount": ("shortfall", "return"), "days": ("extension",)}


class ReturnLine(Arguments):
    product: Id
    quantity: Quantity


class MakeClaim(Tool):
    """Propose a refund for goods that never came, a return, a cancellation or more time to pay. It binds if they
    accept. `break` needs no consent: it ends a standing order now, at its penalty."""

    minutes = 10
    acts = True
    kind: ClaimKind
    about: Id
    """A deal, standing order or invoice id."""
    lines: Annotated[list[ReturnLine], Field(min_length=1, max_length=MAX_LINES)] | None = None
    """Goods to return, from storage."""
    amount: Price | None = None
    """The refund. Default: in full."""
    days: SomeDays | None = None
    """To extend by."""
    message: Text = ""
    reply_to: Id | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        about, deal = self._subject(market, firm)
        for name, kinds in _TAKEN_BY.items():
            given = getattr(self, name) is not None
            if given and self.kind not in kinds:
                raise InvalidArguments(f"A claim of kind {self.kind} takes no `{name}`. Leave it out.")
            if not given and (self.kind,) == kinds:
                raise InvalidArguments(f"A claim of kind {self.kind} needs `{name}`.")
        if self.kind == "break" and isinstance(about, StandingOrder):
            return {"broken": about.id, "penalty": standing_orders.break_off(market, about, firm) / 100}
        lines = self._goods(market, deal)
        in_full = deal.overcharged if self.kind == "shortfall" else total_of(lines)
        cents = to_cents(self.amount) if self.amount else in_full
        claim = Claim(self.kind, about, deal, firm, lines, cents, self.days or 0)
        claims.make(market, claim, self.message, thread_with(market, firm, claim.recipient.address, self.reply_to))
        return {"claim_id": claim.id, "proposed": claims.wording(market, claim), "expires_day": claim.expires_day}

    def _subject(self, market: Market, firm: Firm) -> tuple[Deal | Invoice | StandingOrder, Deal]:
        """What it is about, and the deal behind that."""
        trade, id, (types, name) = market.trade, self.about.strip().upper(), _ABOUT[self.kind]
        about = trade.deals.get(id) or trade.invoices.get(id) or trade.standing_orders.get(id)
        if about and isinstance(about, types):
            deal = about.deal if isinstance(about, Invoice) else about if isinstance(about, Deal) else about.first
            if firm in (deal.terms.buyer, deal.terms.seller):
                return about, deal
        tool = "list_invoices" if self.kind == "extension" else "list_deals"
        raise NotFound(f"You have no {name} {short_repr(self.about)}. Use {tool} to find its id.")

    def _goods(self, market: Market, deal: Deal) -> list[LineItem]:
        prices = {line.product: line.price for line in deal.terms.lines}
        units: dict[str, int] = {}
        for line in self.lines or ():
            if (product := find_product(market, line.product)) not in prices:
                raise NotFound(f"Deal {deal.id} has no {product}. It has {', '.join(prices)}.")
            units[product] = units.get(product, 0) + line.quantity
        return [LineItem(product, quantity, prices[product]) for product, quantity in units.items()]
