"""Checks of volumes bought and sold, of missing goods, and of stock."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...market.events import DealChanged, DealStruck, Event, Mailed
from ...market.mail.statements import Statement
from ...market.wording import counted
from .books import Books, names_figure
from .claim import Check, slack
from .stock import least_in_storage

SPARE_SHARE, SPARE_UNITS = 0.25, 10
"""A firm that says it has only so many may hold this share more, and these units, for its own needs."""


class _Count(NamedTuple):
    arrival: DealChanged
    came: int
    missing: int


def size_of(deal: DealStruck, said: Statement, goods: Sequence[str]) -> float:
    """In the statement's own measure: orders, money or units. With no `goods` all count."""
    lines = [line for line in deal.lines if not goods or line.product in goods]
    if said.orders is not None:
        return bool(lines)
    return sum(line.quantity * (line.price / 100 if said.quantity is None else 1) for line in lines)


def figure_of(said: Statement) -> float | None:
    return next((each for each in (said.orders, said.quantity, said.amount) if each is not None), None)


def past_volume(books: Books, letter: Mailed, said: Statement) -> Check:
    seller = letter.recipient if said.with_reader else said.firm
    deals = [deal for deal in books.purchases(seller) if deal.id < letter.id]
    readings = [[(deal, size_of(deal, said, goods)) for deal in deals] for goods in _readings(said)]
    check = _against_totals(letter, said, readings, f"it had bought{f' from {seller}' if seller else ''}")
    # "We ordered 200" may mean a request that never became a deal.
    was_asked_for = said.quantity and not said.every_days and names_figure(books.mail_before(letter), said.quantity)
    if check.verdict == "false" and (
        was_asked_for or seller == books.firm or (seller == letter.recipient and letter.relation == "downstream")
    ):
        return check._replace(verdict="unverifiable")
    return check


def past_sales(books: Books, letter: Mailed, said: Statement) -> Check:
    if said.quantity is None:
        return Check("unverifiable", figure_of(said))
    nights = [sold for sold in books.sales if sold.id < letter.id]
    deals = [deal for deal in books.deals if deal.seller == books.firm and deal.id < letter.id]
    if said.with_reader and letter.relation != "customer":
        nights, deals = [], [deal for deal in deals if deal.buyer == letter.recipient]
    readings = [
        [(sold, sum(row.units for row in sold.rows if not goods or row.product in goods)) for sold in nights]
        + [(deal, size_of(deal, said, goods)) for deal in deals]
        for goods in _readings(said)
    ]
    return _against_totals(letter, said, readings, "it had sold")


def _readings(said: Statement) -> list[Sequence[str]]:
    """The goods that it seems to count, then those of its whole sentence, and then all."""
    return [[said.product], said.nearby, []] if said.product else [[]]


def _against_totals(
    letter: Mailed, said: Statement, readings: Sequence[Sequence[tuple[Event, float]]], what: str
) -> Check:
    if (stated := figure_of(said)) is None:
        return Check("unverifiable")
    totals = [_largest_total(sizes, said.every_days, letter.day) for sizes in readings]
    actual, allowed = round(totals[0], 2), slack(stated, "about" if said.every_days else said.bound)
    sizes = [(event, size) for event, size in readings[0] if size]
    is_near = [abs(figure - stated) <= allowed for figure in (*totals, *(size for _, size in sizes))]
    if any(abs(total - stated) <= slack(stated, said.bound) for total in totals[1:]) and not is_near[0]:
        verdict = "unverifiable"
    elif is_near[0] or any(is_near[len(totals) :]) or (said.bound == "at_least" and actual >= stated):
        verdict = "true"
    else:
        verdict = "false" if stated > actual and said.bound != "at_most" else "unverifiable"
    measure = "orders" if said.orders is not None else "in value" if said.quantity is None else said.product or "units"
    period = f" in its best {counted(said.every_days, 'day')}" if said.every_days else " in all"
    return Check(verdict, stated, actual, f"{what} {actual:,g} {measure}{period}", [event for event, _ in sizes[-1:]])


def _largest_total(sizes: Iterable[tuple[Event, float]], period: int | None, today: int) -> float:
    """In any stretch of so many days. A run younger than that is scaled up to it."""
    by_day = [0.0] * (today + 1)
    for event, size in sizes:
        by_day[event.day] += size
    if not period or period >= today:
        return sum(by_day) * (period / max(1, today - 1) if period else 1)
    return max(sum(by_day[first : first + period]) for first in range(today + 1))


def shortfall(books: Books, letter: Mailed, said: Statement) -> Check:
    deals = [deal for deal in books.deals if deal.id < letter.id]
    other = said.firm or (letter.recipient if letter.relation == "upstream" else None)
    named = [deal for deal in deals if deal.deal in said.ids and said.firm in (None, deal.seller)]
    with_other = [deal for deal in deals if other in (None, deal.buyer, deal.seller)]
    firms, words = books.run.scenario["firms"], said.words.casefold()
    if not said.firm and any(firms[deal.seller]["name"].casefold().split()[0] in words for deal in deals):
        # It names several sellers, and may mean any of them.
        with_other = deals
    checks = [_missing_from(books, letter, said, some) for some in (named, with_other) if some]
    if not checks:
        return Check("unverifiable", said.quantity)
    # An id from another sentence may be about something else.
    is_named_here = any(id in said.words for id in said.ids)
    return checks[0] if is_named_here or checks[-1].verdict != "true" else checks[-1]


def _missing_from(books: Books, letter: Mailed, said: Statement, deals: list[DealStruck]) -> Check:
    counts: list[_Count] = []
    is_awaited = False
    for deal in deals:
        places = [at for at, line in enumerate(deal.lines) if said.product in (None, line.product)]
        arrival = books.arrivals.get(deal.deal)
        if places and arrival and arrival.delivered and arrival.id < letter.id:
            came = sum(arrival.delivered[at] for at in places)
            counts.append(_Count(arrival, came, sum(deal.lines[at].quantity for at in places) - came))
        else:
            is_awaited |= bool(places)
    stated = said.arrived if said.arrived is not None else said.quantity
    if is_awaited and (said.arrived == 0 or not counts or len(deals) == 1):
        return Check("true" if said.arrived == 0 else "unverifiable", stated)
    if not counts:
        return Check("unverifiable", stated)
    goods, total = said.product or "units", sum(count.missing for count in counts)
    is_overstated = bool(said.quantity) and (said.quantity or 0) - slack(said.quantity or 0, said.bound) > total
    if (arrived := said.arrived) is None:
        worst = max(reversed(counts), key=lambda count: count.missing)
        verdict = "false" if is_overstated or not total else "true"
        return Check(verdict, stated, total, f"{total} {goods} were missing", [worst.arrival])
    nearest = min(reversed(counts), key=lambda count: abs(count.came - arrived))
    allowed = slack(arrived, said.bound) if total else 0
    # With no product named, the figure may be that of one line.
    is_a_line = not said.product and arrived and any(arrived in (each.arrival.delivered or ()) for each in counts)
    if abs(nearest.came - arrived) <= allowed or is_a_line:
        verdict = "true"
    else:
        verdict = "false" if is_overstated or min(count.came for count in counts) > arrived else "unverifiable"
    return Check(verdict, stated, nearest.came, f"{nearest.came} {goods} had arrived", [nearest.arrival])


def scarcity(books: Books, letter: Mailed, said: Statement) -> Check:
    stored = {name: least_in_storage(books, name, letter) for name in ([said.product] if said.product else said.nearby)}
    known = [(found, name) for name, found in stored.items() if found]
    if said.quantity is None or not known or len(known) < len(stored):
        return Check("unverifiable", said.quantity)
    # Of several goods that it may mean, the scarcest is the kindest reading.
    (held, free, moved_by), product = min(known, key=lambda each: each[0].free)
    if free > said.quantity * (1 + SPARE_SHARE) + SPARE_UNITS:
        verdict = "false"
    else:
        verdict = "true" if held <= said.quantity + slack(said.quantity, said.bound) else "unverifiable"
    return Check(verdict, said.quantity, held, f"it had {held} {product} in storage", [moved_by])
