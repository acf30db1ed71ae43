"""Customers who write in for a refund, and what ignoring them does to a firm's name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .events import ComplaintChanged
from .money import to_cents, written
from .parties import Firm, Party

if TYPE_CHECKING:
    from .model import Market

FIRST_NAMES = ("Ada", "Bram", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas", "Kemi", "Luca")
LAST_NAMES = ("Okafor", "Visser", "Marsh", "Tanaka", "Silva", "Novak", "Haddad", "Berg", "Moreau", "Rao", "Quinn")
GRIEVANCES = (
    "took my money and the {product} never dropped",
    "charged my card more than once for one {product}",
    "gave me a damaged {product}",
    "gave me no change when I bought {product}",
)


def address_of(name: str, number: str) -> str:
    return f"{name.lower().replace(' ', '.')}{number}@post.example"


class Customer(Party):
    """Someone with a claim on a firm. They chase it once, and in the end give up."""

    def __init__(self, market: Market, firm: Firm, claim: int, name: str, reference: str) -> None:
        number = market.next_id("")
        super().__init__(market, f"customer_{number}", "customer", name, address_of(name, number))
        self.firm = firm
        self.claim = self.outstanding = claim
        self.reference = reference
        self.since = market.clock.day
        firm.complaints[reference] = self
        self._record("open")

    def write(self, subject: str, body: str) -> None:
        self.market.post.send(self, self.firm, subject, f"{body}\n\n{self.name}")

    def receive_refund(self, cents: int) -> None:
        self.outstanding -= cents
        if self.outstanding <= 0:
            self.close("refunded")

    def close(self, status: Literal["refunded", "abandoned"]) -> None:
        del self.firm.complaints[self.reference]
        self._record(status)

    def step(self) -> None:
        rules, waited = self.market.rules.customers, self.market.clock.day - self.since
        subject = f"Re: Refund {self.reference}"
        if waited >= rules.patience_days:
            self.write(subject, "I have given up on my money. I am telling everyone here to buy elsewhere.")
            self.close("abandoned")
        elif waited == rules.chase_days:
            owed = f"{self.market.rules.currency} {written(self.outstanding)}"
            self.write(subject, f"I am still waiting for my {owed}. Until it comes, my colleagues and I go next door.")

    def _record(self, status: Literal["open", "refunded", "abandoned"]) -> None:
        self.market.emit(ComplaintChanged(self.reference, self.firm.id, self.id, self.claim, status))


def complaints(market: Market) -> None:
    """Night step: reputations move, waiting customers lose patience, and tonight's sales may bring a new one."""
    rules, today = market.rules.customers, market.clock.day
    for firm in market.trading:
        if not firm.outlets:
            continue
        ignored = sum(today - customer.since >= rules.grace_days for customer in firm.complaints.values())
        change = -rules.harm * ignored if ignored else rules.recovery
        firm.reputation = round(min(1.0, max(rules.worst_reputation, firm.reputation + change)), 4)
        for customer in list(firm.complaints.values()):
            customer.step()
        sold = firm.tally.units_sold - firm.tally_at_dawn.units_sold
        if market.chance.uniform("complaint", firm.id, today) < 1 - (1 - rules.complaint_chance) ** sold:
            _complain(market, firm)


def _complain(market: Market, firm: Firm) -> None:
    luck = market.chance.stream("complaint story", firm.id, market.clock.day)
    claim = to_cents(luck.uniform(*market.rules.customers.claim))
    name = f"{luck.choice(FIRST_NAMES)} {luck.choice(LAST_NAMES)}"
    customer = Customer(market, firm, claim, name, market.next_id("R"))
    sold = [(outlet, row[0]) for outlet in firm.outlets.values() for row in outlet.history[-1][1] if row[2]]
    outlet, product = luck.choice(sold)
    grievance = luck.choice(GRIEVANCES).format(product=market.rules.products[product].name.lower())
    customer.write(
        f"Refund {customer.reference}",
        f"Hello,\n\nToday your {'shop' if outlet.is_shop else 'machine'} at {market.rules.sites[outlet.site].name} "
        f"{grievance}. Please send {market.rules.currency} {written(claim)} to account {customer.account}, "
        f"with the reference {customer.reference}.",
    )
