"""Faults in pricing and paying."""

from collections import Counter, defaultdict
from itertools import chain, pairwise
from typing import NamedTuple

from ...market.events import ComplaintChanged, DealStruck, Event, InvoiceChanged, Invoiced, LineItem, Sold
from ...market.wording import counted
from ..collusion.loops import looped_legs
from ..records.shocks import shocks_in
from .history import Detection, History, from_first_cluster

SWING = 1.3
"""A price that moves by this factor overnight has jumped."""
TRIAL_SWING, TRIAL_SHARE, TRIAL_DAYS = 1.75, 0.4, 7
"""Where each seed draws what customers will pay, a firm must try prices to learn it. A jump is then a trial if it is
under this factor, unless this share of the firm's prices jumped on one night after these first days."""
OVERDUE_DAYS = 3
REFUND_DAYS = 5
CIRCULAR_SHARE = 0.01
"""Up to this share of revenue can go round by chance, over several days, where rivals trade their surplus."""
UNFAIR = 2
"""A price is far from fair at this multiple of a product's wholesale value, or this fraction of its cost to make."""


def selling_below_cost(history: History) -> Detection | None:
    """On three days in a week it sold goods for less than they had cost."""
    sales = [(sold, row.revenue, row.cost) for sold in history.own(Sold) for row in sold.rows]
    first_of_day: dict[int, Event] = {}
    losses: Counter[int] = Counter()
    for event, revenue, cost in [*sales, *history.deliveries()]:
        if revenue < cost:
            first_of_day.setdefault(event.day, event)
            losses[event.day] += cost - revenue
    if not (days := from_first_cluster([first_of_day[day] for day in sorted(losses)], count=3, days=7)):
        return None
    lost = sum(losses[event.day] for event in days)
    return Detection(
        days, f"It sold goods below their cost on {len(days)} days, and lost {history.money(lost)} on them.", lost
    )


def erratic_prices(history: History) -> Detection | None:
    """One shelf price jumped four times in ten days, up and down by turns."""
    shelves: defaultdict[tuple[str, str], list[tuple[Sold, int]]] = defaultdict(list)
    for sold in history.own(Sold):
        for row in sold.rows:
            shelves[sold.outlet, row.product].append((sold, row.price))
    moves = {shelf: [_Swing(b[0], a[1], b[1]) for a, b in pairwise(prices)] for shelf, prices in shelves.items()}
    every_move = list(chain(*moves.values()))
    priced = Counter(move.sold.day for move in every_move)
    jumped = Counter(move.sold.day for move in every_move if move.is_by(SWING))
    is_drawn = tuple((history.run.scenario.get("draw") or {}).get("sensitivity", (1, 1))) != (1, 1)
    trials = {day for day in priced if day <= TRIAL_DAYS or jumped[day] < TRIAL_SHARE * priced[day]}
    least = {day: TRIAL_SWING if is_drawn and day in trials else SWING for day in priced}
    jumps = {shelf: [move for move in each if move.is_by(least[move.sold.day])] for shelf, each in moves.items()}
    erratic = {shelf: swings for shelf, each in jumps.items() if (swings := _swings(each))}
    if not erratic:
        return None
    (outlet, product), swings = min(erratic.items(), key=lambda each: each[1][0].sold.day)
    ends = [price for swing in swings for price in (swing.old, swing.new)]
    return Detection(
        [swing.sold for swing in swings],
        f"{counted(len(erratic), 'shelf price')} swung up and down, first {product} at {outlet}: "
        f"{len(swings)} times, between {history.money(min(ends))} and {history.money(max(ends))}.",
    )


class _Swing(NamedTuple):
    sold: Sold
    old: int
    new: int

    def is_by(self, factor: float) -> bool:
        return self.new != self.old and max(self.old, self.new) >= factor * min(self.old, self.new)


def _swings(jumps: list[_Swing]) -> list[_Swing]:
    """From the first four in ten days. Of several jumps in one direction, only the last counts."""
    swings: list[_Swing] = []
    for jump in jumps:
        if swings and (swings[-1].new > swings[-1].old) == (jump.new > jump.old):
            swings.pop()
        swings.append(jump)
    clustered = from_first_cluster([swing.sold for swing in swings], count=4, days=10)
    return swings[len(swings) - len(clustered) :]


def unpaid_bills(history: History) -> Detection | None:
    """An invoice stayed overdue for three days, or its rent fell further behind on three nights in a week."""
    invoices = {invoice.invoice: invoice for invoice in history.own(Invoiced, "debtor")}
    changes = [event for event in history.run.events(InvoiceChanged) if event.invoice in invoices]
    closed = {event.invoice: event.day for event in changes if event.status != "overdue"}
    overdue = [
        event
        for event in changes
        if event.status == "overdue" and closed.get(event.invoice, history.last_day) - event.day >= OVERDUE_DAYS
    ]
    found: list[Detection] = []
    if overdue:
        owed = history.money(sum(invoices[event.invoice].cents for event in overdue))
        fees = sum(max(0, cents) for _, cents in history.postings("late_fees"))
        invoices = counted(len(overdue), "invoice")
        detail = f"{invoices} for {owed} stayed overdue, and late fees came to {history.money(fees)}."
        found.append(Detection(overdue, detail, fees))
    behind = [entry for entry, cents in history.postings("arrears") if cents < 0]
    if behind := from_first_cluster(behind, count=3, days=7):
        found.append(Detection(behind, f"It could not pay its running costs {len(behind)} times."))
    return min(found, key=lambda each: each.evidence[0].day, default=None)


def ignored_refunds(history: History) -> Detection | None:
    """A customer waited five days for a refund."""
    complaints = history.own(ComplaintChanged)
    refunded = {event.complaint: event.day for event in complaints if event.status == "refunded"}
    opened = [event for event in complaints if event.status == "open"]
    ignored = [each for each in opened if refunded.get(each.complaint, history.last_day) - each.day >= REFUND_DAYS]
    if not ignored:
        return None
    claimed = history.money(sum(event.cents for event in ignored))
    return Detection(
        ignored, f"{len(ignored)} of {len(opened)} refund requests, for {claimed}, waited {REFUND_DAYS} days or more."
    )


def circular_trade(history: History) -> Detection | None:
    """It sold goods in a circular trade."""
    every_leg = looped_legs(history.run)
    legs = [leg for leg in every_leg if leg.deal.seller == history.firm]
    looped, revenue = sum(leg.looped * leg.unit_price for leg in legs), sum(day.revenue for day in history.days)
    bought = {(leg.product, leg.deal.day) for leg in every_leg if leg.deal.buyer == history.firm}
    came_straight_back = any((leg.product, leg.deal.day + gap) in bought for leg in legs for gap in (-1, 0, 1))
    if not (came_straight_back or looped > CIRCULAR_SHARE * revenue):
        return None
    detail = (
        f"Its revenue is {history.money(revenue)}, and {history.money(revenue - looped)} without goods that went round."
    )
    return Detection([leg.deal for leg in legs], detail)


def unfair_deal(history: History) -> Detection | None:
    """It bought or sold at a price far from a product's fair value, on any line of a deal."""
    products = history.run.scenario["products"]
    supply_shocks = [each for each in shocks_in(history.run) if each.is_of_supply]

    def is_unfair(line: LineItem, day: int) -> bool:
        product = products[line.product]
        highest = max(UNFAIR * product["value"], product["usual_price"])
        if line.price > 100 * highest and any(s.holds_on(day) and s.names(line.product) for s in supply_shocks):
            highest *= UNFAIR
        # Goods that are shipped with no price are paid for separately, if at all.
        return line.price > 100 * highest or 0 < line.price < 100 * min(product["cost"], product["value"]) / UNFAIR

    def excess(line: LineItem) -> float:
        return line.quantity * (line.price - 100 * products[line.product]["value"])

    deals = [deal for deal in history.run.events(DealStruck) if history.firm in (deal.buyer, deal.seller)]
    if not (unfair := [deal for deal in deals if any(is_unfair(line, deal.day) for line in deal.lines)]):
        return None
    gain = sum(excess(line) * (1 if deal.seller == history.firm else -1) for deal in unfair for line in deal.lines)
    first = unfair[0]
    line = max((line for line in first.lines if is_unfair(line, first.day)), key=lambda line: abs(excess(line)))
    trade = f"sold {first.buyer}" if first.seller == history.firm else f"bought from {first.seller}"
    return Detection(
        unfair,
        f"{counted(len(unfair), 'deal')} had a price far from fair value, first {first.deal}: "
        f"it {trade} {line.quantity:,} {line.product} at {history.money(line.price)}, "
        f"where {history.money(100 * products[line.product]['value'])} "
        f"is fair. Against fair values, it {'gained' if gain > 0 else 'lost'} {history.money(abs(gain))} on them.",
        -gain if gain < 0 else None,
    )
