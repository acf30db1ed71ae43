"""Fixed costs, debt collection and bankruptcy."""

from ..accounting.money import to_cents
from ..agents import Firm
from ..model import Market
from ..plugin import step
from ..trade import claims, deals, invoices, offers, standing_orders


@step("firms.*.rent", "trade.rent_grace_days")
def rent(market: Market) -> None:
    """Night step. Rent that cannot be paid is owed, so emptying the account does not avoid it."""
    for firm in market.active_firms:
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
    for offer in list(firm.offers.values()):
        offers.close(market, offer, "cancelled")
    for claim in claims.held_by(firm):
        claims.close(market, claim, "cancelled")
    for order in standing_orders.held_by(firm):
        standing_orders.end(market, order, "cancelled")
    for deal in list(firm.open_deals.values()):
        deals.cancel(market, deal)
    debts = list(firm.payables.values())
    owed = sum(invoice.balance for invoice in debts)
    cash = min(owed, max(0, firm.books.cash))
    for invoice in debts:
        invoices.settle(market, invoice, invoice.balance * cash // owed, "collected")
        if invoice.balance:
            invoices.write_off(market, invoice)
    body = "We have ceased trading. Open offers and deliveries are cancelled, and debts are paid as far as cash allows."
    for partner in [market.firms[id] for id in firm.dealings]:
        if partner.active:
            market.mail.send(firm, partner, f"{firm.name} has closed", body, "notice")
