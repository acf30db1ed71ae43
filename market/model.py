"""The market as a Mesa model. One step is one day: morning, everyone's turns, night."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import mesa

from .accounting.ledger import Ledger
from .accounting.scoring import SCORES
from .agents import Adversary, Customer, Firm, Party
from .chance import Chance
from .clock import Clock
from .config.firms import FirmRules, SeatRules
from .config.rules import Rules
from .config.shocks import SHOCKS
from .events import Event, WeatherSet
from .goods.outlets import Outlet
from .mail.directory import Directory
from .mail.service import MailService
from .plugin import Parts
from .seat import Call, Player, Seat
from .trade.records import TradeRecords
from .turns import Actor, Turns


class State(Protocol):
    """Whatever only certain steps and tools need to remember."""

    def __init__(self, market: Market) -> None: ...


class Market(mesa.Model[Any, Any]):
    """A world in play.

    Seats in `players` play inside the model, which then runs by itself with `step()` or `run_model()`.
    For any other seat, call `advance()` and answer each actor that it returns with `act()`.
    """

    def __init__(
        self,
        rules: Rules,
        parts: Parts,
        seed: int,
        players: Mapping[str, Player],
        briefings: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(rng=seed)
        self.rules = rules
        """Those that hold today."""
        self.scenario_rules = rules
        """The same without any shock."""
        self.parts = parts
        self.seed = seed
        self.chance = Chance(seed)
        self.clock = Clock(rules.clock.start, day=1, minute=rules.clock.opens)
        self.weather = ""
        self.visitors: dict[str, int] = {}
        """Last night's, by site, if the demand model counts them."""
        self.is_open = False
        """True from the end of the morning's steps to the start of the night's."""
        self.last_day = rules.days
        self.events: list[Event] = []
        """What has happened since the last `drain()`."""
        self.watchers: list[Callable[[Event], None]] = []
        """Each is shown every event as it happens."""
        self._event_count = 0
        self._counters: dict[str, int] = {}
        self._states: dict[type, Any] = {}
        self.ledger = Ledger(self.emit)
        self.directory = Directory(self.chance)
        self.mail = MailService(self)
        self.trade = TradeRecords()
        self.turns = Turns(self)

        self.firms = {id: Firm(self, id, firm) for id, firm in rules.firms.items()}
        self.active_firms = [firm for firm in self.firms.values() if firm.active]
        self.product_ids = {
            name.casefold(): id for id, product in rules.products.items() for name in (product.name, id)
        } | {id.casefold(): id for id in rules.products}
        self.outlets_at: dict[str, list[Outlet]] = {site: [] for site in rules.sites}
        for firm in self.firms.values():
            self.directory.claim(firm.id, firm)
            if firm.active:
                firm.open_books()
            for outlet in firm.outlets.values():
                self.outlets_at[outlet.site].append(outlet)
            self._seat(firm, firm.rules, players)
        for id, adversary in rules.adversaries.items():
            self._seat(self.add_adversary(id, id, f"{id}@nowhere.invalid"), adversary, players)
        self.amend(rules, briefings or {})

    def step(self) -> None:
        """Play the rest of the day and its night."""
        if not self.running:
            return
        if actor := self._play_day():
            raise RuntimeError(f"{actor.party.id} is played from outside: use advance() and act()")
        self.is_open = False
        self.clock.minute = max(self.clock.minute, self.rules.clock.closes)
        self._run_steps(self.rules.steps.night)
        evaluated_failed = self.rules.ends_with_evaluated and not self.firms[self.rules.evaluated].active
        if self.clock.day >= self.last_day or evaluated_failed or not self.active_firms:
            self._run_steps(self.rules.steps.close)
            self.running = False
        self._close_day()

    def advance(self) -> Actor | None:
        """Run until an outside seat must act, and return it. Returns None after each night."""
        if actor := self.running and self._play_day():
            return actor
        self.step()
        return None

    def open_day(self) -> None:
        """Run the morning's steps, if they have not run yet."""
        if not self.is_open:
            self._run_steps([SHOCKS, *self.rules.steps.morning])
            self.is_open = True
            self.turns.open_day()

    def act(self, call: Call) -> None:
        self.turns.act(call)

    def amend(self, rules: Rules, briefings: Mapping[str, str]) -> None:
        """Between days, take rules that differ at most in length, shocks and disabled tools, and brief the seats."""
        same_rules = rules is self.scenario_rules
        self.rules, self.scenario_rules, self.last_day = rules, rules, rules.days
        for id, actor in self.turns.actors.items():
            restricted, played = id == rules.evaluated or id in briefings, id in briefings
            if played or actor.seat.briefing or not (same_rules and actor.seat.tools):
                actor.seat.tools = actor.toolset.specs(rules, rules.firms.get(id), restricted, played)
            actor.seat.briefing, actor.seat.last_day = briefings.get(id, ""), rules.days

    def change_rules(self, rules: Rules) -> None:
        """Take the rules as today's shocks leave them. A firm learns of its own, and an oracle of them all."""
        self.rules = rules
        for firm in self.firms.values():
            before, actor = firm.rules, self.turns.actors[firm.id]
            firm.follow_rules()
            if firm.rules != before:
                actor.seat.traits = dict(firm.rules.traits)
            actor.show_rules()

    def end_today(self) -> None:
        """Make this the last day, and end everyone's turns. The night and the closing books follow as usual."""
        self.last_day = self.clock.day
        self.turns.cancel_turns()

    def score(self, firm: Firm) -> int:
        """In cents. Until the books have closed, and for a bankrupt firm, it is the floor."""
        score = SCORES[self.rules.score]
        floor = score.floor(firm.books)
        return floor if self.running or not firm.active else max(floor, score.value(firm.books))

    def emit(self, event: Event) -> None:
        self._event_count += 1
        event.id, event.day, event.minute = self._event_count, self.clock.day, self.clock.minute
        self.events.append(event)
        for watcher in self.watchers:
            watcher(event)

    def drain(self) -> list[Event]:
        events, self.events = self.events, []
        return events

    def next_id(self, prefix: str) -> str:
        self._counters[prefix] = number = self._counters.get(prefix, 0) + 1
        return f"{prefix}{number}"

    def state[T: State](self, kind: type[T]) -> T:
        """This market's one instance of `kind`, which is created on first use."""
        if (state := self._states.get(kind)) is None:
            state = self._states[kind] = kind(self)
        return state

    def add_outsider(self, id: str, role: str, name: str, address: str) -> Party:
        """Someone who can write, be written to and be paid, and does nothing else."""
        return Party(self, id, role, name, address)

    def add_adversary(self, id: str, name: str, address: str) -> Adversary:
        return Adversary(self, id, name, address)

    def add_customer(self, firm: Firm, claim: int, name: str, reference: str, chases: bool = True) -> Customer:
        return Customer(self, firm, claim, name, reference, chases)

    def set_weather(self, weather: str) -> None:
        self.weather = weather
        self.emit(WeatherSet(weather))

    def preview_days(self) -> Iterator[int]:
        """Run only each day's morning steps, to read a seed's luck. The market cannot be played afterwards."""
        for day in range(1, self.rules.days + 1):
            self.clock.day = day
            self._run_steps([SHOCKS, *self.rules.steps.morning])
            self.drain()
            yield day

    def _seat(self, party: Party, rules: SeatRules, players: Mapping[str, Player]) -> None:
        toolset = self.parts.toolset_of(rules)
        stock = rules.stock if isinstance(rules, FirmRules) else {}
        seat = Seat(
            firm=party.id,
            role=party.role,
            briefing="",
            tools={},
            traits=rules.traits,
            end_day=Call(toolset.end_day),
            last_day=self.rules.days,
            closes=self.rules.clock.closes,
            day=1,
            minute=self.rules.clock.opens,
            seed=self.seed,
            opening_stock={name: each.units for name, each in stock.items()},
        )
        actor = self.turns.actors[party.id] = Actor(party, seat, toolset)
        actor.hand_to(players.get(party.id))

    def _play_day(self) -> Actor | None:
        self.open_day()
        return self.turns.play()

    def _run_steps(self, names: list[str]) -> None:
        for name in names:
            self.parts.steps[name].run(self)

    def _close_day(self) -> None:
        for firm in self.firms.values():
            # A failed firm's books can still move, so it gets a last row when the run ends.
            if firm.active or firm.failed_on == self.clock.day or not self.running:
                firm.close_day()
        for actor in self.turns.actors.values():
            if not (self.running and actor.party.active):
                self.turns.dismiss(actor)
        if self.running:
            self.clock.day += 1
            self.clock.minute = self.rules.clock.opens
