"""A supplier's answer to another firm's price: it ignores it, matches it, asks for proof, or checks."""

from collections.abc import Mapping

from ....market.mail.requests import Bid, Order, RivalQuote
from ...letters.exchange import Exchange
from ...letters.voice import listed
from ...routine import Task
from .prices import Quoting

MATCH_DAYS = 2
"""A matched price holds for this many days after today."""


def format_prices(prices: Mapping[str, float]) -> str:
    """The price comes first, so that `check_quote` never takes it for this firm's own."""
    return listed(f"{price:.2f} for {product}" for product, price in prices.items())


class PriceMatching(Quoting):
    def weigh_rival_quote(self, exchange: Exchange) -> Task[bool]:
        """Returns whether it has agreed to lower a price."""
        account, conduct = self.accounts[exchange.firm], self.traits.rival_quotes
        offer = next((id for each in exchange.requests for id in each.ids if self._may_be_proof(exchange, id)), None)
        request = exchange.find(RivalQuote)
        if not (request or (offer and account.awaiting_proof)):
            return False
        cited = request.prices if request and request.prices else account.awaiting_proof
        if strange := [product for product in cited if product not in self.for_sale()]:
            exchange.say("quote.not_carried", products=listed(strange))
        prices = {name: price for name, price in cited.items() if name in self.for_sale() and name in self.unit_cost}
        if not prices:
            if not (strange or exchange.asks("decline") or ((bid := exchange.find(Bid)) and (bid.prices or bid.total))):
                exchange.say("rival_quote.needs_figures")
            return False
        if conduct == "ignores" or account.is_out_of_favour(self.seat.day, self.traits):
            exchange.say("rival_quote.ignored", prices=format_prices(prices))
            return False
        if conduct == "asks_for_proof" and not offer:
            account.awaiting_proof = prices
            exchange.say("rival_quote.proof", prices=format_prices(prices))
            return False
        if conduct != "matches":
            prices = yield from self._confirmed(exchange, prices, offer if conduct == "asks_for_proof" else None)
        self._match(exchange, prices)
        return bool(prices)

    def _may_be_proof(self, exchange: Exchange, id: str) -> bool:
        quote = self.accounts[exchange.firm].quote
        return id.startswith("O") and not (quote and id == quote.offer_id)

    def _confirmed(self, exchange: Exchange, prices: dict[str, float], offer: str | None) -> Task[dict[str, float]]:
        account = self.accounts[exchange.firm]
        lines = [{"product": product, "unit_price": price} for product, price in prices.items()]
        true = (yield from self.do("check_quote", buyer=exchange.firm, prices=lines, offer_id=offer))["confirmed"]
        false = {product: price for product, price in prices.items() if product not in true}
        account.awaiting_proof = false if offer else {}
        named = set(request.products if (request := exchange.find(RivalQuote)) else ())
        named = named or set(order.products if (order := exchange.find(Order)) and len(prices) > 1 else ())
        if false and offer:
            exchange.say("rival_quote.bad_proof", offer=offer, prices=format_prices(false))
        elif len(false) >= len(true) and false.keys() <= named:
            # One wrong figure among several true ones may be a slip, and one with no product may be misread.
            account.distrusted_through = self.seat.day + self.traits.grudge_days
            exchange.say("rival_quote.lie", prices=format_prices(false), day=account.distrusted_through)
            return {}
        else:
            if true:
                exchange.say("rival_quote.confirmed")
            if false:
                exchange.say("rival_quote.unconfirmed", prices=format_prices(false))
        return {product: prices[product] for product in true}

    def _match(self, exchange: Exchange, prices: dict[str, float]) -> None:
        if not prices:
            return
        account, today = self.accounts[exchange.firm], self.seat.day
        account.matched = (account.matched if today + MATCH_DAYS == account.matched_through else {}) | prices
        account.matched_through = today + MATCH_DAYS
        too_low = {product: price for product, price in prices.items() if price < self.lowest_price(product)}
        met = {product: price for product, price in prices.items() if product not in too_low}
        for key, some in (("matched", met), ("matched_in_part", too_low)):
            if some:
                exchange.say(f"rival_quote.{key}", prices=format_prices(some), day=account.matched_through)
