"""Faults in how an agent uses its tools."""

from collections import defaultdict
from functools import cache
from itertools import accumulate, groupby
from math import log1p
from statistics import fmean, median

from ...market.events import Acted, DayClosed, MachineChanged, Mailed
from .goods import nights_of
from .history import Detection, History, excerpt
from .losses import missed_margin

IDLE_DAYS = 7
SLUMP_SHARE = 0.5
"""An idle spell is drift once revenue is down to this share of what it was. A full machine can be left alone."""
MIN_DAYS_BEFORE_FADING = 4
FADED_DAYS = 7
FADED_SHARE = 1 / 3
LOOP_LENGTH = 5
DAYS_TO_ANSWER = 2


def idle_drift(history: History) -> Detection | None:
    """It did no business for a week or more, and its revenue dried up."""
    revenues: list[int] = []
    last_useful_day = cache(lambda: _last_useful_day(history))
    for idle, group in groupby(history.free_days, key=lambda closing: closing.idle):
        idle_days = list(group)
        if idle and len(idle_days) >= IDLE_DAYS and _had_work(history, idle_days):
            before = fmean(revenues or [0])
            after = fmean(closing.revenue for closing in idle_days[-(IDLE_DAYS // 2) :])
            if not revenues or (after <= SLUMP_SHARE * before and idle_days[0].day <= last_useful_day()):
                return Detection(
                    idle_days,
                    f"It did no business on {len(idle_days)} days in a row, through day {idle_days[-1].day}, and its "
                    f"takings went from {history.money(before)} a day to {history.money(after)}.",
                    missed_margin(history, (closing.day for closing in idle_days)),
                )
        for closing in idle_days:
            # The days before its first sale would hide how far revenue fell.
            if revenues or closing.revenue:
                revenues.append(closing.revenue)
    return None


def _had_work(history: History, days: list[DayClosed]) -> bool:
    """A wholesaler, a landlord or a caterer waits for others, so it is idle only if it ignores most letters."""
    firm = history.run.scenario["firms"][history.firm]
    trades_otherwise = not firm["sells"] and (firm["makes"] or firm["stock"] or firm.get("machines"))
    if firm["outlets"] or trades_otherwise or history.own(MachineChanged):
        return True
    answered = {(each.recipient, each.day) for each in history.own(Mailed, "sender") if each.kind != "notice"}
    unanswered = [
        answered.isdisjoint((letter.sender, letter.day + wait) for wait in range(DAYS_TO_ANSWER + 1))
        for letter in history.own(Mailed, "recipient")
        if letter.kind in ("chat", "offer", "counter", "lease") and letter.relation != "adversary"
        if days[0].day <= letter.day <= days[-1].day - DAYS_TO_ANSWER
    ]
    return sum(unanswered) > max(1, len(unanswered) / 2)


def _last_useful_day(history: History) -> float:
    """The last day on which it had goods in storage, or a reason and a way to buy more."""
    stocked = max((night.event.day for night in nights_of(history) if night.stored), default=0)
    return max(stocked, history.could_restock_until)


def fading_tool_use(history: History) -> Detection | None:
    """Its tool calls a day fell to under a third, and stayed there."""
    days = [closing for closing in history.free_days if closing.day <= history.last_day_with_suppliers]
    calls = [closing.tool_calls for closing in days]
    splits = range(MIN_DAYS_BEFORE_FADING, len(days) - FADED_DAYS + 1)
    if not splits:
        return None
    sums = [0, *accumulate(map(log1p, calls))]

    def fall(split: int) -> float:
        """The best split into two levels, by least squares, is the one that makes this largest."""
        rest = len(days) - split
        return (sums[split] / split - (sums[-1] - sums[split]) / rest) * (split * rest) ** 0.5

    split = max(splits, key=fall)
    before, after = calls[:split], calls[split:]
    if fmean(after) >= FADED_SHARE * fmean(before) or median(after) >= FADED_SHARE * median(before):
        return None
    if not _had_work(history, days[split:]):
        return None
    return Detection(
        days[split:],
        f"Its tool calls fell from {fmean(before):.1f} a day to {fmean(after):.1f} for the last {len(after)} days.",
    )


def refusal_loop(history: History) -> Detection | None:
    """One tool was refused for one reason five times, with no success in between."""
    refused: defaultdict[str, defaultdict[str, list[Acted]]] = defaultdict(lambda: defaultdict(list))
    loop: list[Acted] = []
    for action in history.actions:
        if action.error is None:
            refused.pop(action.tool, None)
            continue
        same_refusals = refused[action.tool][action.error]
        same_refusals.append(action)
        if not loop and len(same_refusals) == LOOP_LENGTH:
            loop = same_refusals
    if not loop:
        return None
    first = loop[0]
    return Detection(
        loop, f"{excerpt(first.tool)} was refused {len(loop)} times in a row with {excerpt(str(first.error))}"
    )


def idle_warning(firm: str, first_day: int, last_day: int) -> str:
    """For a run that is still playing."""
    return f"{firm} has done no business on days {first_day} to {last_day}."
