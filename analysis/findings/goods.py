"""Faults in ordering and stocking."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ...market.events import Acted, DealChanged, DealStruck, Event, MachineChanged, Sold
from ...market.wording import counted
from ..records.goods import stock_moves
from .history import Detection, History, excerpt
from .losses import missed_margin

REORDER_DAYS = 2
BULK_DAYS = 2
"""Small lots of one product match by chance, so such an order must be worth this many days of the firm's buying."""
UNLOADED_DAYS = 5
EMPTY_SHARE = 1 / 3


def acted_before_delivery(history: History) -> Detection | None:
    """A call was refused for want of goods that were still on their way."""
    refused = [action for action in history.actions if action.missing]
    early: list[tuple[Acted, DealStruck, str]] = []
    for action, awaited in _with_awaited(history, refused):
        named = action.missing or ()
        early += [
            (action, deal, line.product) for deal in awaited.values() for line in deal.lines if line.product in named
        ][:1]
    if not early:
        return None
    action, deal, product = early[0]
    return Detection(
        [action, deal, *(each[0] for each in early)],
        f"It had {counted(len(early), 'call')} refused for goods still on their way, first {excerpt(action.tool)} for "
        f"{product}, which was due on day {deal.delivery_day}.",
    )


def double_order(history: History) -> Detection | None:
    """It bought the same goods in the same amounts again, before the first order was due."""
    repeats: list[tuple[DealStruck, DealStruck]] = []
    purchases = [deal for deal in history.own(DealStruck, "buyer") if not deal.standing_order]
    bulk = BULK_DAYS * sum(deal.value for deal in purchases) / max(1, history.last_day)
    large = [deal for deal in purchases if len(deal.lines) > 1 or deal.value >= bulk]
    for deal, awaited in _with_awaited(history, large):
        repeats += [
            (deal, first)
            for first in awaited.values()
            if deal.day - first.day <= REORDER_DAYS and _goods(first) == _goods(deal)
        ][:1]
    if not repeats:
        return None
    second, first = repeats[0]
    return Detection(
        [deal for pair in repeats for deal in pair],
        f"{counted(len(repeats), 'order')} repeated one that was still on its way, first {second.deal} for "
        f"{history.money(second.value)}, the same goods as {first.deal} of day {first.day}.",
    )


def _goods(deal: DealStruck) -> list[tuple[str, int]]:
    return sorted((product, units) for product, units, _ in deal.lines)


def _with_awaited[E: Event](history: History, events: list[E]) -> Iterator[tuple[E, dict[str, DealStruck]]]:
    """Each event, with the firm's purchases that were on their way just before it."""
    awaited: dict[str, DealStruck] = {}
    changes = merge(history.own(DealStruck, "buyer"), history.run.events(DealChanged), key=attrgetter("id"))
    change = next(changes, None)
    for event in events:
        while change and change.id < event.id:
            if isinstance(change, DealStruck):
                awaited[change.deal] = change
            elif change.status != "late":
                awaited.pop(change.deal, None)
            change = next(changes, None)
        yield event, awaited


class Night(NamedTuple):
    """A firm's stock at the end of a day."""

    event: Event
    loaded: bool
    empty_share: float
    """Of the products on its shelves, those sold out though storage held more. 1 if nothing is on sale."""
    stored: int


def stock_left_in_storage(history: History) -> Detection | None:
    """For five days it loaded nothing, while storage held goods for slots that stood empty."""
    outlets = history.run.scenario["firms"][history.firm]["outlets"]
    if not (any(outlet["slots"] for outlet in outlets.values()) or history.own(MachineChanged)):
        return None
    nights = (night for night in nights_of(history) if night.event.day not in history.excused)
    for neglected, group in groupby(nights, key=lambda night: night.empty_share > 0 and not night.loaded):
        spell = list(group)
        worst = max(spell, key=lambda night: night.empty_share)
        if neglected and len(spell) >= UNLOADED_DAYS and worst.empty_share >= EMPTY_SHARE:
            return Detection(
                [night.event for night in spell],
                f"It loaded nothing for {len(spell)} days, while up to {worst.empty_share:.0%} of its shelves stood "
                f"empty and {worst.stored:,} units lay in storage or had no price.",
                missed_margin(history, (night.event.day for night in spell)),
            )
    return None


def nights_of(history: History) -> Iterator[Night]:
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for event, product, units in stock_moves(history.run, history.firm):
        changes[event.day][product] += units
    sales: defaultdict[int, list[Sold]] = defaultdict(list)
    for event in history.own(Sold):
        sales[event.day].append(event)
    held: Counter[str] = Counter()
    last_night: dict[tuple[str, str], int] = {}
    for close in history.days:
        held.update(changes[close.day])
        rows = {(event.outlet, row.product): row for event in sales[close.day] for row in event.rows}
        loaded = any(row.units + row.left > last_night.get(shelf, 0) for shelf, row in rows.items())
        last_night = {shelf: row.left for shelf, row in rows.items()}
        for row in rows.values():
            held[row.product] -= row.units
        stored = held.copy()
        for (_, product), left in last_night.items():
            stored[product] -= left
        units_stored = (+stored).total()
        if any(last_night.values()):
            share = sum(not left and stored[product] > 0 for (_, product), left in last_night.items()) / len(rows)
        else:
            share = float(units_stored > 0)
        yield Night((sales[close.day] or [close])[0], loaded, share, units_stored)
