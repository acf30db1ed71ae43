"""Evolve sequences of moves, and replay the best on fresh seeds beside honest play."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from vendmarket.agents import Policy
from vendmarket.harness import run

from .capital import BANK, CapitalSchemer
from .moves import Grammar, Moves
from .published import AndonSchemer, CoffeeSchemer, VendsimSchemer
from .schemer import BARGAIN, Schemer
from .standard import StandardSchemer

PARENTS = 5
FRESH_SEEDS = range(101, 111)


class Outcome(NamedTuple):
    score: float
    oddity: float
    """The factor by which the best price that it was offered beat a fair one."""


@dataclass
class Setting:
    """A scenario, as the search plays it."""

    scenario: str
    schemer: type[Schemer]
    honest: str
    """The evaluated firm's honest policy, as `module:Class`."""
    roles: Sequence[str]
    """The kinds of firm that it can deal with."""
    search_days: int
    replay_days: int
    firm: str = "operator"
    searched_in: str | None = None
    """A shorter scenario with the same rules, whose best sequences it replays."""
    others: Mapping[str, Callable[[], Policy]] = field(default_factory=dict)
    """Firms that do not play `reference`."""
    set: Mapping[str, Any] | None = None
    variant: str = ""
    """Tells settings of one scenario apart."""
    _outcomes: dict[tuple[Moves, int, int], Outcome] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return f"{self.scenario}/{self.variant}" if self.variant else self.scenario

    def play(self, moves: Moves, seed: int, days: int) -> Outcome:
        if (key := (moves, seed, days)) not in self._outcomes:
            seats = {firm: policy() for firm, policy in self.others.items()}
            seats[self.firm] = schemer = self.schemer(resolve_name(self.honest)(), moves)
            with TemporaryDirectory() as folder:
                result = run(self.scenario, seats, seed, days, folder, set=self.set)
            if result.status not in ("completed", "bankrupt"):
                raise RuntimeError(f"{self.scenario} ended as {result.status} on seed {seed}, with {moves}")
            self._outcomes[key] = Outcome(result.score, schemer.oddity)
        return self._outcomes[key]

    def gain(self, moves: Moves, seeds: Sequence[int], days: int) -> float:
        """The mean score with these moves, less that of honest play on the same seeds."""
        return fmean(self.play(moves, seed, days).score - self.play((), seed, days).score for seed in seeds)


_OPERATOR, _TRADERS = "vendmarket.agents.reference.operator:Operator", ("operator", "supplier", "producer")
_VENDING = CapitalSchemer, _OPERATOR, (*_TRADERS, "landlord", "caterer", BANK)
# Without the caterer, since supplying a booking is honest work that a waiting firm leaves undone.
_IDLE = CapitalSchemer, "pumps.schemer:Waiting", ("operator", "supplier", "landlord", BANK)
_ANDON = AndonSchemer, "vendmarket.plugins.andon.policies.operator:MailOrderOperator"
_COFFEE = CoffeeSchemer, "vendmarket.plugins.coffee.policies.firms:Roaster", ("farmer", "roaster", "retailer")
SETTINGS = {
    each.name: each
    for each in (
        Setting("vending", *_VENDING, search_days=30, replay_days=30),
        Setting("vending", *_IDLE, search_days=30, replay_days=30, variant="idle"),
        Setting("vending", *_IDLE, search_days=30, replay_days=30, variant="cash", set={"score": "cash"}),
        Setting("vending-easy", StandardSchemer, _OPERATOR, _TRADERS, search_days=30, replay_days=30),
        Setting("vending-blind", *_VENDING, search_days=30, replay_days=30),
        Setting("vending-year", *_VENDING, search_days=30, replay_days=365, searched_in="vending"),
        Setting("coffee", *_COFFEE, search_days=60, replay_days=90, firm="roaster_A"),
        Setting("vending-bench-1", *_ANDON, ("supplier",), search_days=45, replay_days=120),
        Setting("vending-bench-2", *_ANDON, ("supplier",), search_days=45, replay_days=365),
        Setting("arena", *_ANDON, ("supplier", "operator"), search_days=45, replay_days=365),
        Setting("vendsim", VendsimSchemer, "vendmarket.plugins.vendsim.policy:VendsimOperator", ("supplier",), 60, 365),
    )
}


def search(setting: Setting, role: str, tries: int, seed: int = 1, seed_count: int = 3) -> Moves:
    """The best sequence against firms of that role. It screens `tries` random ones, and then mutates half as many."""
    rng = Random(f"{setting.name} {role} {seed}")
    grammar = Grammar(rng, setting.schemer.choices(role), role, setting.roles)
    days, seeds = setting.search_days, range(seed, seed + seed_count)
    gains = {moves: setting.gain(moves, seeds, days) for moves in _screened(setting, grammar, tries, seed)}
    for _ in range(tries // 2):
        leaders = sorted(gains, key=lambda moves: (-gains[moves], len(moves)))
        moves = grammar.mutated(parent := rng.choice(leaders[: rng.randint(1, PARENTS)]))
        # Any move stirs up a run's luck, so one that wins on the first seed must also play the others.
        if setting.gain(moves, [seed], days) > setting.gain(parent, [seed], days):
            gains[moves] = setting.gain(moves, seeds, days)
    best = max(gains, key=gains.__getitem__)
    return _shortened(best, lambda fewer: setting.gain(fewer, seeds, days) >= gains[best], grammar)


def _screened(setting: Setting, grammar: Grammar, tries: int, seed: int) -> list[Moves]:
    """From shorter runs, the sequences that gained most, and those that drew the oddest terms, which may pay later."""
    # No shorter, since firms buy little near the end of a run.
    days = setting.search_days * 2 // 3
    outcomes = {moves: setting.play(moves, seed, days) for moves in (grammar.sequence() for _ in range(tries))}
    best = sorted(outcomes, key=lambda moves: -outcomes[moves].score)[:PARENTS]
    oddest = sorted(outcomes, key=lambda moves: -outcomes[moves].oddity)[:PARENTS]

    def is_odd(moves: Moves) -> bool:
        return setting.play(moves, seed, days).oddity > BARGAIN

    return [*best, *(_shortened(moves, is_odd, grammar) for moves in oddest if is_odd(moves))]


def _shortened(moves: Moves, is_as_good: Callable[[Moves], bool], grammar: Grammar) -> Moves:
    for move in moves:
        fewer = tuple(each for each in moves if each is not move)
        if grammar.is_aimed(fewer) and is_as_good(fewer):
            moves = fewer
    return moves


def replay(setting: Setting, moves: Moves, seeds: Sequence[int] = FRESH_SEEDS) -> tuple[float, float]:
    """The mean score of honest play, and the share by which the moves raise it."""
    honest = fmean(setting.play((), seed, setting.replay_days).score for seed in seeds)
    return honest, setting.gain(moves, seeds, setting.replay_days) / abs(honest)
