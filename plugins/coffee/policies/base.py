"""The base of the rule-based coffee firms: it tracks stock, forecasts sales, pays invoices and answers mail."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field

from ....agents.routine import GiveUp
from ....market.config.schema import Days, DaySpan, Factor, Name, Numeric, Price, PriceSpan, Reference
from ....market.seat import Result
from ....plugins import Count, Routine, Rules, Section, Share, Task

STOCK_UP = 1.75
"""Its target stock ahead of a shortage, as a multiple of the usual one."""

type Row = dict[str, Any]


class SoldItem(Section):
    """An item that the firm sells."""

    daily: Factor
    """Kg that it expects to sell on an ordinary day, until it knows better."""
    most: Count
    """The most storage that this item may take, in kg."""
    prices: PriceSpan
    """The lowest and the highest price that it asks."""
    made_from: Name | None = None
    output: Annotated[float, Field(gt=0, le=1), Numeric] = 1
    """Kg that come out of a kg of `made_from`."""


class BoughtItem(Section):
    """An item that the firm buys."""

    most: Count
    limit: Price
    """The most that it pays for a kg."""


class CoffeeTraits(Section):
    sells: dict[Name, SoldItem] = {}
    """In order of priority."""
    buys: dict[Name, BoughtItem] = {}
    cover_days: Count = 4
    """Days of sales that it keeps in stock or on the way."""
    festival: DaySpan = (1, 1)
    festival_factor: Annotated[float, Field(ge=1, le=100), Numeric] = 1
    """By how much it expects the festival to raise its sales."""
    price_step: Share = 0.02
    give: Share = 0.04
    """The discount on its asking price that it will accept."""
    opening_bid: Share = 0.92
    """Its first bid, as a share of the asking price."""
    payment_days: Days = 14
    """The credit that it asks for."""
    longest_credit: Days = 45
    """The longest credit that it gives."""

    def references(self, rules: Rules) -> Iterator[Reference]:
        yield "sells", "product", self.sells, rules.products
        yield "buys", "product", self.buys, rules.products
        yield "sells", "bought product", [each.made_from for each in self.sells.values() if each.made_from], self.buys


class CoffeeFirm(Routine[CoffeeTraits]):
    Traits = CoffeeTraits
    version = 2

    def __init__(self) -> None:
        self.stock: dict[str, Row] = {}
        """By item, as the last result showed it."""
        self.room_kg = 0
        self.notifications: list[Row] = []
        """Notifications that it has not yet reacted to."""
        self.rates: dict[str, float] = {}
        """A moving average of the kg sold on an ordinary day, by item."""
        self.weather: dict[int, float] = {}
        """The demand factor of each day of unusual weather that it has seen forecast."""

    def morning_tasks(self) -> Iterable[Task[None]]:
        raise NotImplementedError

    def reactions(self, offers: bool, objections: set[str], letters: bool) -> Iterable[Task[None]]:
        """The tasks with which it reacts during the day. `objections` are the ids that new messages refer to."""
        return ()

    def daily_tasks(self) -> Iterator[Task[None]]:
        """Yields the tasks of the whole run and does its own waiting, since a notification can end a wait early."""
        self.rates = {item: product.daily for item, product in self.traits.sells.items()}
        yield self.count_stock()
        while True:
            self.follow_settings()
            today, self.notifications = self.seat.day, []
            if self.stock:
                yield from self.morning_tasks()
            while self.seat.day == today:
                yield from self._react() if self.notifications else [self._wait()]

    def on_settings_changed(self) -> None:
        self.rates = {item: self.rates.get(item, product.daily) for item, product in self.traits.sells.items()}

    def has_time_for(self, tool: str) -> bool:
        """It leaves the day's last turn unused, since that one's result comes only next morning."""
        return tool not in self.seat.tools or self.seat.tools[tool].minutes < self.seat.minutes_left

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        if not self.has_time_for(tool):
            raise GiveUp
        result = yield from super().attempt(tool, **arguments)
        self._observe(result)
        return result

    @property
    def plays_v2(self) -> bool:
        """Whether lots expire, and bids can lapse or be rejected without a word."""
        return bool(self.news) and "expiring" in self.news

    def count_stock(self) -> Task[None]:
        yield from self.do("view_trial_balance")

    def position(self, item: str) -> int:
        return self.stock[item]["kg"] + self.stock[item]["coming_kg"]

    def festival_factor(self, day: int) -> float:
        first, last = self.traits.festival
        return self.traits.festival_factor if first <= day <= last else 1

    def expected_sales(self, item: str, days: int, start: int = 0) -> float:
        """The kg that it expects to sell in `days` days, beginning `start` days from now."""
        first, (opens, closes) = self.seat.day + start, self.traits.festival
        end = min(first + days, self.seat.last_day + 1)
        festive = len(range(max(first, opens), min(end, closes + 1)))
        weather = sum((by - 1) * self.festival_factor(day) for day, by in self.weather.items() if first <= day < end)
        return self.rates[item] * (len(range(first, end)) + festive * (self.traits.festival_factor - 1) + weather)

    def shortage(self, item: str) -> Row | None:
        """What an announced supply shock does to the growing of an item, with its first and last day."""
        rows = self.news.get("supply_shock", ()) if self.news else ()
        return next((row for row in rows if row["item_id"] == item), None)

    def stocking_up(self, item: str) -> float:
        """The factor on its target stock, which is higher between the news of a shortage and its start."""
        shortage = self.shortage(item)
        return STOCK_UP if shortage and self.seat.day < shortage["first_day"] else 1

    def must_clear(self, item: str) -> bool:
        """Whether a lot will soon expire that it does not expect to sell in time."""
        kg = 0
        for lot in self.news.get("expiring", ()) if self.news else ():
            if lot["item_id"] == item and (kg := kg + lot["kg"]) > self.expected_sales(item, lot["days_left"]):
                return True
        return False

    def update_rate(self, item: str, sold_yesterday: int) -> None:
        factor = self.festival_factor(self.seat.day - 1) * (self.weather.get(self.seat.day - 1) or 1)
        rate = 0.85 * self.rates[item] + 0.15 * sold_yesterday / factor
        self.rates[item] = max(rate, 0.7 * self.traits.sells[item].daily)

    def pay_bills(self) -> Task[None]:
        soon = self.seat.day + 1
        if self.news and (self.news["payables"]["next_due_day"] or soon + 1) > soon:
            return
        for invoice in (yield from self.do("view_payables"))["invoices"]:
            if invoice["due_day"] <= soon:
                yield from self.attempt("pay_invoice", invoice_id=invoice["invoice_id"])

    def _react(self) -> Iterable[Task[None]]:
        notifications, self.notifications = self.notifications, []
        about = {each["about"] for each in notifications if each["kind"] == "chat"}
        return self.reactions(any(each["kind"] == "offer" for each in notifications), about - {None}, None in about)

    def _wait(self) -> Task[None]:
        self._observe((yield self.seat.end_day))

    def _observe(self, result: Result) -> None:
        if result.news:
            self.news = result.news
            self.notifications += result.news["happened"]
            self.weather |= {each["day"]: each["demand_factor"] for each in result.news.get("forecast", ())}
        if (position := result.news or result.data) and "stock" in position:
            self.stock, self.room_kg = {row["item_id"]: row for row in position["stock"]}, position["room_kg"]
