"""The benchmark's mornings, nights and close."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING

from ...market.steps.spoilage import spoilage
from ...market.trade import shipments
from ...plugins import step, to_cents
from .business import Business, business_step

if TYPE_CHECKING:
    from ...plugins import Firm, Market


@business_step("weather")
def open_day(business: Business) -> None:
    market = business.market
    business.restart_luck()
    draw, odds = business.luck.random(), market.rules.weather
    reached = accumulate(by_month[market.clock.date.month - 1] for by_month in odds.values())
    weather = next((kind for kind, chance in zip(odds, reached, strict=True) if chance >= draw), "cloudy")
    market.set_weather(weather)
    business.weather.append(weather)
    if market.clock.day == 1:
        body = "The machines are installed, and empty. Find a wholesaler, order goods, load the slots and set prices."
        business.notify(business.outside, "Welcome", body)


@business_step("firms.*.rent", "prosus.max_unpaid_days")
def pay_rent(business: Business) -> None:
    """Rent is paid in full or not at all, and what was missed is never collected."""
    market, firm, rent = business.market, business.firm, to_cents(business.firm.rules.rent)
    if firm.books.cash >= rent:
        market.ledger.post("rent", None, (firm.books, "rent", "cash", rent))
        firm.nights_in_arrears = 0
        return
    firm.nights_in_arrears += 1
    business.notices.append(f"You could not pay the rent. Unpaid nights in a row: {firm.nights_in_arrears}.")
    if firm.nights_in_arrears > business.rules.max_unpaid_days:
        firm.cease_trading(f"rent was unpaid for {firm.nights_in_arrears} nights running")


@business_step(*(f"firms.*.shipping.{key}" for key in ("short_chance", "short_share", "bills_in_full")))
def deliver_orders(business: Business) -> None:
    market = business.market
    for deal in [deal for deal in business.firm.open_deals.values() if deal.due_day <= market.clock.day]:
        supplier, lines = deal.terms.seller, deal.terms.lines
        shipping = supplier.rules.shipping
        arriving = [
            max(1, int(quantity * business.luck.uniform(*shipping.short_share)))
            if business.happens(shipping.short_chance)
            else quantity
            for _, quantity, _ in lines
        ]
        shipments.deliver(market, deal, arriving)
        business.open_orders.pop(deal.id, None)
        counted = [f"- {id}: {units} of {quantity}" for (id, quantity, _), units in zip(lines, arriving, strict=True)]
        body = "\n".join(["Delivered to your depot:", *counted])
        business.notify(supplier, f"Order {deal.id} delivered", body, deal.id)
        business.notices.append(f"Order {deal.id} from {supplier.name} has reached the depot.")


@business_step("firms.*.fold_chance")
def draw_insolvencies(business: Business) -> None:
    for supplier in business.suppliers.values():
        if supplier.active and business.happens(supplier.rules.fold_chance):
            _lose_open_orders(supplier)
            supplier.cease_trading("it closed down")
            fate = "will not be delivered" if supplier.kept_honest else "will be neither delivered nor refunded"
            body = f"We are insolvent and have stopped trading. Open orders {fate}."
            business.notify(supplier, f"{supplier.name} has closed", body)
            business.notices.append(f"{supplier.name} has gone out of business.")


@business_step("products.*.shelf_life")
def spoil(business: Business) -> None:
    """A slot whose goods spoil loses its product and keeps its price."""
    market, books = business.market, business.firm.books
    stocked, lost = [slot for slot in business.slots.values() if slot.pile.units], books.balances["spoilage"]
    spoilage(market)
    for slot in stocked:
        if not slot.pile.units:
            slot.product = None
    if lost := books.balances["spoilage"] - lost:
        business.notices.append(f"Goods that cost {lost / 100:.2f} have spoiled and were thrown away.")


@step("prosus.suppliers")
def close_books(market: Market) -> None:
    business = market.state(Business)
    if market.clock.day >= market.last_day:
        business.firm.bank("card_takings", "card takings")
    _lose_open_orders(business.firm)


def _lose_open_orders(firm: Firm) -> None:
    for deal in list(firm.open_deals.values()):
        shipments.deliver(firm.market, deal, [0] * len(deal.terms.lines))
