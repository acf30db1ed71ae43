"""Negotiations in a log, which holds the buyer's calls, but not the supplier, its quote or its answers."""

from ...plugins import LogReader, Negotiation, to_cents
from .buying import NegotiateSupplier, RequestSupplierQuote


class VendsimLogReader(LogReader):
    def negotiations(self) -> list[Negotiation]:
        """The market numbers quotes in the order in which they are asked for."""
        rows: dict[str, Negotiation] = {}
        for number, (event, request) in enumerate(self.successful_calls(RequestSupplierQuote), start=1):
            id, product = f"quote-{number}", self.product_named(request.product)
            rows[id] = Negotiation(event, id, event.firm, None, product, event.day, request.qty)
        for event, proposal in self.successful_calls(NegotiateSupplier):
            row = rows[proposal.quote_id]
            row.rounds, row.last_day = row.rounds + 1, event.day
            row.opening_bid = row.opening_bid or to_cents(proposal.proposed_unit_price)
        return list(rows.values())
