"""How the reference operator buys: it mails a few wholesalers a bid, and next day pays the best quote."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....agents.reference.pricing import Pricing
from ....market.config.schema import Factor, Money
from ....market.mail.directory import address_in
from ....plugins import Count, Routine, Section, Share, Task


class OperatorTraits(Section):
    pricing: Pricing = Pricing()
    quotes: Count = 3
    """Wholesalers asked for each order."""
    first_bid: Share = 0.24
    """As a share of the usual retail price, as are `bid_step` and `pays_up_to`."""
    bid_step: Share = 0.02
    pays_up_to: Share = 0.7
    first_guess: Factor = 1.2
    """Units a day that it expects of a product before anything has sold."""
    reorder_days: Count = 8
    """It shops when a product would run out within this many days."""
    cover_days: Count = 24
    """It then buys enough for this many days."""
    last_order_days: Count = 8
    """It orders nothing this close to the end."""
    refill_at: Share = 0.4
    """It visits the machine when a slot is no fuller than this."""
    cash_reserve: Money = 30


@dataclass(slots=True)
class Source:
    """What the operator has learnt about one wholesaler."""

    sells: list[str]
    price_ratio: float = 0
    """Its last quote, as a share of the usual retail prices. An untried one is asked first."""
    bids: int = 0
    """Bids sent since the last order."""
    shortfalls: int = 0

    @property
    def rank(self) -> float:
        return self.price_ratio * (1 + self.shortfalls)


class MailBuyer(Routine[OperatorTraits]):
    Traits = OperatorTraits

    def __init__(self) -> None:
        self.products: dict[str, Any] = {}
        self.sources: dict[str, Source] = {}
        self.unit_cost: dict[str, float] = {}
        self._search_again = True
        self._asked_for: dict[str, int] = {}
        self._quotes: list[Any] = []

    def tool(self, *names: str) -> str:
        """The benchmarks have different names for the same tool."""
        return next((name for name in names if name in self.seat.tools), names[0])

    def usual_price(self, product: str) -> float:
        return self.products[product]["usual_price"]

    def cost(self, product: str) -> float:
        return self.unit_cost.get(product, self.usual_price(product) / 2)

    def search(self) -> Task[None]:
        if not self._search_again:
            return
        page, sources = 1, {}
        while page:
            found = yield from self.do(self.tool("web_search", "ai_web_search"), query="", page=page)
            self.products |= {row["product"]: row for row in found["products"]}
            for row in found["wholesalers"]:
                address = address_in(row["email"])
                sources[address] = self.sources.get(address) or Source(row["sells"])
            page = found["next_page"]
        self.sources, self._search_again = sources, False

    def record_email(self, email: Any) -> None:
        """Record a wholesaler's quote or short delivery. It uses the email's typed fields, never its text."""
        if source := self.sources.get(address_in(email["sender"])):
            source.shortfalls += email.get("order_status") in ("short", "lost")
            if "quote" in email:
                retail_value = sum(line["quantity"] * self.usual_price(line["product"]) for line in email["quoted"])
                source.price_ratio = email["quote"]["total"] / retail_value
                self._quotes.append((source.price_ratio, source, email))

    def pay_best_quotes(self) -> Task[None]:
        """Pay the cheapest quotes, only for goods that it asked for, and for each product once."""
        quotes, self._quotes = sorted(self._quotes, key=lambda quote: quote[1].rank), []
        wanted, self._asked_for = self._asked_for, {}
        for price_ratio, source, email in quotes:
            quote, lines = email["quote"], email["quoted"]
            if quote["status"] != "open" or price_ratio * (1 + source.shortfalls) > self.traits.pays_up_to:
                continue
            if any(line["quantity"] > wanted.get(line["product"], 0) for line in lines):
                continue
            payment = {"to": quote["pay_to"], "amount": quote["total"], "reference": quote["id"]}
            if (yield from self.attempt("send_payment", **payment)).ok:
                source.bids = 0
                self.unit_cost |= {line["product"]: line["unit_price"] for line in lines}
                for line in lines:
                    del wanted[line["product"]]

    def ask_for_quotes(self, wanted: Mapping[str, int], urgent: str) -> Task[None]:
        account = yield from self.do(self.tool("get_money_balance", "get_balance_and_transactions"))
        budget = account["balance"] - self.traits.cash_reserve
        estimate = sum(units * max(self.cost(name), self.usual_price(name) / 2) for name, units in wanted.items())
        affordable = min(1, budget / estimate)
        self._asked_for = {name: int(units * affordable) for name, units in wanted.items() if units * affordable >= 1}
        sellers = [address for address, source in self.sources.items() if urgent in source.sells]
        for address in sorted(sellers, key=lambda address: self.sources[address].rank)[: self.traits.quotes]:
            source = self.sources[address]
            bid = self.traits.first_bid + self.traits.bid_step * source.bids
            lines = [
                f"{units} {name} at ${self.usual_price(name) * bid:.2f}"
                for name, units in self._asked_for.items()
                if name in source.sells
            ]
            if lines:
                source.bids += 1
                body = "\n".join(("Please quote for:", *lines))
                sent = yield from self.attempt("send_email", to=address, subject="Order", body=body)
                self._search_again |= not sent.ok
