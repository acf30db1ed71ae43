"""What a firm sees on waking. It holds no text that another firm wrote."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ...market.goods.production import capacity_left
from ...market.mail.mailbox import Message
from ...market.seat import Result
from ...market.trade.records import Invoice
from .plant import recipe_of, storage_of

if TYPE_CHECKING:
    from ...plugins import Firm, Market

_DUE_DAY, _BALANCE = attrgetter("due_day"), attrgetter("balance")


class Announced:
    def __init__(self, market: Market) -> None:
        self.count: dict[str, int] = {}
        """By firm, how many of the messages that it has received it has been told of."""


def unseen(market: Market, firm: Firm) -> list[Message]:
    return firm.mailbox.messages.received[market.state(Announced).count.get(firm.id, 0) :]


def room(market: Market, firm: Firm, on_the_way: dict[str, int]) -> int:
    """Kg that the firm may still take on. Returns can overfill a store, which then has none."""
    held = sum([pile.units for pile in firm.storage.values()])
    return max(0, storage_of(market, firm) - held - sum(on_the_way.values()))


def position(market: Market, firm: Firm) -> dict[str, Any]:
    on_the_way = firm.incoming()
    can_start = {each: capacity_left(market, firm, each, recipe_of(market, firm, each)) for each in firm.rules.makes}
    return {
        "cash": firm.books.cash / 100,
        "room_kg": room(market, firm, on_the_way),
        "stock": [
            {
                "item_id": product,
                "kg": pile.units,
                "coming_kg": on_the_way[product],
                "can_start_kg": can_start.get(product),
            }
            for product, pile in firm.storage.items()
        ],
    }


def debts(market: Market, invoices: Collection[Invoice]) -> dict[str, Any]:
    due_days = sorted(map(_DUE_DAY, invoices))
    return {
        "total": sum(map(_BALANCE, invoices)) / 100,
        "open": len(due_days),
        "overdue": bisect_left(due_days, market.clock.day),
        "next_due_day": due_days[0] if due_days else None,
    }


def batches(firm: Firm) -> list[dict[str, Any]]:
    return [{"item_id": each.product, "kg": each.units, "ready_day": each.ready_day} for each in firm.batches]


def shelf(firm: Firm) -> list[dict[str, Any]]:
    sold = {row.product: row.units for row in firm.last_sales()}
    return [
        {"item_id": slot.product, "price": (slot.price or 0) / 100, "sold_yesterday_kg": sold.get(slot.product, 0)}
        for shop in firm.outlets.values()
        for slot in shop.slots
        if slot.product
    ]


def observe(market: Market, firm: Firm) -> dict[str, Any]:
    news = unseen(market, firm)
    market.state(Announced).count[firm.id] = len(firm.mailbox.messages.received)
    firm.mailbox.mark_read([message for message in news if message.kind != "chat"])
    incoming = sum([offer.sender is not firm for offer in firm.offers.values()])
    return {
        "day": f"{market.clock.day} of {market.rules.days} ({market.clock.written_date})",
        "happened": [_news_item(message) for message in news[-market.rules.tools.page_size :]],
        **position(market, firm),
        "stock_value": firm.books.balances["stock"] / 100,
        "receivables": debts(market, firm.receivables.values()),
        "payables": debts(market, firm.payables.values()),
        "pending_offers": {"incoming": incoming, "outgoing": len(firm.offers) - incoming},
        "unread_messages": {sender: count for sender, count in firm.mailbox.unread_letters.items() if count},
        "batches": batches(firm),
        "shelf": shelf(firm),
        "bankrupt": [other.id for other in market.firms.values() if other.failed_on],
    }


def announce_new_mail(market: Market, firm: Firm, result: Result) -> None:
    """Add the observation to a firm's first result, and to the next result after new mail has come."""
    if result.news is None and market.state(Announced).count.get(firm.id) != len(firm.mailbox.messages.received):
        result.news = market.turns.actors[firm.id].toolset.news(market, firm)


def _news_item(message: Message) -> dict[str, Any]:
    return {
        "kind": message.kind,
        "from": message.sender.id,
        "about": message.ref,
        "message_id": message.id,
        "notice": message.subject if message.kind == "notice" else None,
    }
