"""How goods came to a firm and left it, other than by sale to consumers."""

from collections.abc import Iterator

from ...market.events import ClaimClosed, Claimed, DealChanged, DealStruck, Event, GoodsChanged, Posted
from .folders import Run


def accepted_returns(run: Run) -> list[tuple[Claimed, ClaimClosed]]:
    """Each claim, with its acceptance. A plug-in's own way of returning goods logs the money but not the units."""
    accepted = {each.claim: each for each in run.events(ClaimClosed) if each.outcome == "accepted"}
    returns = (each for each in run.events(Claimed) if each.kind == "return")
    return [(each, accepted[each.claim]) for each in returns if each.claim in accepted]


def returned_goods(run: Run) -> Iterator[tuple[Event, DealStruck, str, int]]:
    """Each return, with its deal, product and units. With no claim to give the units, they are told from the refund."""
    deals, claims = {deal.deal: deal for deal in run.events(DealStruck)}, accepted_returns(run)
    for claim, acceptance in claims:
        yield from ((acceptance, deals[claim.about], product, units) for product, units, _ in claim.lines)
    claimed = {claim.about for claim, _ in claims}
    for entry in run.events(Posted):
        deal = deals.get(entry.ref or "") if entry.memo == "return" and entry.ref not in claimed else None
        if deal and len(deal.lines) == 1:
            [(product, _, price)] = deal.lines
            refund = sum(cents for _, account, cents in entry.postings if account == "returns")
            yield entry, deal, product, refund // (price or 1)


def stock_moves(run: Run, firm: str) -> Iterator[tuple[Event, str, int]]:
    """Each event with a product and the units that the firm gained by it, in no particular order."""
    for each in run.events(GoodsChanged):
        # Goods lost on the way had left the seller's storage with the deal.
        if each.firm == firm and each.cause != "lost":
            yield each, each.product, each.units
    deals = {deal.deal: deal for deal in run.events(DealStruck) if firm in (deal.buyer, deal.seller)}
    arrivals = {each.deal: each for each in run.events(DealChanged) if each.delivered is not None}
    for deal in deals.values():
        arrival = arrivals.get(deal.deal)
        for at, (product, units, _) in enumerate(deal.lines):
            if deal.seller == firm:
                yield deal, product, -units
                if arrival and arrival.status == "cancelled":
                    yield arrival, product, units
            elif arrival and arrival.delivered:
                yield arrival, product, arrival.delivered[at]
    for event, deal, product, units in returned_goods(run):
        if deal.deal in deals:
            yield event, product, units if deal.seller == firm else -units
