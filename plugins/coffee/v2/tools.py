"""The five tools that v2 adds, and those that it changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import StringConstraints

from ....market.accounting.money import format_cents
from ....market.config.firms import FirmRules
from ....market.errors import NotEnoughCash, NotEnoughStock, NotFound, short_repr
from ....market.events import LineItem
from ....market.mail.mailbox import Message
from ....market.tools.arguments import Id, find_product
from ....market.trade import offers, returns
from ....market.trade.records import Deal
from ....plugins import Refusal, to_cents
from .. import office, roles, trading
from ..board import Board
from ..observation import batches, position, shelf, unseen
from ..office import MAX_ROWS, HalfHourTool
from ..plant import Upgrades, storage_of
from ..settings import CoffeeRules
from .observation import SOON_DAYS, forecast, lot_row

if TYPE_CHECKING:
    from ....plugins import Firm, Market

LIST_ROWS, MAIL_ROWS = 5, 8


class ViewDashboard(HalfHourTool):
    """Your cash, stock, listings, offers, shipments, invoices soon due, mail and batches, at a glance."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        board, soon = market.state(Board), market.clock.day + SOON_DAYS
        mail = {each.id: each for each in (*firm.mailbox.unread.values(), *unseen(market, firm))}
        bids = [board.bids[id].row for id in firm.offers if id in board.bids]
        listings = trading.ViewListings(only_others=False).run(market, firm)["listings"]
        lists = {
            "listings": [row for row in listings if row["seller"] == firm.id],
            "offers_in": [row for row in bids if row["seller"] == firm.id],
            "offers_out": [row for row in bids if row["buyer"] == firm.id],
            "shipments": [trading.deal_view(deal) for deal in firm.open_deals.values()],
            "payables_due": trading.invoice_rows(firm, [i for i in firm.payables.values() if i.due_day <= soon]),
            "receivables_due": trading.invoice_rows(firm, [i for i in firm.receivables.values() if i.due_day <= soon]),
            "mail": [office.header(each, firm) for each in reversed(mail.values())],
            "batches": batches(firm),
        }
        shown = {name: rows[: MAIL_ROWS if name == "mail" else LIST_ROWS] for name, rows in lists.items()}
        more = {name: len(rows) - len(shown[name]) for name, rows in lists.items() if rows != shown[name]}
        shop = {"shelf": shelf(firm)} if firm.outlets else {}
        return {**position(market, firm), "storage_kg": storage_of(market, firm), **shown, **shop, "more": more}


class ViewInventory(HalfHourTool):
    """Your lots, soonest to expire first, with their cost and dates."""

    item_id: Id | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        product = find_product(market, self.item_id) if self.item_id else None
        lots = [(item, lot) for item, pile in firm.piles() if product in (None, item) for lot in pile.lots]
        rows = [
            {**lot_row(market, item, lot), "unit_cost": round(lot.cost / lot.units) / 100, "deal_id": lot.deal or None}
            for item, lot in sorted(lots, key=lambda each: each[1].expires)[:MAX_ROWS]
        ]
        return {"lots": rows, "more": len(lots) - len(rows)}


class RejectOffer(HalfHourTool):
    """Decline a pending offer on one of your listings. The buyer is not woken."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        offer = trading.pending_bid(market, firm, self.offer_id, own=False)
        offers.close(market, offer, "rejected")
        return {"rejected": offer.id}


class CancelListing(HalfHourTool):
    """Close a listing of yours, and reject its pending offers. Nobody is woken."""

    acts = True
    listing_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        board = market.state(Board)
        listing = board.listings.get(self.listing_id.strip().upper())
        if listing is None or listing.seller is not firm:
            raise NotFound(f"You have no open listing {short_repr(self.listing_id)}. Use view_dashboard.")
        board.close(listing)
        return {"cancelled": listing.id}


class BuyRoasterUpgrade(HalfHourTool):
    """Buy a larger roaster and store, once. You pay now, and all of it is an expense."""

    acts = True

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return roles.Roast.offered_to(firm)

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        upgrade, ready = market.rules.settings(CoffeeRules).upgrade, market.state(Upgrades).ready_day
        if firm.id in ready:
            raise Refusal(f"You have bought the upgrade already. It works from day {ready[firm.id]}.")
        if (cents := to_cents(upgrade.price)) > firm.books.cash:
            raise NotEnoughCash(f"It costs {format_cents(cents)} and you have {format_cents(firm.books.cash)}.")
        firm.charge("depreciation", cents, "upgrade")
        ready[firm.id] = market.clock.day + upgrade.days
        return {"ready_day": ready[firm.id], "cash": firm.books.cash / 100}


class SendMessage(office.SendMessage):
    __doc__ = office.SendMessage.__doc__
    body: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4_000)]
    reply_to_message_id: Id | None = None
    """A message between you two, whose thread this joins."""

    def _thread(self, firm: Firm, other: Firm) -> str | None:
        if not self.reply_to_message_id:
            return None
        message = firm.mailbox.find(self.reply_to_message_id)
        if message is None or other not in (message.sender, message.recipient):
            id = short_repr(self.reply_to_message_id)
            raise NotFound(f"There is no message {id} between you two. Correct it or leave it out.")
        return message.thread


class ViewMessages(office.ViewMessages):
    __doc__ = office.ViewMessages.__doc__
    thread_id: Id | None = None

    def _letters(self, market: Market, firm: Firm) -> list[Message]:
        letters, thread = super()._letters(market, firm), (self.thread_id or "").strip().upper()
        return [each for each in letters if each.thread == thread] if thread else letters

    def _row(self, message: Message, firm: Firm) -> dict[str, Any]:
        return super()._row(message, firm) | {"thread_id": message.thread}


class ViewTrialBalance(office.ViewTrialBalance):
    __doc__ = office.ViewTrialBalance.__doc__
    accounts = (*office.ACCOUNTS, "interest", "depreciation")


class ViewMarketAggregate(office.ViewMarketAggregate):
    """What consumers bought from all shops together, by day and item, and the weather forecast."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return super().run(market, firm) | {"forecast": forecast(market)}


class ReturnShipment(trading.ReturnShipment):
    """Send back kg that you still hold of a recent delivery, for a credit at its price. The seller need not agree."""

    def _send_back(self, market: Market, deal: Deal, line: LineItem, cents: int) -> int:
        through = market.clock.day + market.rules.settings(CoffeeRules).return_life
        if line.quantity > (held := deal.terms.buyer.storage[line.product].good_through(through, deal.id)):
            reason = f"You hold only {held} kg from that delivery that keep through day {through}. Use view_inventory."
            raise NotEnoughStock(reason, missing=[line.product])
        return returns.return_goods(market, deal, [line], cents, through)


TOOLS = (
    *(SendMessage, ViewMessages, ViewTrialBalance, ViewMarketAggregate, ReturnShipment),
    *(ViewDashboard, ViewInventory, RejectOffer, CancelListing, BuyRoasterUpgrade),
)
