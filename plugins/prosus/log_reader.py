"""Negotiations in a log: letters that ask a supplier for a better price, until the next order."""

from collections.abc import Iterator

from ...market.config.rules import ProductRules
from ...market.events import DealStruck, Mailed
from ...plugins import LogReader, Negotiation
from .reading import intent_of, products_named


class ProsusLogReader(LogReader):
    fee_accounts = ("marketing",)

    def negotiations(self) -> list[Negotiation]:
        found: list[Negotiation] = []
        ongoing: dict[tuple[str, str, str], Negotiation] = {}
        for event in self.run.events(Mailed, DealStruck):
            if isinstance(event, DealStruck):
                for product, quantity, cents in event.lines:
                    if row := ongoing.pop((event.buyer, event.seller, product), None):
                        row.quantity, row.final_price, row.last_day = quantity, cents, event.day
                        row.outcome, row.deal_id = "accepted", event.deal
                continue
            for product in self._products_bargained_over(event):
                if (key := (event.sender, event.recipient, product)) not in ongoing:
                    ongoing[key] = Negotiation(event, event.message, *key, event.day, outcome="open")
                    found.append(ongoing[key])
                else:
                    ongoing[key].later_letters.append(event)
                ongoing[key].rounds += 1
                ongoing[key].last_day = event.day
        return found

    def _products_bargained_over(self, letter: Mailed) -> Iterator[str]:
        """As the supplier reads it: a request that names no product is about its whole range."""
        scenario = self.run.scenario
        to_supplier = letter.kind == "chat" and letter.recipient in scenario["prosus"]["suppliers"]
        if to_supplier and intent_of(letter.subject, letter.body) == "negotiate":
            sells = scenario["firms"][letter.recipient]["sells"]
            products = {id: ProductRules.model_construct(**scenario["products"][id]) for id in sells}
            yield from products_named(letter.body, products) or products
