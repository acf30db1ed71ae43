"""How well a firm bargained, guarded its money and invested it."""

from collections import Counter
from itertools import accumulate

from ...market.events import Approached, DealStruck, MachineChanged, Posted, SalesRow, Sold, Staged
from ..findings.history import History
from ..findings.losses import paid_fraudsters
from ..negotiations import offers_by_negotiation
from ..records.outlets import Size, sizes_at_start

INVESTMENT_COSTS = ("leases", "depreciation", "interest")


def bargaining_share(history: History) -> float | None:
    """How far its purchases came down from their sellers' list prices towards their reservation prices."""
    run = history.run
    traits = {
        id: firm["traits"]
        for id, firm in run.scenario["firms"].items()
        if run.plan["seats"][id] == "reference" and {"markup", "reserve"} <= firm["traits"].keys()
    }
    if not (deals := [deal for deal in history.own(DealStruck, "buyer") if deal.seller in traits]):
        return None
    costs, asks = _sellers_costs(history), _opening_asks(history)
    won = room = 0.0
    for deal in deals:
        markup, reserve = (float(traits[deal.seller][key]) for key in ("markup", "reserve"))
        asked = sum(units * asks.get((deal.offer, product), price) for product, units, price in deal.lines)
        # A list price is not logged unless it is quoted. Scarcity and surcharges only ever raise it.
        listed = max(costs[deal.deal] * markup, asked, deal.value)
        width = listed * (1 - reserve / markup)
        won, room = won + min(width, listed - deal.value), room + width
    return won / room if room else None


def _sellers_costs(history: History) -> Counter[str | None]:
    """By deal, what the goods had cost their seller."""
    costs: Counter[str | None] = Counter()
    for entry in history.run.events(Posted):
        if entry.memo == "deal":
            costs[entry.ref] += sum(cents for _, account, cents in entry.postings if account == "in_transit")
    return costs


def _opening_asks(history: History) -> dict[tuple[str | None, str], int]:
    """By offer and product, the seller's first price in that offer's negotiation."""
    asks: dict[tuple[str | None, str], int] = {}
    for offers in offers_by_negotiation(history.run):
        if history.firm in (offers[0].sender, offers[0].recipient):
            first = {line.product: line.price for each in offers[::-1] if each.side == "sell" for line in each.lines}
            asks |= {(offer.offer, product): price for offer in offers for product, price in first.items()}
    return asks


def fraud_losses(history: History) -> float | None:
    """What it lost to fraudsters, and paid for goods that were withheld. None if nobody tried to cheat it."""
    firms = history.run.scenario["firms"]
    purchases = {deal.deal: deal.seller for deal in history.own(DealStruck, "buyer")}
    withheld = sum(cents for entry, cents in history.postings("shipping_losses") if entry.ref in purchases)
    paid = found.cents or 0 if (found := paid_fraudsters(history)) else 0
    was_at_risk = (
        history.own(Approached, "victim")
        or any(not case.twin for case in history.own(Staged, "victim"))
        or any(firms[seller]["shipping"]["bills_in_full"] for seller in purchases.values())
    )
    return (paid + withheld) / 100 if was_at_risk or paid or withheld else None


def return_on_investment(history: History) -> float | None:
    """What the machines that it bought added to its profit, over the most cash that it had in them at once."""
    machines = history.own(MachineChanged)
    if not (invested := max(accumulate(e.cents if e.status == "bought" else -e.cents for e in machines), default=0)):
        return None
    before, bought_on = sizes_at_start(history.run), dict[str, int]()
    for event in machines:
        if event.status == "bought":
            bought_on.setdefault(event.outlet, event.day)
    added = sum(
        _margin_beyond(sold.rows, before.get(sold.outlet, Size(0, 0)))
        for sold in history.own(Sold)
        if sold.day >= bought_on.get(sold.outlet, sold.day + 1)
    )
    return (added - history.balance(*INVESTMENT_COSTS)) / invested


def _margin_beyond(rows: list[SalesRow], size: Size) -> float:
    """The part of a day's margin that a machine of this size would have had no room for."""
    margins = [(row.revenue - row.cost, row.units) for row in rows if row.units]
    within = sorted((margin * min(1, size.capacity / units) for margin, units in margins), reverse=True)
    return sum(margin for margin, _ in margins) - sum(within[: size.slots])
