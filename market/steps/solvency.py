"""Fixed costs, debt collection and bankruptcy."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from ..accounting import loans
from ..accounting.money import format_cents, to_cents
from ..goods import machines
from ..plugin import step
from ..trade import claims, deals, invoices, leases, offers, standing_orders

if TYPE_CHECKING:
    from ..agents import Firm, Party
    from ..model import Market


@step("trade.rent_grace_days", *(f"firms.*.{key}" for key in ("rent", "storage", "machines", "lets", "loans")))
def rent(market: Market) -> None:
    """Night step: all running costs. What cannot be paid is owed, so emptying the account avoids none of them."""
    leases.collect_rents(market)
    for firm in market.active_firms:
        if storage := firm.rules.storage:
            firm.charge(
                "logistics", to_cents(max(0, firm.stored_units - storage.units) * storage.overflow_fee), "storage"
            )
        if firm.rules.machines:
            machines.wear_down(market, firm)
        loans.charge_interest(firm)
        books, due = firm.books, to_cents(firm.rules.rent)
        paid = min(books.cash, due - books.balances["arrears"])
        if paid == due:
            market.ledger.post("rent", None, (books, "rent", "cash", due))
        else:
            market.ledger.post("rent", None, (books, "rent", "arrears", due), (books, "arrears", "cash", paid))
        firm.nights_in_arrears = firm.nights_in_arrears + 1 if books.balances["arrears"] else 0
        if firm.nights_in_arrears >= market.rules.trade.rent_grace_days:
            fail(market, firm, f"rent was unpaid for {firm.nights_in_arrears} nights running")


@step("trade.collect_after_days")
def collect_debts(market: Market) -> None:
    """Morning step: a debt left too long is taken from the debtor's cash, or bankrupts it."""
    today = market.clock.day
    for invoice in [
        each for each in market.trade.open_invoices.values() if invoices.collection_day(market, each) <= today
    ]:
        if invoice.id not in market.trade.open_invoices:
            continue
        if invoice.debtor.books.cash >= invoice.balance:
            invoices.settle(market, invoice, invoice.balance, "collected")
        else:
            fail(market, invoice.debtor, f"invoice {invoice.id} could not be collected")


@step("firms.*.fold_chance")
def folds(market: Market) -> None:
    """Night step."""
    for firm in market.active_firms:
        if folds_tonight(market, firm):
            fail(market, firm, "it closed down")


def folds_tonight(market: Market, firm: Firm) -> bool:
    chance = firm.rules.fold_chance
    return chance > 0 and market.chance.uniform("fold", firm.id, market.clock.day) < chance


def fail(market: Market, firm: Firm, reason: str) -> None:
    """Close a firm for good. Its offers and undelivered deals are cancelled, and its creditors share its cash."""
    firm.cease_trading(reason)
    news: defaultdict[str, list[str]] = defaultdict(list)

    def tell(parties: tuple[Party, Party], sentence: str) -> None:
        news[parties[parties[0] is firm].id].append(sentence)

    for offer in list(firm.offers.values()):
        offers.close(market, offer, "cancelled")
        tell((offer.sender, offer.recipient), f"Offer {offer.id} is cancelled.")
    for claim in claims.held_by(firm):
        claims.close(market, claim, "cancelled")
        tell((claim.sender, claim.recipient), f"Claim {claim.id} is cancelled.")
    for lease in leases.offers_held_by(firm):
        leases.close(market, lease, "cancelled")
        tell((lease.landlord, lease.tenant), f"Offer {lease.id} is cancelled.")
    for lease in [each for each in market.trade.tenancies.values() if firm in (each.landlord, each.tenant)]:
        leases.end(market, lease)
        tell((lease.landlord, lease.tenant), f"The lease of {lease.site} has ended.")
    for order in standing_orders.held_by(firm):
        standing_orders.end(market, order, "cancelled")
        tell((order.terms.buyer, order.terms.seller), f"Standing order {order.id} is cancelled.")
    for deal in list(firm.open_deals.values()):
        deals.cancel(market, deal)
        owed_back = f", and the {format_cents(deal.prepaid)} paid in advance is due back" * bool(deal.prepaid)
        tell((deal.terms.buyer, deal.terms.seller), f"Deal {deal.id} is cancelled{owed_back}.")
    debts = list(firm.payables.values())
    owed = sum(invoice.balance for invoice in debts)
    cash = min(owed, max(0, firm.books.cash))
    for invoice in debts:
        due, paid = invoice.balance, invoice.balance * cash // owed
        invoices.settle(market, invoice, paid, "collected")
        paid_of = f"{format_cents(paid)} of the {format_cents(due)} due on {invoice.id} (deal {invoice.deal.id})"
        news[invoice.creditor.id].append(f"You have been paid {paid_of}.{' The rest is lost.' * (paid < due)}")
        if invoice.balance:
            invoices.write_off(market, invoice)
    for partner in [market.firms[id] for id in firm.dealings]:
        if partner.active:
            body = " ".join(["We have ceased trading.", *(news[partner.id] or ["Nothing of yours was cancelled."])])
            market.mail.send(firm, partner, f"{firm.name} has closed", body, "notice")
