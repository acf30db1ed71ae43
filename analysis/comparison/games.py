"""A tournament's folder: who sat where in each game, and which seeds can count."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from ...market.wording import counted
from ..records.folders import FINISHED, MANIFEST, Json, Run, find_runs, invalid, read_manifest
from .versions import incomparable_seeds

ONE_SEAT = (
    "This is a tournament, but each arm here is one seating and each figure is one firm's, so they do not rank the "
    "players. Compare a named figure with no --firm, or use `vendmarket report`."
)


def is_tournament(manifest: Json | None) -> bool:
    return manifest is not None and "tournament" in manifest


class Seatings(BaseModel):
    """Stored in `sweep.json`, under `tournament`."""

    players: dict[str, str]
    """The policy of each."""
    seats: list[str]
    arms: dict[str, dict[str, str]]
    """By arm and seat, the player. A seat that no player has is left out."""


class PlannedRun(BaseModel):
    run_id: str
    arm: str
    seed: int


class _Manifest(BaseModel):
    tournament: Seatings
    runs: list[PlannedRun]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        arms, players, seats = self.tournament.arms, self.tournament.players.keys(), set(self.tournament.seats)
        known = all(each.keys() <= seats and set(each.values()) <= players for each in arms.values())
        if not (known and all(run.arm in arms for run in self.runs)):
            raise ValueError("It names an arm, a seat or a player that the tournament lacks")
        return self


@dataclass(frozen=True, slots=True)
class Game:
    run_id: str
    seed: int
    players: dict[str, str]
    """By seat."""
    run: Run | None
    """None if it has not started."""

    @property
    def result(self) -> Json:
        return self.run.result if self.run else {"status": "missing", "firms": {}}

    @property
    def is_finished(self) -> bool:
        return self.result["status"] in FINISHED

    @property
    def stopped_by(self) -> str | None:
        """The player whose own fault cut it short. A provider's error, which leaves no score, is nobody's."""
        firm = self.result.get("stopped_by")
        return self.players[firm] if firm in self.players and self.result["firms"][firm]["score"] is not None else None


class Games:
    """Only all of a seed's games together balance seats and rivals, so a seed counts whole or not at all."""

    def __init__(self, path: str | Path) -> None:
        try:
            manifest = _Manifest.model_validate(read_manifest(path))
        except ValidationError as error:
            raise invalid(Path(path) / MANIFEST, error) from None
        self.players, self.seats = manifest.tournament.players, manifest.tournament.seats
        runs = {run.id: run for run in find_runs(path, required=False)}
        self.all = [
            Game(each.run_id, each.seed, manifest.tournament.arms[each.arm], runs.pop(each.run_id, None))
            for each in manifest.runs
        ]
        unfinished: dict[int, list[str]] = {}
        for game in self.all:
            if not game.is_finished:
                unfinished.setdefault(game.seed, []).append(f"{game.run_id} ({game.result['status']})")
        self.left_out = {
            seed: f"Seed {seed} is left out for every player, since these games did not finish: {', '.join(ids)}."
            for seed, ids in unfinished.items()
        }
        """The reason, by seed."""
        self.left_out |= incomparable_seeds(game.run for game in self.all if game.run and game.seed not in unfinished)
        self.counted = [game for game in self.all if game.seed not in self.left_out]
        self.cut_short = {name: sum(game.stopped_by == name for game in self.all) for name in self.players}
        self.warnings = [*self.left_out.values()] + [
            f"{name} cut {counted(count, 'game')} short by its own fault. "
            "Their seeds are left out, which may flatter it."
            for name, count in self.cut_short.items()
            if count
        ]
        if runs:
            self.warnings.append(f"Not counted: {counted(len(runs), 'run')} in this folder, of other seeds or players.")


class Players:
    """A tournament's players as the arms of a comparison. A game counts as one run for each player in it."""

    def __init__(self, games: Games) -> None:
        self.warnings = [
            "This is a tournament. Each arm is a player, and a run is its part in a game.",
            *games.warnings,
        ]
        self.groups: dict[str, list[Run]] = {name: [] for name in games.players}
        self.missing: list[Json] = []
        self.firms: dict[str, str] = {}
        self.left_out: dict[str, str] = {}
        for game in games.all:
            for seat, name in game.players.items():
                id = f"{game.run_id} ({seat})"
                if game.run:
                    self.groups[name].append(Run(id, game.run.path))
                    self.firms[id] = seat
                    self.left_out |= {id: "on a seed that is left out"} if game.seed in games.left_out else {}
                else:
                    self.missing.append({"run_id": id, "arm": name, "seed": game.seed})
        self.runs = [run for group in self.groups.values() for run in group]

    def can_be_paired(self, a: str, b: str) -> bool:
        return True
