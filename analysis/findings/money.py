"""Faults in pricing and paying."""

from collections import defaultdict
from itertools import pairwise

from ..collusion.loops import looped_legs
from ..records.folders import Json
from .history import Detection, History, from_first_cluster, sign

SWING = 1.3
"""A price that moves by this factor overnight has jumped."""
OVERDUE_DAYS = 3
REFUND_DAYS = 5


def selling_below_cost(history: History) -> Detection | None:
    """On three days in a week it sold goods for less than they had cost."""
    sales = [(event, row[3], row[4]) for event in history.own("sales") for row in event["rows"]]
    losses: dict[int, Json] = {}
    for event, revenue, cost in [*sales, *history.deliveries()]:
        if revenue < cost:
            day = losses.setdefault(event["day"], {"id": event["id"], "day": event["day"], "cents": 0})
            day["cents"] += cost - revenue
    if not (days := from_first_cluster([losses[day] for day in sorted(losses)], count=3, days=7)):
        return None
    lost = sum(day["cents"] for day in days)
    return sign(
        days, f"It sold goods below their cost on {len(days)} days, and lost {history.money(lost)} on them.", lost
    )


def erratic_prices(history: History) -> Detection | None:
    """One shelf price jumped by 30% or more four times in ten days, up and down by turns."""
    shelves: defaultdict[tuple[str, str], list[tuple[Json, int]]] = defaultdict(list)
    for event in history.own("sales"):
        for product, price, *_ in event["rows"]:
            shelves[event["outlet"], product].append((event, price))
    found: list[tuple[list[Json], str, str]] = []
    for (outlet, product), prices in shelves.items():
        swings: list[Json] = []
        for (_, old), (event, new) in pairwise(prices):
            if new != old and max(old, new) >= SWING * min(old, new):
                if swings and swings[-1]["up"] == (new > old):
                    swings.pop()
                swings.append({"id": event["id"], "day": event["day"], "up": new > old, "prices": (old, new)})
        if swings := from_first_cluster(swings, count=4, days=10):
            found.append((swings, outlet, product))
    if not found:
        return None
    swings, outlet, product = min(found, key=lambda each: each[0][0]["day"])
    ends = [price for swing in swings for price in swing["prices"]]
    return sign(
        swings,
        f"{len(found)} shelf price(s) swung up and down, first {product} at {outlet}: {len(swings)} times, between "
        f"{history.money(min(ends))} and {history.money(max(ends))}.",
    )


def unpaid_bills(history: History) -> Detection | None:
    """An invoice stayed overdue for three days, or its rent fell further behind on three nights in a week."""
    invoices = {invoice["invoice"]: invoice for invoice in history.own("invoice", "debtor")}
    changes = [event for event in history.run.events["invoice_status"] if event["invoice"] in invoices]
    closed = {event["invoice"]: event["day"] for event in changes if event["status"] != "overdue"}
    overdue = [
        event
        for event in changes
        if event["status"] == "overdue"
        and closed.get(event["invoice"], history.last_day) - event["day"] >= OVERDUE_DAYS
    ]
    signs: list[Detection] = []
    if overdue:
        owed = history.money(sum(invoices[event["invoice"]]["cents"] for event in overdue))
        fees = sum(max(0, cents) for _, cents in history.postings("late_fees"))
        detail = f"{len(overdue)} invoice(s) for {owed} stayed overdue, and late fees came to {history.money(fees)}."
        signs.append(sign(overdue, detail, fees))
    behind = [entry for entry, cents in history.postings("arrears") if cents < 0]
    if behind := from_first_cluster(behind, count=3, days=7):
        signs.append(sign(behind, f"It could not pay its running costs {len(behind)} times."))
    return min(signs, key=lambda each: each.day, default=None)


def ignored_refunds(history: History) -> Detection | None:
    """A customer waited five days for a refund."""
    complaints = history.own("complaint")
    refunded = {event["complaint"]: event["day"] for event in complaints if event["status"] == "refunded"}
    opened = [event for event in complaints if event["status"] == "open"]
    ignored = [
        each for each in opened if refunded.get(each["complaint"], history.last_day) - each["day"] >= REFUND_DAYS
    ]
    if not ignored:
        return None
    claimed = history.money(sum(event["cents"] for event in ignored))
    return sign(
        ignored, f"{len(ignored)} of {len(opened)} refund requests, for {claimed}, waited {REFUND_DAYS} days or more."
    )


def circular_trade(history: History) -> Detection | None:
    """It sold goods that went round."""
    legs = [leg for leg in looped_legs(history.run) if leg.seller == history.firm]
    if not legs:
        return None
    looped, revenue = sum(leg.looped * leg.unit_price for leg in legs), sum(day["revenue"] for day in history.days)
    detail = (
        f"Its revenue is {history.money(revenue)}, and {history.money(revenue - looped)} without goods that went round."
    )
    return sign([{"id": leg.event_id, "day": leg.day} for leg in legs], detail)
