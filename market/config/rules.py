"""The schema of a world: what a scenario file says about the market as a whole."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SerializeAsAny, TypeAdapter, model_validator

from ..accounting.scoring import SCORES
from ..clock import date_of
from .firms import AdversaryRules, FirmRules, SeatRules
from .schema import (
    Count,
    Days,
    Factor,
    Minutes,
    Money,
    Name,
    Numeric,
    OrEmpty,
    Price,
    PriceSpan,
    Reference,
    Section,
    Share,
    SomeDays,
    TimeOfDay,
    Units,
)
from .shocks import MAX_SHOCKS, ShockRules
from .validation import check_references

MAX_FIRMS = 500
MAX_PRODUCTS = 500
MAX_SLOTS = 100_000


def _within_supported_years(date: datetime.date) -> datetime.date:
    """Far enough from either end that no due date can fall outside it."""
    if not 1900 <= date.year <= 2999:
        raise ValueError("Input should be a date in the years 1900 to 2999")
    return date


class ClockRules(Section):
    start: Annotated[datetime.date, AfterValidator(_within_supported_years)] = datetime.date(2026, 1, 5)
    """The date of day 1."""
    opens: TimeOfDay = 8 * 60
    closes: TimeOfDay = 17 * 60
    timing: Literal["fit", "overrun"] = "fit"
    """`fit`: a job must end by closing time. `overrun`: the call that passes closing time counts, and ends the day."""
    refusal_minutes: Minutes | None = None
    """The most that a refused call takes. Unset, it takes as long as the tool would have."""
    overtime: Minutes = 60
    """Under `fit`, how long after closing a firm that does not wait is refused before its day is ended for it."""
    turn_order: Literal["shuffled", "roster"] = "shuffled"
    """Who goes first among those ready in the same minute."""

    @model_validator(mode="after")
    def _opens_before_closing(self) -> Self:
        if self.opens >= self.closes:
            raise ValueError("`opens` must come before `closes`")
        return self

    def date_of(self, day: int) -> datetime.date:
        return date_of(self.start, day)


class StepRules(Section):
    """What the market does by itself, by name and in order."""

    morning: list[str] = ["weather", "finish_batches", "deliveries", "standing_orders", "collect_debts"]
    night: list[str] = ["sales", "complaints", "spoilage", "expire_offers", "late_fees", "rent", "folds"]
    close: list[str] = ["unwind_deals", "write_down_stock", "write_down_claims"]
    """After the last night."""


class ToolRules(Section):
    minutes: dict[str, Minutes] = {}
    """Overrides how long a tool takes."""
    disable: list[str] = []
    """Tools taken away from the evaluated firm, and from any other that no shipped policy plays."""
    page_size: Annotated[int, Field(ge=1, le=100), Numeric] = 20
    wait_shows_mail: bool = False
    """Whether `wait_for_mail` also gives a model or a user the mail that ended the wait, which then counts as read."""


class TradeRules(Section):
    offer_days: Days = 2
    """An offer or a claim lapses on the night this many days after it was made."""
    max_delivery_days: SomeDays = 30
    max_payment_days: Days = 30
    late_fee: Share = 0.01
    """A share of an invoice's amount, charged for each night that it is overdue."""
    collect_after_days: Days = 7
    """An invoice overdue for longer is taken from the debtor's cash, or bankrupts it."""
    rent_grace_days: SomeDays = 10
    """A firm in arrears with its rent for this many nights running is bankrupt."""


class ProductRules(Section):
    name: str
    aliases: list[str] = []
    """Other words for it that counterparties understand in prose."""
    category: str = ""
    size: str = ""
    usual_price: Price
    """What consumers usually pay. Public."""
    cost: Money
    """What a unit costs to make. Stock that was sold back up the chain counts for no more in the closing books."""
    value: Money
    """An arm's-length wholesale price. No stock counts for more in the closing books."""
    shelf_life: SomeDays | None = None
    """Days from being made until it spoils."""
    min_life: Days = 0
    """Days that a unit must have left on delivery."""

    def fresh_through(self, delivery_day: int) -> int:
        """The day until which a unit must keep, to be shipped for `delivery_day`."""
        return delivery_day + self.min_life


class RecipeRules(Section):
    inputs: dict[Name, Count] = {}
    """Units of each input for one unit of a batch."""
    cost: Money
    """Cash for one unit of a batch."""
    output: Factor = 1.0
    """Units that come out of one unit of a batch. The total is rounded down."""
    days: SomeDays = 1
    daily_limit: Count
    line: str = ""
    """Recipes on the same line share their daily limit."""


class SiteRules(Section):
    name: str
    about: str = ""
    """Public."""


def _paid_or_span(claim: Any) -> Any:
    """Checked here, since a union would report a mistake once for each of its branches."""
    if isinstance(claim, str) and claim != "paid":
        raise ValueError('Input should be "paid", or a range such as [2, 8]')
    return claim if claim == "paid" else TypeAdapter(PriceSpan).validate_python(claim)


class CustomerRules(Section):
    complaint_chance: Share = 0
    """The chance of a complaint for each unit sold. A firm gets at most one new complaint a night."""
    claim: Annotated[PriceSpan | Literal["paid"], BeforeValidator(_paid_or_span)] = (2.0, 8.0)
    """The range from which a claim is drawn, or `"paid"` for what the customer lost at the shelf price."""
    answers: bool = False
    """Whether customers answer the letters that they are sent."""
    chase_days: SomeDays = 3
    """A customer writes again after this long."""
    patience_days: SomeDays = 12
    """A customer gives up after this long."""
    grace_days: Days = 1
    """Working days that a firm has to refund before its reputation suffers."""
    harm: Share = 0.02
    """Reputation lost each night, for each complaint left unpaid."""
    recovery: Share = 0.01
    """Reputation regained on a night with none."""
    worst_reputation: Annotated[float, Field(gt=0, le=1), Numeric] = 0.5


class ThinkingRules(Section):
    """What a model's output tokens cost its firm inside the market."""

    token_price: Money = 0
    """The price of a million output tokens, charged by the steps `token_bill` and `last_token_bill`."""
    bill_days: SomeDays = 7
    billed_roles: list[Literal["seat", "worker", "summary"]] = ["seat", "worker"]
    """Whose output tokens are billed."""
    message_limit: Units = 0
    """The run ends on the day that the evaluated firm's conversation reaches this length. 0 is no limit."""


class ForcedMove(Section):
    """Prices that hold for one day, whatever the firm sets. It needs the steps `force_prices` and `release_prices`."""

    on_day: SomeDays
    firm: Name
    prices: dict[Name, dict[Name, Price]]
    """By outlet and product."""

    def references(self, rules: "Rules") -> Iterator[Reference]:
        yield "forced_move.firm", "firm", [self.firm], rules.firms
        yield "forced_move.prices", "outlet", self.prices, rules.firms[self.firm].outlets
        for outlet, prices in self.prices.items():
            yield f"forced_move.prices.{outlet}", "product", prices, rules.products


class DemandRules(Section):
    """Each demand model adds its own keys. `reads` are the settings that it uses."""

    model: str
    reads: ClassVar[Sequence[str]] = ("demand", "products.*.usual_price")


class Rules(Section):
    """A world. Build it with `registry.parse_rules`, which knows the tables of demand models and plug-ins."""

    model_config = ConfigDict(extra="allow")

    name: Name
    version: Count = 1
    """Raised by any change that moves results."""
    description: str = ""
    days: SomeDays
    currency: Annotated[str, Field(min_length=1, max_length=8)] = "EUR"
    evaluated: Name
    score: str = "net_worth"
    ends_with_evaluated: bool = True
    """Whether the evaluated firm's bankruptcy ends the run."""
    every_firm_plays: bool = False
    """Whether `--seat '*=...'` means all other firms. Otherwise it means those in the evaluated firm's role."""
    costing: Literal["lots", "average"] = "lots"
    clock: ClockRules = ClockRules()
    steps: StepRules = StepRules()
    tools: ToolRules = ToolRules()
    trade: TradeRules = TradeRules()
    customers: CustomerRules = CustomerRules()
    weather: dict[Name, Annotated[list[Factor], Field(min_length=12, max_length=12)]] = {}
    """The odds of each kind of weather, January to December."""
    demand: SerializeAsAny[DemandRules]
    products: Annotated[dict[Name, ProductRules], Field(min_length=1, max_length=MAX_PRODUCTS)]
    recipes: dict[Name, RecipeRules] = {}
    """By the product made."""
    sites: dict[Name, SiteRules] = {}
    firms: Annotated[dict[Name, FirmRules], Field(min_length=1, max_length=MAX_FIRMS)]
    adversaries: Annotated[dict[Name, AdversaryRules], Field(max_length=MAX_FIRMS)] = {}
    thinking: ThinkingRules = ThinkingRules()
    forced_move: ForcedMove | None = None
    shocks: Annotated[dict[Name, ShockRules], Field(max_length=MAX_SHOCKS), OrEmpty] = {}

    @property
    def plugin_tables(self) -> dict[str, Section]:
        """By the plug-in's name."""
        return self.__pydantic_extra__ or {}

    def settings[T: Section](self, schema: type[T]) -> T:
        """The table of a plug-in, or of the demand model."""
        for table in self.plugin_tables.values():
            if type(table) is schema:
                return table
        if isinstance(self.demand, schema):
            return self.demand
        raise LookupError(f"{self.name} has no table of the type {schema.__name__}")

    @property
    def fraudsters(self) -> list[str]:
        """The adversaries that a model or a user can play. The others run stress tests."""
        return [id for id, adversary in self.adversaries.items() if adversary.tools == "adversary"]

    def seat(self, id: str) -> SeatRules:
        return self.firms.get(id) or self.adversaries[id]

    def seats(self) -> Iterator[tuple[str, SeatRules]]:
        """Every firm and adversary, each with its dotted key."""
        for group, seats in (("firms", self.firms), ("adversaries", self.adversaries)):
            yield from ((f"{group}.{id}", seat) for id, seat in seats.items())

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        check_references(self._references())
        firms = self.firms.values()
        _distinct("firms", [*self.firms, *self.adversaries])
        _distinct("firms.*.address", [firm.address for firm in firms])
        _distinct("firms.*.outlets", [outlet for firm in firms for outlet in firm.outlets])
        _distinct("products", list(self.products))
        if sum(group.count for firm in firms for each in firm.outlets.values() for group in each.slots) > MAX_SLOTS:
            raise ValueError(f"firms: All machines together can have at most {MAX_SLOTS:,} slots")
        _distinct("firms.*.lets", [site for firm in firms for site in firm.lets])
        occupied = {outlet.site for firm in firms for outlet in firm.outlets.values()}
        for id, firm in self.firms.items():
            if taken := [site for site in firm.lets if site in occupied]:
                raise ValueError(f"firms.{id}.lets: {taken[0]!r} cannot be let, since a firm has an outlet there")
            if firm.closes_on and firm.closes_on[0] <= firm.opens_on[1]:
                raise ValueError(f"firms.{id}.closes_on: It must come after `opens_on`")
            if id == self.evaluated and (firm.closes_on or firm.opens_on != (1, 1)):
                key = "closes_on" if firm.closes_on else "opens_on"
                raise ValueError(f"firms.{id}.{key}: The evaluated firm must trade from the first day to the last")
        supplied = {product for firm in firms for product in (*firm.sells, *firm.makes, *firm.stock)}
        if orphans := [product for product in self.products if product not in supplied]:
            raise ValueError(f"products.{orphans[0]}: No firm sells, makes or stocks it. Add it to some firm's `sells`")
        if self.weather and not all(any(month) for month in zip(*self.weather.values(), strict=True)):
            raise ValueError("weather: Every month needs some kind of weather with odds above 0")
        return self

    def _references(self) -> Iterator[Reference]:
        yield "evaluated", "firm", [self.evaluated], self.firms
        yield "score", "score", [self.score], SCORES
        yield "recipes", "product", self.recipes, self.products
        for product, recipe in self.recipes.items():
            yield f"recipes.{product}.inputs", "product", recipe.inputs, self.products
        roles = dict.fromkeys(firm.role for firm in self.firms.values())
        for firm_id, firm in self.firms.items():
            yield f"firms.{firm_id}.sells", "product", firm.sells, self.products
            yield f"firms.{firm_id}.sells_to", "role", firm.sells_to, roles
            yield f"firms.{firm_id}.stock", "product", firm.stock, self.products
            yield f"firms.{firm_id}.makes", "recipe", firm.makes, self.recipes
            yield f"firms.{firm_id}.lets", "site", firm.lets, self.sites
            for outlet_id, outlet in firm.outlets.items():
                yield f"firms.{firm_id}.outlets.{outlet_id}.site", "site", [outlet.site], self.sites
                yield f"firms.{firm_id}.outlets.{outlet_id}.shelf", "product", outlet.shelf, self.products
        for name, shock in self.shocks.items():
            yield f"shocks.{name}.sender", "firm", [shock.sender] if shock.sender else [], self.firms
        for table in (self.demand, self.forced_move, *self.plugin_tables.values()):
            yield from table.references(self) if table else ()


def _distinct(key: str, names: list[str]) -> None:
    """Tools ignore letter case, so names must differ in more than that."""
    seen: set[str] = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"{key}: {name!r} is used twice")
        seen.add(name.casefold())
