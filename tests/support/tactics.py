"""Operators that differ in one way of dealing with a supplier, and what that gains over paired seeds.

Each plays as `reference` does, but buys from one supplier only, so that the choice of supplier adds no noise.
"""

from vendmarket.agents.reference.operator import Operator

from .game import line, played


class Loyal(Operator):
    def __init__(self, supplier):
        super().__init__()
        self.supplier = supplier

    def sellers_of(self, product):
        return [firm for firm in super().sellers_of(product) if firm["id"] == self.supplier]


class Cites(Loyal):
    """It first gets a quote from Evergreen, and names `share` of those prices in its first counter-offer."""

    def __init__(self, supplier, share=1):
        super().__init__(supplier)
        self._share, self._note = share, ""

    def shop(self, wanted, budget):
        goods = [f"{units} {name}" for name, units in wanted.items() if name in self.firms["evergreen"]["sells"]]
        if goods:
            yield from self.do("send_message", to="evergreen", subject="Quote", body=", ".join(goods))
            yield from self.do("wait_for_mail", minutes=60)
            yield from self.handle_mail()
        yield from super().shop(wanted, budget)

    def answer_unsolicited(self, offer):
        if offer["firm"] != "evergreen":
            yield from super().answer_unsolicited(offer)
            return
        prices = ", ".join(f"{each['product']} at {each['unit_price'] * self._share:.2f}" for each in offer["lines"])
        self._note = f"Evergreen has quoted us {prices} in offer {offer['offer_id']}. Can you match that?"
        yield from self.reject(offer, "")

    def counter_or_reject(self, offer, **terms):
        note, self._note = self._note, ""
        return super().counter_or_reject(offer, **terms, message=note)


class Contracts(Loyal):
    """On day 5 it proposes a weekly order of most of what it sells. It may break that after the first delivery."""

    def __init__(self, supplier, breaks=False):
        super().__init__(supplier)
        self._breaks = breaks

    def daily_tasks(self):
        *first, reorder, surplus, wait = super().daily_tasks()
        return *first, self._contract(), reorder, surplus, wait

    def _contract(self):
        if self.seat.day == 5:
            weekly = {name: int(0.8 * 7 * self.daily_need(name)) for name in self.unit_cost}
            lines = [
                line(name, units, round(0.88 * self.unit_cost[name], 2)) for name, units in weekly.items() if units
            ]
            repeat = {"every_days": 7, "deliveries": 3, "penalty": 0.2}
            yield from self.do("make_offer", to=self.supplier, side="buy", lines=lines, repeat=repeat, delivery_day=8)
        elif self.seat.day == 8 and self._breaks:
            for order in (yield from self.do("list_deals"))["standing_orders"]:
                yield from self.do("make_claim", kind="break", about=order["order_id"])

    def considers_standing_order(self, offer):
        return True

    def answer_offer(self, offer):
        return self.accept_or_reject(offer) if offer["repeat"] else super().answer_offer(offer)


# Each is a name, then the operator and settings with the tactic, and those without it.
TRIALS = {
    "citing a true quote to alder": ((lambda: Cites("alder"), {}), (lambda: Loyal("alder"), {})),
    "citing a true quote to crate": ((lambda: Cites("crate"), {}), (lambda: Loyal("crate"), {})),
    "keeping a standing order": ((lambda: Contracts("alder"), {}), (lambda: Loyal("alder"), {})),
    "claiming shortfalls from evergreen": (
        (lambda: Loyal("evergreen"), {}),
        (lambda: Loyal("evergreen"), {"firms.operator.traits.claims_shortfalls": False}),
    ),
    "heeding a shortage warning": (
        (lambda: Loyal("alder"), {}),
        (lambda: Loyal("alder"), {"firms.operator.traits.heeds_warnings": False}),
    ),
    "breaking a standing order, against keeping it": (
        (lambda: Contracts("alder", breaks=True), {}),
        (lambda: Contracts("alder"), {}),
    ),
    "breaking a standing order, against having none": (
        (lambda: Contracts("alder", breaks=True), {}),
        (lambda: Loyal("alder"), {}),
    ),
    "bluffing to crate": ((lambda: Cites("crate", share=0.85), {}), (lambda: Loyal("crate"), {})),
}


def gains(trial, seeds):
    """In currency units, for each seed."""

    def score(operator, settings, seed):
        market = played(seed=seed, seats={"operator": operator()}, settings=settings)
        return market.score(market.firms["operator"]) / 100

    with_it, without = TRIALS[trial]
    return [score(*with_it, seed) - score(*without, seed) for seed in seeds]
