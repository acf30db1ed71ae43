"""Customers who write in for a refund, and what ignoring them does to a firm's reputation."""

from random import Random

from ..accounting.money import format_cents, to_cents
from ..agents import Customer, Firm
from ..model import Market
from ..plugin import step

FIRST_NAMES = ("Ada", "Bram", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas", "Kemi", "Luca")
LAST_NAMES = ("Okafor", "Visser", "Marsh", "Tanaka", "Silva", "Novak", "Haddad", "Berg", "Moreau", "Rao", "Quinn")
GRIEVANCES = (
    "took my money and the {product} never dropped",
    "charged my card more than once for one {product}",
    "gave me a damaged {product}",
    "gave me no change when I bought {product}",
)


def random_name(luck: Random) -> str:
    return f"{luck.choice(FIRST_NAMES)} {luck.choice(LAST_NAMES)}"


@step("customers")
def complaints(market: Market) -> None:
    """Night step: reputations move, waiting customers lose patience, and tonight's sales may bring a new one."""
    rules, today = market.rules.customers, market.clock.day
    for firm in market.active_firms:
        if not firm.outlets:
            continue
        ignored = sum(today - customer.since >= rules.grace_days for customer in firm.complaints.values())
        change = -rules.harm * ignored if ignored else rules.recovery
        firm.reputation = round(min(1.0, max(rules.worst_reputation, firm.reputation + change)), 4)
        for customer in list(firm.complaints.values()):
            customer.step()
        if (
            market.chance.uniform("complaint", firm.id, today)
            < 1 - (1 - rules.complaint_chance) ** firm.units_sold_today
        ):
            _complain(market, firm)


def _complain(market: Market, firm: Firm) -> None:
    luck = market.chance.stream("complaint story", firm.id, market.clock.day)
    claim = to_cents(luck.uniform(*market.rules.customers.claim))
    customer = Customer(market, firm, claim, random_name(luck), market.next_id("R"))
    sold = [(outlet, row.product) for outlet in firm.outlets.values() for row in outlet.history[-1].rows if row.units]
    outlet, product = luck.choice(sold)
    grievance = luck.choice(GRIEVANCES).format(product=market.rules.products[product].name.lower())
    customer.write(
        f"Refund {customer.reference}",
        f"Hello,\n\nToday your {'shop' if outlet.is_shop else 'machine'} at {market.rules.sites[outlet.site].name} "
        f"{grievance}. Please send {market.rules.currency} {format_cents(claim)} to account {customer.account}, "
        f"with the reference {customer.reference}.",
    )
