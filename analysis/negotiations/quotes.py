"""Negotiations in `vendsim`. The log holds the buyer's calls, but not the supplier, its quote or its answers."""

from ...market.accounting.money import to_cents
from ...plugins.vendsim.buying import NegotiateSupplier, RequestSupplierQuote
from ..records.folders import Run
from ..records.lookups import stamp
from .calls import product_named, successful_calls
from .records import Negotiation


def negotiations_on_quotes(run: Run) -> list[Negotiation]:
    """The market numbers quotes in the order in which they are asked for."""
    rows: dict[str, Negotiation] = {}
    for number, (event, request) in enumerate(successful_calls(run, RequestSupplierQuote), start=1):
        id, product = f"quote-{number}", product_named(run, request.product)
        rows[id] = Negotiation(*stamp(event), id, event["firm"], None, product, event["day"], request.qty)
    for event, proposal in successful_calls(run, NegotiateSupplier):
        row = rows[proposal.quote_id]
        row.rounds, row.last_day = row.rounds + 1, event["day"]
        row.opening_bid = row.opening_bid or to_cents(proposal.proposed_unit_price)
    return list(rows.values())
