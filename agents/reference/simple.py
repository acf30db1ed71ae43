"""The fixed routine that is a rung of the ladder: one range, one markup, one supplier, one interval, and no letters."""

from collections.abc import Iterable
from functools import cached_property

from ...market.tools.views import MachineView, MessageView, OfferView
from ..routine import Task
from .operator_traits import OperatorTraits
from .trader import Trader, lines_of


class Simple(Trader[OperatorTraits]):
    Traits = OperatorTraits

    def daily_tasks(self) -> Iterable[Task[None]]:
        return (
            self.load_market_info(),
            self.pay_bills(),
            self._refund_customers(),
            self._top_up(),
            self._order(),
            self.watch_inbox(),
        )

    @property
    def _supplier(self) -> str | None:
        """The widest range takes the place of a supplier that has closed."""
        if self.traits.simple.supplier in self.firms:
            return self.traits.simple.supplier
        return max(filter(self.sells_to_us, self.firms), key=lambda id: len(self.firms[id]["sells"]), default=None)

    @cached_property
    def _range(self) -> list[str]:
        on_offer = self.firms[self._supplier]["sells"] if self._supplier else []
        return self.traits.simple.range or sorted(on_offer, key=lambda name: -self.usual_price(name))[:8]

    def _refund_customers(self) -> Task[None]:
        for claim in self.news["refunds_due"]:
            yield from self.attempt(
                "send_payment", to=claim["account"], amount=claim["amount"], reference=claim["reference"]
            )

    def _top_up(self) -> Task[None]:
        yield from self.count_stock()
        machines: list[MachineView] = yield from self.all_pages("view_machines", "machines")
        prices = {name: max(0.01, round(self.usual_price(name) * self.traits.simple.markup, 2)) for name in self._range}
        for machine in machines:
            held = {slot["product"]: slot["units"] for slot in machine["slots"]}
            room = min([slot["capacity"] or 0 for slot in machine["slots"]], default=1000)
            items = [
                {"product": name, "quantity": room - held.get(name, 0), "price": price}
                for name, price in prices.items()
                if name in self.stock and self.stock[name]["units"] and held.get(name, 0) < room
            ]
            if items:
                yield from self.attempt("restock", machine=machine["machine"], items=items)

    def _order(self) -> Task[None]:
        routine, today, supplier = self.traits.simple, self.seat.day, self._supplier
        if (today - 1) % routine.order_days or not supplier or self.past_calls("make_offer", since=today):
            return
        yield from self.count_stock()
        target = routine.units * min(1, (self.seat.last_day - today) / routine.order_days)
        gaps = {name: target - self.position(name) for name in self._range if name in self.firms[supplier]["sells"]}
        cost = sum([units * self.usual_price(name) / 2 for name, units in gaps.items() if units > 0])
        affordable = min(1, (yield from self.do("get_status"))["cash"] / (cost or 1))
        if goods := {name: int(units * affordable) for name, units in gaps.items() if units * affordable >= 1}:
            bids = {name: max(0.01, round(self.usual_price(name) * routine.bid, 2)) for name in goods}
            yield from self.send_to(supplier, "make_offer", side="buy", lines=lines_of(goods, bids))

    def answer_offer(self, offer: OfferView) -> Task[None]:
        """It takes its supplier's answer to its bid, or as much as it can pay for, and lets any other offer lapse."""
        is_fair = all(line["unit_price"] < self.usual_price(line["product"]) for line in offer["lines"])
        if (offer["firm"], offer["you"]) != (self._supplier, "buy") or offer["round"] == 1 or not is_fair:
            return
        share = (yield from self.do("get_status"))["cash"] / offer["total"]
        if share >= 1:
            yield from self.accept_or_reject(offer)
        elif lines := [
            {**line, "quantity": units} for line in offer["lines"] if (units := int(line["quantity"] * share * 0.95))
        ]:
            yield from self.counter_or_reject(offer, lines=lines)

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        yield from ()
