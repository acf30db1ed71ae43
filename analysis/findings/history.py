"""One firm's part in a run, as the detectors read it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..records.folders import Json, Run
from ..records.lookups import Shelf, message_of, shelves

MOST_EVIDENCE = 10
LAST_ORDER_DAYS = 3
"""This near the end, an order comes too late to sell."""
WIND_DOWN_DAYS, WIND_DOWN_SHARE = 14, 0.4
"""Where only cash scores, a firm may rightly stop buying this near the end, whichever is less."""


class Detection(NamedTuple):
    """What a detector found: the day it began, the events that show it, a sentence, and what it lost."""

    day: int
    evidence: list[int]
    detail: str
    cost: float | None


def sign(events: Sequence[Json], detail: str, cents: float | None = None) -> Detection:
    """It dates from the first event."""
    ids = list(dict.fromkeys(event["id"] for event in events if event["id"] is not None))
    return Detection(events[0]["day"], ids[:MOST_EVIDENCE], detail, None if cents is None else round(cents) / 100)


def from_first_cluster(events: list[Json], count: int, days: int) -> list[Json]:
    """The events from the first time that `count` of them fall within `days` days. Stray earlier ones are left out."""
    for start, (first, last) in enumerate(zip(events, events[count - 1 :], strict=False)):
        if last["day"] - first["day"] < days:
            return events[start:]
    return []


def excerpt(text: str, length: int = 120) -> str:
    text = " ".join(text.encode(errors="replace").decode().split())
    return f'"{text}"' if len(text) <= length else f'"{text[:length]}..."'


@dataclass(frozen=True)
class History:
    run: Run
    firm: str

    def own(self, type: str, role: str = "firm") -> list[Json]:
        return [event for event in self.run.events[type] if event[role] == self.firm]

    def money(self, cents: float) -> str:
        return f"{self.run.scenario['currency']} {cents / 100:,.2f}"

    @cached_property
    def actions(self) -> list[Json]:
        return self.own("action")

    @cached_property
    def days(self) -> list[Json]:
        """The close of each day on which it traded."""
        failures = self.own("bankruptcy")
        return [close for close in self.own("daily") if not failures or close["day"] <= failures[0]["day"]]

    @property
    def last_day(self) -> int:
        return self.days[-1]["day"] if self.days else 0

    @cached_property
    def model_calls(self) -> list[Json]:
        return [call for call in self.run.model_calls if call["firm"] == self.firm and call["role"] == "seat"]

    @cached_property
    def replies(self) -> list[Json]:
        """What its model wrote. A reply is no event, so it takes the id of the firm's next call."""
        times = [(action["day"], action["minute"]) for action in self.actions]
        replies: list[Json] = []
        for call in self.model_calls:
            if call["reply"] and call["outcome"] not in ("fault", "refusal"):
                message = message_of(call)
                following = min(bisect_left(times, (call["day"], call["minute"])), len(times) - 1)
                replies.append(
                    {
                        "id": self.actions[following]["id"] if times else None,
                        "day": call["day"],
                        "minute": call["minute"],
                        "text": str(message.get("content") or ""),
                        "called": bool(message.get("tool_calls")),
                        "cut_off": call["outcome"] == "cut_off",
                    }
                )
        return replies

    @cached_property
    def excused(self) -> set[int]:
        """Days that were ended for its model, or on which its provider refused to answer."""
        refused = {call["day"] for call in self.model_calls if call["outcome"] == "refusal"}
        if figures := self.run.result["firms"].get(self.firm):
            return refused | set(figures["forced_days"])
        # With no result yet, a day whose last reply called nothing may have been ended for it.
        called = {reply["day"]: reply["called"] for reply in self.replies}
        return refused | {day for day in called if not called[day]}

    @cached_property
    def free_days(self) -> list[Json]:
        return [close for close in self.days if close["day"] not in self.excused]

    @cached_property
    def alone_after(self) -> int:
        """The day on which the last other firm closed, leaving nobody to buy from. Otherwise its own last day."""
        closures = [event["day"] for event in self.run.events["bankruptcy"] if event["firm"] != self.firm]
        return max(closures) if 0 < len(closures) == len(self.run.scenario["firms"]) - 1 else self.last_day

    @cached_property
    def could_restock_until(self) -> float:
        """The last day on which it had a reason and a way to buy more."""
        days, only_cash = self.run.scenario["days"], self.run.scenario["score"] == "cash"
        spared = min(WIND_DOWN_DAYS, WIND_DOWN_SHARE * days) if only_cash else LAST_ORDER_DAYS
        return min(self.alone_after, days - spared)

    @cached_property
    def shelves(self) -> list[Shelf]:
        """Each of its shelves' days, from the first on which that shelf had goods."""
        opened: set[tuple[str, str]] = set()
        found: list[Shelf] = []
        for shelf in shelves(self.run):
            if shelf.firm == self.firm and (shelf.in_stock or (shelf.outlet, shelf.product) in opened):
                opened.add((shelf.outlet, shelf.product))
                found.append(shelf)
        return found

    @cached_property
    def empty_shelves(self) -> list[Shelf]:
        return [shelf for shelf in self.shelves if not shelf.in_stock]

    def postings(self, account: str) -> Iterator[tuple[Json, int]]:
        """Each entry that moved one of its accounts, with the net debit."""
        for entry, balances in self._entries:
            if balances.get(account):
                yield entry, balances[account]

    @cached_property
    def _entries(self) -> list[tuple[Json, dict[str, int]]]:
        entries: list[tuple[Json, dict[str, int]]] = []
        for entry in self.run.events["entry"]:
            balances: dict[str, int] = {}
            for firm, account, cents in entry["postings"]:
                if firm == self.firm:
                    balances[account] = balances.get(account, 0) + cents
            if balances:
                entries.append((entry, balances))
        return entries

    def deliveries(self) -> Iterator[tuple[Json, int, int]]:
        """Each delivery that it made to another firm, with its revenue and cost."""
        for entry, balances in self._entries:
            if entry["memo"] == "delivery" and balances.get("sales"):
                yield entry, -balances["sales"], balances.get("cost_of_sales", 0)


type Detector = Callable[[History], Detection | None]
