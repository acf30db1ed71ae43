"""Shipments arrive in the morning: whole, late, short or not at all."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from ..accounting.money import format_cents, to_cents
from ..events import DealChanged, GoodsChanged
from ..goods.stock import Lot, Pile, cost_of
from ..plugin import step
from . import deals, invoices
from .records import Deal, Invoice

if TYPE_CHECKING:
    from ..model import Market


@step("firms.*.shipping")
def deliveries(market: Market) -> None:
    """Morning step."""
    today = market.clock.day
    on_route: Counter[tuple[str, str]] = Counter()
    for deal in [deal for deal in market.trade.open_deals.values() if deal.due_day <= today]:
        route = deal.terms.seller.id, deal.terms.buyer.id
        on_route[route] += 1
        shipping = deal.terms.seller.rules.shipping
        luck = market.chance.stream("shipment", *route, today, on_route[route])
        late, lost, short = luck.random(), luck.random(), luck.random()
        if deal.status != "late" and late < shipping.late_chance:
            delay(market, deal, luck.randint(*shipping.late_days))
            notify(market, deal, f"Deal {deal.id} is delayed", f"We now expect to deliver on day {deal.due_day}.")
            continue
        share = luck.uniform(*shipping.short_share) if short < shipping.short_chance else 1
        share = 0 if lost < shipping.lost_chance else share
        invoice = deliver(market, deal, [int(quantity * share) for quantity in deal.units_shipped])
        send_delivery_note(market, deal, invoice)


def delay(market: Market, deal: Deal, days: int) -> None:
    deal.status, deal.due_day = "late", market.clock.day + days
    deal.terms.buyer.dealings[deal.terms.seller.id].late_deliveries += 1
    market.emit(DealChanged(deal.id, "late"))


def deliver(market: Market, deal: Deal, arriving: list[int], good_through: int = 0) -> Invoice | None:
    """Hand over `arriving` units of each line and lose the rest that was shipped. On credit, raise the invoice.

    Lots that expire before `good_through` are among those lost.
    """
    terms = deal.terms
    buyer, seller = terms.buyer, terms.seller
    received = cost_sold = cost_lost = 0
    lines = zip(terms.lines, deal.goods, deal.units_shipped, arriving, strict=True)
    for (product, quantity, unit_price), lots, shipped, units in lines:
        shipment = Pile(lots)
        if shipped < quantity:
            withheld = shipment.take(quantity - shipped)
            market.ledger.post("withheld", deal.id, (seller.books, "stock", "in_transit", cost_of(withheld)))
            seller.storage[product].add(withheld)
        handed_over = shipment.take(units, good_through)
        cost_sold += cost_of(handed_over)
        deal.returnable.append(Lot(units, cost_of(handed_over), sum([lot.worth for lot in handed_over])))
        cost_lost += shipment.cost
        received += units * unit_price
        buyer.storage[product].add([in_buyers_books(market, deal, product, lot, unit_price) for lot in handed_over])
        if units < shipped:
            market.emit(GoodsChanged(seller.id, product, units - shipped, "lost"))

    whole = arriving == [line.quantity for line in terms.lines]
    buyer.dealings[seller.id].short_deliveries += not whole
    lost = any(deal.units_shipped) and not any(arriving)
    deals.finish(market, deal, "delivered" if whole else "lost" if lost else "short", arriving)
    billed = terms.total if deal.charges_for_missing else received
    deal.overcharged = billed - received
    paid_from = "prepaid" if deal.prepaid else "payable"
    market.ledger.post(
        "delivery",
        deal.id,
        (buyer.books, "stock", paid_from, received),
        (buyer.books, "shipping_losses", paid_from, billed - received),
        (seller.books, "deposits" if deal.prepaid else "receivable", "sales", billed),
        (seller.books, "cost_of_sales", "in_transit", cost_sold),
        (seller.books, "shipping_losses", "in_transit", cost_lost),
    )
    if terms.delivery_fee and any(arriving):
        buyer.charge("logistics", terms.delivery_fee, "delivery fee", deal.id)
    if deal.prepaid:
        deals.refund_prepayment(market, deal, deal.prepaid - billed)
    elif billed:
        deal.invoice = invoices.issue(market, deal, buyer, billed, market.clock.day + terms.payment_days)
    return deal.invoice


def notify(market: Market, deal: Deal, subject: str, body: str) -> None:
    market.mail.send(deal.terms.seller, deal.terms.buyer, subject, body, "notice", ref=deal.id, thread=deal.thread)


def in_buyers_books(market: Market, deal: Deal, product: str, lot: Lot, unit_price: int) -> Lot:
    """The lot at the price paid. Only a sale down the chain raises its worth, so circular trades gain nothing."""
    rules, terms = market.rules.products[product], deal.terms
    step = terms.buyer.rules.tier - terms.seller.rules.tier
    if step > 0:
        ceiling = lot.units * to_cents(rules.value)
    else:
        ceiling = lot.worth if step == 0 else min(lot.worth, lot.units * to_cents(rules.cost))
    cost = lot.units * unit_price
    return Lot(lot.units, cost, min(cost, ceiling), lot.expires, deal.id)


def send_delivery_note(market: Market, deal: Deal, invoice: Invoice | None) -> None:
    counted = [
        f"{units} {product}" if units == quantity else f"{units} of {quantity} {product}"
        for (product, quantity, _), units in zip(deal.terms.lines, deal.delivered, strict=True)
    ]
    body = f"Counted into your storage: {', '.join(counted)}."
    if deal.status != "delivered":
        kept = deal.charges_for_missing
        body += " The order is charged in full." if kept else " You are not charged for what is missing."
    if deal.terms.delivery_fee and any(deal.delivered):
        body += f" You have paid {format_cents(deal.terms.delivery_fee)} for delivery."
    if invoice:
        body += f" Invoice {invoice.id} for {format_cents(invoice.amount)} is due on day {invoice.due_day}."
    outcome = {"delivered": "has arrived", "short": "has arrived short"}.get(deal.status, "was lost on the way")
    notify(market, deal, f"Deal {deal.id} {outcome}", body)
