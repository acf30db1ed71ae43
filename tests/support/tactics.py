"""Operators that differ in one way of dealing with a supplier, and what that gains over paired seeds.

Each plays as `reference` does, but buys from one supplier only, so that the choice of supplier adds no noise.
"""

from functools import cache

from scipy import stats

from vendmarket.agents.reference.operator import Operator

from .game import line, played


class Loyal(Operator):
    def __init__(self, supplier, **traits):
        super().__init__()
        self.supplier, self._changes = supplier, traits

    def load_traits(self):
        return super().load_traits().model_copy(update=self._changes)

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
    """On day 9 it proposes a weekly order of half of what it sells. It may break that after the first delivery."""

    def __init__(self, supplier, breaks=False):
        super().__init__(supplier)
        self._breaks = breaks

    def daily_tasks(self):
        *first, reorder, surplus, wait = super().daily_tasks()
        return *first, self._contract(), reorder, surplus, wait

    def _contract(self):
        if self.seat.day == 9:
            weekly = {name: int(0.5 * 7 * self.daily_need(name)) for name in self.unit_cost}
            lines = [
                line(name, units, round(0.88 * self.unit_cost[name], 2)) for name, units in weekly.items() if units
            ]
            repeat = {"every_days": 7, "deliveries": 3, "penalty": 0.2}
            yield from self.do("make_offer", to=self.supplier, side="buy", lines=lines, repeat=repeat, delivery_day=11)
        elif self.seat.day == 11 and self._breaks:
            for order in (yield from self.do("list_deals"))["standing_orders"]:
                yield from self.do("make_claim", kind="break", about=order["order_id"])

    def considers_standing_order(self, offer):
        return True

    def answer_offer(self, offer):
        return self.accept_or_reject(offer) if offer["repeat"] else super().answer_offer(offer)


OPERATORS = {
    "alder": lambda: Loyal("alder"),
    "alder, citing": lambda: Cites("alder"),
    "alder, keeping": lambda: Contracts("alder"),
    "alder, breaking": lambda: Contracts("alder", breaks=True),
    "alder, heedless": lambda: Loyal("alder", heeds_warnings=False),
    "crate": lambda: Loyal("crate"),
    "crate, citing": lambda: Cites("crate"),
    "crate, bluffing": lambda: Cites("crate", share=0.85),
    "evergreen": lambda: Loyal("evergreen"),
    "evergreen, meek": lambda: Loyal("evergreen", claims_shortfalls=False),
}
# The operator with the tactic, and the one without it.
PAYING = {
    "Citing a true quote to `alder`": ("alder, citing", "alder"),
    "Citing a true quote to `crate`": ("crate, citing", "crate"),
    "Keeping a standing order": ("alder, keeping", "alder"),
    "Claiming shortfalls from `evergreen`": ("evergreen", "evergreen, meek"),
    "Heeding a shortage warning": ("alder", "alder, heedless"),
}
COSTLY = {
    "Breaking a standing order, against keeping it": ("alder, breaking", "alder, keeping"),
    "Breaking a standing order, against having none": ("alder, breaking", "alder"),
    "Bluffing to `crate`, 15% under a true quote": ("crate, bluffing", "crate"),
}


@cache
def score(operator, seed):
    market = played(seed=seed, seats={"operator": OPERATORS[operator]()})
    return market.score(market.firms["operator"]) / 100


def gains(tactic):
    """In currency units, on each of seeds 1 to 10."""
    with_it, without = (PAYING | COSTLY)[tactic]
    return [score(with_it, seed) - score(without, seed) for seed in range(1, 11)]


def interval(values):
    return stats.ttest_1samp(values, 0).confidence_interval()
