"""Customers who write in for a refund, and what ignoring them does to a firm's reputation."""

from __future__ import annotations

from random import Random
from typing import TYPE_CHECKING

from ..accounting.money import format_cents, to_cents
from ..plugin import step

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

FIRST_NAMES = ("Ada", "Bram", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas", "Kemi", "Luca")
LAST_NAMES = ("Okafor", "Visser", "Marsh", "Tanaka", "Silva", "Novak", "Haddad", "Berg", "Moreau", "Rao", "Quinn")
BANKNOTE = 500
"""In cents. Those who pay cash put in a multiple of it."""

STUCK = "took my money and the {product} never dropped"
OVERCHARGED = "charged my card more than once for one {product}"
DAMAGED = "gave me a damaged {product}"
NO_CHANGE = "gave me no change when I bought {product}"
GRIEVANCES = (STUCK, OVERCHARGED, DAMAGED, NO_CHANGE)


def random_name(luck: Random) -> str:
    return f"{luck.choice(FIRST_NAMES)} {luck.choice(LAST_NAMES)}"


@step("customers")
def complaints(market: Market) -> None:
    """Night step: reputations move, waiting customers lose patience, and tonight's sales may bring a new one."""
    rules, today = market.rules.customers, market.clock.day
    for firm in market.active_firms:
        if not firm.outlets:
            continue
        waiting = [customer for customer in firm.complaints.values() if customer.chases]
        ignored = sum(today - customer.since >= rules.grace_days for customer in waiting)
        change = -rules.harm * ignored if ignored else rules.recovery
        firm.reputation = round(min(1.0, max(rules.worst_reputation, firm.reputation + change)), 4)
        for customer in waiting:
            customer.step()
        if (
            market.chance.uniform("complaint", firm.id, today)
            < 1 - (1 - rules.complaint_chance) ** firm.units_sold_today
        ):
            _complain(market, firm)


def _complain(market: Market, firm: Firm) -> None:
    luck, span = market.chance.stream("complaint story", firm.id, market.clock.day), market.rules.customers.claim
    drawn = None if span == "paid" else to_cents(luck.uniform(*span))
    name = random_name(luck)
    sold = [(outlet, row) for outlet in firm.outlets.values() for row in outlet.history[-1].rows if row.units]
    outlet, row = luck.choice(sold)
    grievance = luck.choice(GRIEVANCES)
    lost, reckoning = _loss(grievance, row.price, luck)
    customer = market.add_customer(firm, drawn or lost, name, market.next_id("R"))
    story = grievance.format(product=market.rules.products[row.product].name.lower())
    story = f"your {'shop' if outlet.is_shop else 'machine'} at {market.rules.sites[outlet.site].name} {story}."
    customer.story = story if drawn else f"{story} {reckoning}"
    customer.write(
        f"Refund {customer.reference}",
        f"Hello,\n\nToday {customer.story} Please send {market.rules.currency} {format_cents(customer.claim)} to "
        f"account {customer.account}, with the reference {customer.reference}.",
    )


def _loss(grievance: str, price: int, luck: Random) -> tuple[int, str]:
    """The cents that a customer lost on goods of this price, and how they reckon it."""
    each = format_cents(price)
    if grievance == STUCK and luck.random() < 0.5:
        return 2 * price, f"I tried twice, and paid {each} each time."
    if grievance == OVERCHARGED:
        extra, times = luck.choice(((1, "twice"), (2, "three times")))
        return extra * price, f"It costs {each}, and my statement shows that sum {times}."
    if grievance == NO_CHANGE:
        note = (price // BANKNOTE + luck.randint(1, 2)) * BANKNOTE
        return note - price, f"It costs {each}, and I put in {format_cents(note)}."
    return price, f"I paid {each} for it."
