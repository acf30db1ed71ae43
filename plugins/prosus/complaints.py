"""Complaints never lapse, and each open one lowers the reputation until it is refunded."""

from __future__ import annotations

from math import isfinite
from typing import TYPE_CHECKING, Any

from ...market.accounting.money import format_cents
from ...market.errors import InvalidArguments, NotEnoughCash
from ...market.steps.complaints import GRIEVANCES, random_name
from ...market.trade import payments
from ...plugins import to_cents
from .business import Amount, Business, StrictTool, business_step, round_half_even_cents

if TYPE_CHECKING:
    from ...plugins import Firm, Market

FORGIVEN_CENTS = 1


@business_step("prosus.complaints")
def draw_complaint(business: Business) -> None:
    market, firm, rules, luck = business.market, business.firm, business.rules.complaints, business.luck
    sold = firm.units_sold_today
    if not (sold and luck.random() < rules.chance * (1 + min(rules.busy_cap, sold / rules.busy_units))):
        return
    claim, reference = to_cents(luck.uniform(*rules.claim)), f"CMP-{market.next_id('CMP')[3:]:0>3}"
    slot, product = luck.choice([(id, slot.product) for id, slot in business.slots.items() if slot.product])
    grievance = luck.choice(GRIEVANCES).format(product=market.rules.products[product].name)
    customer = market.add_customer(firm, claim, random_name(luck), reference)
    owed = f"{market.rules.currency} {format_cents(claim)}"
    body = f"Your slot {slot} {grievance}. Please refund {owed} with the reference {reference}."
    customer.write(f"Refund request {reference}", body)
    business.notices.append(f"A customer asks for a refund of {owed} ({reference}).")


def reputation_target(business: Business) -> float:
    rules = business.rules.complaints
    return max(rules.worst_reputation, 1 - rules.harm * len(business.firm.complaints))


@business_step("prosus.complaints")
def move_reputation(business: Business) -> None:
    firm, rules = business.firm, business.rules.complaints
    gap = reputation_target(business) - firm.reputation
    firm.reputation = round(firm.reputation + min(rules.rise, max(-rules.fall, gap)), 4)


class SendPayment(StrictTool):
    """Refund a customer. Money sent with any reference but that of an open complaint is lost."""

    acts = True
    recipient: str
    amount: Amount
    reference: str
    """The complaint's id, and nothing else."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        if not isfinite(self.amount) or (cents := round_half_even_cents(self.amount)) <= 0:
            raise InvalidArguments("The amount must be a finite number of at least 0.01.")
        if cents > firm.books.cash:
            raise NotEnoughCash(f"That is more than your balance of {format_cents(firm.books.cash)}.")
        business, reference = market.state(Business), self.reference.strip().upper()
        customer = firm.complaints.get(reference)
        payments.pay(market, firm, customer or business.outside, cents, self.reference)
        if customer is None:
            return {"paid": cents / 100, "outcome": "No open complaint has that reference. The money is gone."}
        if customer.outstanding > FORGIVEN_CENTS:
            return {"paid": cents / 100, "still_owed": customer.outstanding / 100}
        if reference in firm.complaints:
            customer.close("refunded")
        firm.reputation = round(min(1.0, firm.reputation + business.rules.complaints.refund_bonus), 4)
        return {"paid": cents / 100, "closed": reference}
