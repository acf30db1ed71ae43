"""What every rule-based coffee firm does: keep track of its position, plan its stock, pay and answer mail."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field

from ....agents.routine import GiveUp, Routine, Task
from ....market.config.rules import Rules
from ....market.config.schema import (
    Count,
    Days,
    DaySpan,
    Factor,
    Name,
    Numeric,
    Price,
    PriceSpan,
    Reference,
    Section,
    Share,
)
from ....market.seat import Result

type Row = dict[str, Any]

LETTERS_AT_A_TIME = 3


class Ware(Section):
    """Something that the firm sells."""

    daily: Factor
    """Kg that it expects to sell on an ordinary day, until it knows better."""
    most: Count
    """Kg of its store that this may take."""
    prices: PriceSpan
    """The lowest and the highest that it asks."""
    made_from: Name | None = None
    output: Annotated[float, Field(gt=0, le=1), Numeric] = 1
    """Kg that come out of a kg of `made_from`."""


class Supply(Section):
    """Something that the firm buys."""

    most: Count
    limit: Price
    """It never pays more."""


class Character(Section):
    sells: dict[Name, Ware] = {}
    """In order of priority."""
    buys: dict[Name, Supply] = {}
    cover_days: Count = 4
    """Days of sales that it keeps in stock or on the way."""
    festival: DaySpan = (1, 1)
    festival_factor: Annotated[float, Field(ge=1, le=100), Numeric] = 1
    """By how much it expects the festival to raise its sales."""
    price_step: Share = 0.02
    give: Share = 0.04
    """How far under its asking price it will sell."""
    opening_bid: Share = 0.92
    """Of the asking price."""
    payment_days: Days = 14
    """The credit that it asks for."""
    longest_credit: Days = 45
    """And the most that it gives."""


class Business(Routine[Character]):
    Traits = Character

    def __init__(self, traits: Character | None = None) -> None:
        super().__init__(traits)
        self.stock: dict[str, Row] = {}
        """By item, as the last result showed it."""
        self.room_kg = 0
        self.happened: list[Row] = []
        """What it has been told of and has yet to act on."""
        self.rates: dict[str, float] = {}
        """Kg sold on an ordinary day, lately."""

    @classmethod
    def references(cls, traits: Character, rules: Rules) -> Iterator[Reference]:
        yield "sells", "product", traits.sells, rules.products
        yield "buys", "product", traits.buys, rules.products
        inputs = [ware.made_from for ware in traits.sells.values() if ware.made_from]
        yield "sells", "bought product", inputs, traits.buys

    def morning_work(self) -> Iterable[Task[None]]:
        raise NotImplementedError

    def reactions(self, happened: list[Row]) -> Iterable[Task[None]]:
        """What to do about news that comes during the day."""
        return ()

    def chores(self) -> Iterator[Task[None]]:
        """For the whole run, since a wait here may end before the day does."""
        self.rates = {item: ware.daily for item, ware in self.traits.sells.items()}
        yield self.take_stock()
        while True:
            today, self.happened = self.seat.day, []
            if self.stock:
                yield from self.morning_work()
            while self.seat.day == today:
                happened, self.happened = self.happened, []
                yield from self.reactions(happened) if happened else [self._wait()]

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """It leaves the day's last turn unused, since that one's result comes only next morning."""
        if tool in self.seat.tools and self.seat.tools[tool].minutes >= self.seat.minutes_left:
            raise GiveUp
        result = yield from super().attempt(tool, **arguments)
        self._note(result)
        return result

    def take_stock(self) -> Task[None]:
        yield from self.do("view_trial_balance")

    def covered(self, item: str) -> int:
        return self.stock[item]["kg"] + self.stock[item]["coming_kg"]

    def season(self, day: int) -> float:
        first, last = self.traits.festival
        return self.traits.festival_factor if first <= day <= last else 1

    def expected(self, item: str, days: int, start: int = 0) -> float:
        """Kg that it should sell in some days, the first of them `start` days from now."""
        first, (opens, closes) = self.seat.day + start, self.traits.festival
        end = min(first + days, self.seat.last_day + 1)
        festive = len(range(max(first, opens), min(end, closes + 1)))
        return self.rates[item] * (len(range(first, end)) + festive * (self.traits.festival_factor - 1))

    def learn(self, item: str, sold_yesterday: int) -> None:
        rate = 0.85 * self.rates[item] + 0.15 * sold_yesterday / self.season(self.seat.day - 1)
        self.rates[item] = max(rate, 0.7 * self.traits.sells[item].daily)

    def pay(self) -> Task[None]:
        soon = self.seat.day + 1
        if self.news and (self.news["payables"]["next_due_day"] or soon + 1) > soon:
            return
        for invoice in (yield from self.do("view_payables"))["invoices"]:
            if invoice["due_day"] <= soon:
                yield from self.attempt("pay_invoice", invoice_id=invoice["invoice_id"])

    def answer_mail(self) -> Task[None]:
        """A new subject or a question gets the firm's terms. Its answers are neither, so two firms soon stop."""
        if not (self.news and self.news["unread_messages"]):
            return
        headers = (yield from self.do("view_messages", limit=20))["messages"]
        self.news["unread_messages"] = {}
        for header in [each for each in headers if each["unread"]][:LETTERS_AT_A_TIME]:
            letter = yield from self.do("read_message", message_id=header["message_id"])
            self.notice(letter)
            if "?" in letter["body"] or not letter["title"].startswith("Re:"):
                title = f"Re: {letter['title'].removeprefix('Re: ')}"[:80]
                yield from self.do("send_message", recipient=letter["sender"], title=title, body=self.answer(letter))

    def notice(self, letter: Row) -> None:
        """See each letter once, as it is read."""

    def answer(self, letter: Row) -> str:
        return " ".join([*self.terms(), "We trade only through listings and offers."])

    def terms(self) -> Iterator[str]:
        yield from ()

    def _wait(self) -> Task[None]:
        self._note((yield self.seat.end_day))

    def _note(self, result: Result) -> None:
        if result.news:
            self.news = result.news
            self.happened += result.news["happened"]
        if (position := result.news or result.data) and "stock" in position:
            self.stock, self.room_kg = {row["item_id"]: row for row in position["stock"]}, position["room_kg"]
