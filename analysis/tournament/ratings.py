"""Ratings from scores. Each figure is worked out on every seed, and its interval and its test are over seeds.

On one seed every player has had every seat equally often. So plain means are the least-squares fit of
score = player + seat + seed.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from ..statistics import Estimate, PairedDifference, paired_differences, seed_means


class Score(NamedTuple):
    seed: int
    game: str
    seat: str
    player: str
    value: float


class HeadToHead(Estimate):
    """A's score less b's, in the games in which they met."""

    won: int
    lost: int
    """The seeds on which a was ahead over those games, and those on which b was."""


class Pair(PairedDifference):
    """Of two players' means over all their games."""

    winner: str | None
    """None if they are tied, which means that the corrected test does not separate them."""
    head_to_head: HeadToHead


class Ratings:
    def __init__(self, scores: Sequence[Score], players: Iterable[str], seats: Iterable[str]) -> None:
        """`scores` are those of whole seeds."""
        self._own = {name: {each.game: each for each in scores if each.player == name} for name in players}
        self.by_seed = {name: self._means_in(name, games) for name, games in self._own.items()}
        means = {name: Estimate.of(values.values()) for name, values in self.by_seed.items()}
        self.players = dict(sorted(means.items(), key=lambda item: -(item[1].mean or 0)))
        """The highest mean first."""
        overall = seed_means((each.seed, each.value) for each in scores)
        in_seat = {seat: seed_means((each.seed, each.value) for each in scores if each.seat == seat) for seat in seats}
        self.seats = {seat: Estimate.of(_gaps(values, overall)) for seat, values in in_seat.items()}
        """What each seat adds to a score, beside the average seat."""

    def pairs(self) -> list[Pair]:
        gaps = {(a, b): _gaps(self.by_seed[a], self.by_seed[b]) for a, b in combinations(self.players, 2)}
        return [
            Pair(
                **dict(each),
                winner=each.a if each.is_significant else None,
                head_to_head=self._head_to_head(each.a, each.b),
            )
            for each in paired_differences(gaps, of_rates=False)
        ]

    def _head_to_head(self, a: str, b: str) -> HeadToHead:
        shared = [game for game in self._own[a] if game in self._own[b]]
        gaps = _gaps(self._means_in(a, shared), self._means_in(b, shared))
        won, lost = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        return HeadToHead(**dict(Estimate.of(gaps)), won=won, lost=lost)

    def _means_in(self, player: str, games: Iterable[str]) -> dict[int, float]:
        return seed_means((score.seed, score.value) for score in map(self._own[player].__getitem__, games))


def ranks(best_first: Sequence[str], pairs: Iterable[Pair]) -> dict[str, int]:
    """A new rank begins only where each player above beats each player below. So a better rank is always a win."""
    beats = {(pair.a, pair.b) for pair in pairs if pair.winner}
    found, rank = dict[str, int](), 1
    for place, name in enumerate(best_first):
        if all((a, b) in beats for a in best_first[:place] for b in best_first[place:]):
            rank = place + 1
        found[name] = rank
    return found


def _gaps(a: Mapping[int, float], b: Mapping[int, float]) -> list[float]:
    """Rounded, so that an error of arithmetic is never taken for a lead."""
    return [round(a[seed] - b[seed], 6) for seed in a]
