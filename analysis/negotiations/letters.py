"""Negotiations in the Prosus scenarios: letters that ask a supplier for a better price, until the next order."""

from collections.abc import Iterator
from heapq import merge
from operator import itemgetter

from ...market.config.rules import ProductRules
from ...plugins.prosus.reading import intent_of, products_named
from ..records.folders import Json, Run
from ..records.lookups import stamp
from .records import Negotiation


def negotiations_by_letter(run: Run) -> list[Negotiation]:
    if not run.scenario.get("prosus"):
        return []
    found: list[Negotiation] = []
    ongoing: dict[tuple[str, str, str], Negotiation] = {}
    for event in merge(run.events["message"], run.events["deal"], key=itemgetter("id")):
        if event["type"] == "deal":
            for product, quantity, cents in event["lines"]:
                if row := ongoing.pop((event["buyer"], event["seller"], product), None):
                    row.quantity, row.final_price, row.last_day = quantity, cents, event["day"]
                    row.outcome, row.deal_id = "accepted", event["deal"]
            continue
        for product in _haggled_over(run, event):
            if (key := (event["sender"], event["recipient"], product)) not in ongoing:
                ongoing[key] = Negotiation(*stamp(event), event["message"], *key, event["day"], outcome="open")
                found.append(ongoing[key])
            ongoing[key].rounds += 1
            ongoing[key].last_day = event["day"]
    return found


def _haggled_over(run: Run, letter: Json) -> Iterator[str]:
    """As the supplier reads it: a plea that names no product is about its whole range."""
    scenario = run.scenario
    to_supplier = letter["kind"] == "chat" and letter["recipient"] in scenario["prosus"]["suppliers"]
    if to_supplier and intent_of(letter["subject"], letter["body"]) == "negotiate":
        sells = scenario["firms"][letter["recipient"]]["sells"]
        products = {id: ProductRules.model_construct(**scenario["products"][id]) for id in sells}
        yield from products_named(letter["body"], products) or products
