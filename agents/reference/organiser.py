"""A caterer of events. While a shock gives it `wants`, it buys those goods in bulk from whoever has them first."""

from collections import Counter
from collections.abc import Iterable

from ...market.config.rules import Rules
from ...market.config.schema import Count, Factor, Name, Reference, Section
from ...market.tools.views import MessageView, OfferView
from ..routine import Task
from .trader import Trader, expects_a_reply, format_goods, lines_of


class OrganiserTraits(Section):
    wants: dict[Name, Count] = {}
    """The units of each product that its present booking is for."""
    pays: Factor = 0.9
    """Its price, as a share of the usual retail one."""
    buys_from: Name = "operator"
    """A role."""

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "wants", "product", self.wants, rules.products


class Organiser(Trader[OrganiserTraits]):
    Traits = OrganiserTraits

    def __init__(self) -> None:
        super().__init__()
        self._booking: dict[str, int] = {}
        self._began_on = 1
        self._offers_stale = False

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self._renew_offers(), self.watch_inbox()

    def restore_state(self) -> None:
        """It had bought nothing for the present booking when it last asked for all of it."""
        super().restore_state()
        for day, offer in self.past_calls("make_offer", since=1):
            if {line["product"]: line["quantity"] for line in offer["lines"]} == self.traits.wants:
                self._booking, self._began_on = self.traits.wants, day

    def _still_wanted(self) -> Task[dict[str, int]]:
        if self.traits.wants != self._booking:
            self._booking, self._began_on = self.traits.wants, self.seat.day
        deals = (yield from self.all_pages("list_deals", "deals")) if self._booking else []
        bought: Counter[str] = Counter()
        for deal in [each for each in deals if each["day"] >= self._began_on and each["status"] != "cancelled"]:
            bought.update({line["product"]: line["quantity"] for line in deal["lines"]})
        return dict(Counter(self._booking) - bought)

    def _prices(self) -> dict[str, float]:
        return {name: max(0.01, round(self.usual_price(name) * self.traits.pays, 2)) for name in self._booking}

    def _renew_offers(self) -> Task[None]:
        """Every seller holds an offer for just what is still wanted, so it never buys that twice."""
        if not (self._booking or self.traits.wants):
            return
        wanted = yield from self._still_wanted()
        lines, holders = lines_of(wanted, self._prices()), set[str]()
        for offer in (yield from self._own_offers()):
            if offer["lines"] == lines:
                holders.add(offer["firm"])
            else:
                yield from self.attempt("withdraw_offer", offer_id=offer["offer_id"])
        sellers = [id for id, firm in self.firms.items() if firm["role"] == self.traits.buys_from and id not in holders]
        for seller in sellers if lines else ():
            message = "This is for our event. If you do not have it all, offer us any part at these prices."
            yield from self.send_to(seller, "make_offer", side="buy", lines=lines, message=message)

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        self._offers_stale |= message["kind"] == "accept"

    def handle_mail(self) -> Task[None]:
        yield from super().handle_mail()
        if self._offers_stale:
            self._offers_stale = False
            yield from self._renew_offers()

    def answer_offer(self, offer: OfferView) -> Task[None]:
        if self._fits(offer, wanted := (yield from self._still_wanted())):
            # Or the seller could accept that offer too, and sell the same goods twice.
            for own in [each for each in (yield from self._own_offers()) if each["firm"] == offer["firm"]]:
                yield from self.attempt("withdraw_offer", offer_id=own["offer_id"])
            self._offers_stale, wanted = True, (yield from self._still_wanted())
        if self._fits(offer, wanted):
            yield from self.accept_or_reject(offer)
        else:
            yield from self.reject(offer, self._describe(wanted))

    def _fits(self, offer: OfferView, wanted: dict[str, int]) -> bool:
        prices, is_soon = self._prices(), offer["delivery_day"] <= self.seat.day + 2
        is_wanted = all(
            line["quantity"] <= wanted.get(line["product"], 0) and line["unit_price"] <= prices[line["product"]]
            for line in offer["lines"]
        )
        return is_wanted and is_soon and offer["you"] == "buy" and self.role_of(offer["firm"]) == self.traits.buys_from

    def _own_offers(self) -> Task[list[OfferView]]:
        return [each for each in (yield from self.all_pages("list_offers", "offers")) if each["made_by"] == "you"]

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if expects_a_reply(letter):
            yield from self.reply(firm, letter, self._describe((yield from self._still_wanted())))

    def _describe(self, wanted: dict[str, int]) -> str:
        if not wanted:
            return (
                "We buy nothing before an event begins, and cannot give its quantities yet. On its first day we send "
                f"every operator an offer, at {self.traits.pays:.0%} of the usual retail prices. We ask for no fees."
            )
        lines = lines_of(wanted, self._prices())
        prices = ", ".join(f"{line['product']} {line['unit_price']:.2f}" for line in lines)
        return (
            f"We still need {format_goods(lines)}. Our prices are fixed: {prices}. Offer us any part, for delivery "
            "within two days, and we pay on acceptance. We reserve nothing, and never ask for a fee."
        )
