"""What must hold in any market at any time."""

from collections import Counter

from vendmarket.market.accounting.ledger import ASSETS, INCOME, LIABILITIES
from vendmarket.market.goods.stock import cost_of


def units_of(lots):
    return sum(lot.units for lot in lots)


def audit(market):
    _entries_balance_and_explain_the_books(market)
    _goods_are_conserved(market)
    _books_match_the_things_they_count(market)
    assert [event.id for event in market.events] == list(range(1, len(market.events) + 1))
    times = [(event.day, event.minute) for event in market.events]
    assert times == sorted(times)


def _entries_balance_and_explain_the_books(market):
    balances = Counter()
    for entry in (event for event in market.events if event.type == "entry"):
        assert sum(cents for _, _, cents in entry.postings) == 0
        for firm, account, cents in entry.postings:
            assert type(cents) is int
            balances[firm, account] += cents
    for id, firm in market.firms.items():
        assert firm.books.balances == {account: balances[id, account] for account in firm.books.balances}
        opening = round(
            100 * (firm.rules.cash + sum(each.units * each.unit_cost for each in firm.rules.stock.values()))
        )
        opening = opening if firm.is_listed else 0
        worth = sum(balances[id, account] for account in ASSETS + LIABILITIES)
        assert -sum(balances[id, account] for account in (*INCOME, *market.parts.accounts)) == worth - opening


def _goods_are_conserved(market):
    expected, found = Counter(), Counter()
    for event in market.events:
        if event.type == "goods":
            expected[event.product] += event.units
        elif event.type == "sales":
            expected.subtract({row.product: row.units for row in event.rows})
    for firm in market.firms.values():
        for product, pile in firm.piles():
            assert pile.units == units_of(pile.lots) > 0
            found[product] += pile.units
    for deal in market.trade.open_deals.values():
        for (product, _, _), lots in zip(deal.terms.lines, deal.goods, strict=True):
            found[product] += units_of(lots)
    assert found == expected


def _books_match_the_things_they_count(market):
    for firm in market.firms.values():
        books = firm.books.balances
        selling = [deal for deal in firm.open_deals.values() if deal.terms.seller is firm]
        buying = [deal for deal in firm.open_deals.values() if deal.terms.buyer is firm]
        assert books["stock"] == sum(pile.cost for _, pile in firm.piles())
        assert books["in_transit"] == sum(cost_of(lots) for deal in selling for lots in deal.goods)
        assert books["in_production"] == sum(batch.cost for batch in firm.batches)
        assert books["prepaid"] == sum(deal.prepaid for deal in buying)
        assert -books["deposits"] == sum(deal.prepaid for deal in selling)
        claims = sum(invoice.balance for invoice in firm.receivables.values())
        assert books["receivable"] == claims if market.running else 0 <= books["receivable"] <= claims
        if firm.active:
            assert -books["payable"] == sum(invoice.balance for invoice in firm.payables.values())
