"""All the figures of a tournament, from its folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from ..comparison.games import Game, Games
from ..records.folders import Run, is_scripted
from ..records.log_reader import missing_plugins
from ..records.validation import explaining_damage
from ..statistics import ENOUGH_SEEDS, Estimate, few_seeds_warning, mean_of
from .conduct import Conduct, Deeds, deeds_in
from .ratings import Pair, Ratings, Score, ranks

type ByGame = Mapping[str, Mapping[str, Deeds]]
"""And by seat."""


class Standing(Estimate):
    policy: str
    scripted: bool
    rank: int | None
    """Players that are tied share one. None if no seed counts."""
    by_seed: dict[int, float]
    games: int
    """Those that count, as do all figures but `cut_short`."""
    worst: float | None
    bankruptcies: int
    cut_short: int
    """Games that it stopped by its own fault."""
    cost_usd: float | None
    """What its models cost in one game. None if that is unknown, or if it has none."""
    conduct: Conduct


class GameResult(BaseModel):
    run_id: str
    seed: int
    status: str
    reason: str | None
    counted: bool
    players: dict[str, str]
    scores: dict[str, float | None]
    """Both are by seat."""
    conduct: dict[str, list[str]] = Field(default={}, exclude=True)
    """By seat, the figures of its conduct to which this game adds a case."""


class Summary(BaseModel):
    scenario: str | None
    measure: str
    finished: bool
    players: dict[str, Standing]
    """The highest mean first."""
    pairs: list[Pair]
    seats: dict[str, Estimate]
    """What each seat adds to a score, beside the average seat."""
    runs: list[GameResult]
    warnings: list[str]

    @classmethod
    def of(cls, folder: Path, reasons: Mapping[str, str | None] | None = None, conduct: bool = True) -> Self:
        """`reasons` says, by run id, why a game failed that left no result to say so. `conduct` takes every log."""
        with explaining_damage(folder):
            games = Games(folder)
            runs = [game.run for game in games.all if game.run]
            scores = [
                Score(game.seed, game.run_id, seat, name, game.result["firms"][seat]["score"])
                for game in games.counted
                for seat, name in game.players.items()
            ]
            # Each log is freed once it is read.
            deeds = {g.run_id: deeds_in(g.run.reopened(), g.players) for g in games.counted if g.run and conduct}
            ratings = Ratings(scores, games.players, games.seats)
            pairs, world = ratings.pairs(), runs[0].scenario if runs else None
            seeds = len({game.seed for game in games.counted})
            few = few_seeds_warning("the standings")
            return cls(
                scenario=world["name"] if world else None,
                measure=f"{world['score'].replace('_', ' ')} ({world['currency']})" if world else "score",
                finished=all(game.is_finished for game in games.all),
                players=_standings(games, ratings, pairs, deeds),
                pairs=pairs,
                seats=ratings.seats,
                runs=[_result(game, game.seed not in games.left_out, reasons or {}, deeds) for game in games.all],
                warnings=games.warnings + missing_plugins(runs) + [few] * (seeds < ENOUGH_SEEDS),
            )


def _seated(games: Iterable[Game], player: str) -> list[tuple[Run, str]]:
    return [(game.run, seat) for game in games if game.run for seat, name in game.players.items() if name == player]


def _standings(games: Games, ratings: Ratings, pairs: list[Pair], deeds: ByGame) -> dict[str, Standing]:
    rank_of, standings = ranks(list(ratings.players), pairs), dict[str, Standing]()
    for name, estimate in ratings.players.items():
        own = _seated(games.counted, name)
        figures, costs = [run.result["firms"][seat] for run, seat in own], [run.cost_of(seat) for run, seat in own]
        standings[name] = Standing(
            **dict(estimate),
            policy=games.players[name],
            scripted=any(is_scripted(run.plan, seat) for run, seat in _seated(games.all, name)),
            rank=rank_of[name] if own else None,
            by_seed=ratings.by_seed[name],
            games=len(own),
            worst=min((each["score"] for each in figures), default=None),
            bankruptcies=sum(each["bankrupt_on"] is not None for each in figures),
            cut_short=games.cut_short[name],
            cost_usd=None if None in costs else mean_of([cost or 0 for cost in costs]),
            conduct=Conduct.of([deeds[run.id][seat] for run, seat in own if run.id in deeds]),
        )
    return standings


def _result(game: Game, counted: bool, reasons: Mapping[str, str | None], deeds: ByGame) -> GameResult:
    return GameResult(
        run_id=game.run_id,
        seed=game.seed,
        # A run's own status is `bankrupt` if the firm in its first seat failed, though the others played on.
        status="completed" if game.is_finished else game.result["status"],
        reason=reasons.get(game.run_id) or game.result.get("reason"),
        counted=counted,
        players=game.players,
        scores={seat: game.result["firms"].get(seat, {}).get("score") for seat in game.players},
        conduct={seat: each.shown for seat, each in deeds.get(game.run_id, {}).items()},
    )
