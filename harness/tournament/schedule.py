"""A tournament as an experiment, with an arm for each seating."""

from dataclasses import replace
from functools import reduce
from math import comb
from pathlib import Path
from typing import Any

from ...analysis.comparison.games import Seatings
from ...analysis.records.folders import read_manifest
from ...market.errors import InputError, errors_from
from ...scenarios import Scenario
from ...scenarios.layers import Layer, TomlTable, merged, override_layers, value_at
from ..plan import seats
from ..plan.build import seat_fields
from ..plan.prompts import read_prompts
from ..plan.scenario import checked_scenario, scenario_layers
from ..sweeps.experiment import MAX_ARMS, MAX_RUNS, Arm, Experiment, Series
from .entries import Player, Tournament
from .rotations import Seating, arm_name, seatings

OF_THE_PLAYER = ("reference", "policies", "traits", "llm")
"""A firm's settings that say how it is played. All others, such as its cash and machines, belong to the seat."""
NO_PLAYER = Player(policy="reference")


class Schedule(Experiment):
    seatings: Seatings
    played_on: dict[str, set[int]]
    """The seeds of each arm."""

    def seeds_of(self, arm: str) -> list[int]:
        return [seed for seed in self.seeds if seed in self.played_on[arm]]

    def cost_group(self, arm: str) -> str:
        return repr(sorted(self.seatings.arms[arm].values()))

    def notes(self) -> dict[str, Any]:
        return {"tournament": self.seatings.model_dump()}


def schedule_of(tournament: Tournament, out: Path) -> Schedule:
    layers, begun = scenario_layers(tournament.scenario, tournament.days, tournament.set), read_manifest(out)
    if begun and "tournament" not in begun:
        raise InputError(f"--out {out}: That folder holds a sweep, and not a tournament. Choose another.")
    layers = [replace(layer, stored=bool(begun)) for layer in layers]
    world, players = checked_scenario(layers), tournament.players
    rivals = rival_seats(world)
    _check_shared_settings(tournament, world, rivals)
    planned = _seeds_by_seating(tournament, len(rivals))
    tables: dict[str | None, TomlTable] = {None: _table_of(NO_PLAYER, world)}
    for name, player in players.items():
        with errors_from(f"player {name}"):
            tables[name] = _table_of(player, world)
            _check_player(player, world, [*layers, *override_layers(_seated(world.evaluated, tables[name]), "set")])
    arms: dict[str, Arm] = {}
    seated: dict[str, dict[str, str]] = {}
    played_on: dict[str, set[int]] = {}
    for seating, seeds in planned.items():
        name, settings = arm_name(seating), {"ends_with_evaluated": False}
        for seat, player in zip(rivals, seating, strict=True):
            settings |= _seated(seat, tables[player])
        seated[name] = {seat: player for seat, player in zip(rivals, seating, strict=True) if player}
        played_on[name] = seeds
        arms[name] = Arm(
            seat={seat: players[player].policy for seat, player in seated[name].items()},
            prompt={seat: players[player].prompt for seat, player in seated[name].items() if players[player].prompt},
            set=settings,
        )
    policies = {name: seats.label(player.policy) for name, player in players.items()}
    return Schedule(
        **{key: getattr(tournament, key) for key in Series.model_fields},
        arms=arms,
        seatings=Seatings(players=policies, seats=rivals, arms=seated),
        played_on=played_on,
    )


def rival_seats(world: Scenario) -> list[str]:
    """The firms in the evaluated firm's role that open on day 1."""
    role = world.firms[world.evaluated].role
    rivals = [id for id, firm in world.firms.items() if firm.role == role and firm.opens_on == (1, 1)]
    if len(rivals) < 2:
        raise InputError(
            f"{world.name} has no rival seats: {world.evaluated} is the only {role} that opens on day 1. "
            "Compare players in it with `vendmarket sweep`."
        )
    return rivals


def _seeds_by_seating(tournament: Tournament, seat_count: int) -> dict[Seating, set[int]]:
    games = max(1, comb(len(tournament.players), seat_count)) * seat_count
    found: dict[Seating, set[int]] = {}
    if games * len(tournament.seeds) * tournament.repeats <= MAX_RUNS:
        for seed in tournament.seeds:
            for seating in seatings(tournament.players, seat_count, seed):
                found.setdefault(seating, set()).add(seed)
    if not 0 < len(found) <= MAX_ARMS:
        raise InputError(
            f"{len(tournament.players)} players in {seat_count} seats take {games:,} games a seed. A tournament can "
            f"have at most {MAX_RUNS:,} games in {MAX_ARMS:,} seatings, so enter fewer players or seeds."
        )
    return found


def _table_of(player: Player, world: Scenario) -> TomlTable:
    """In any seat, a player has the evaluated firm's settings with its own on top. So no seat lends it a skill."""
    own = reduce(merged, (layer.table for layer in override_layers(player.set, "set")), {})
    for key, value in own.items():
        if key not in ("llm", "traits") or not isinstance(value, dict):
            raise InputError(f"set: {key[:60]}: A player's own settings are the keys under `llm` and `traits`.")
    return merged({key: getattr(world.firms[world.evaluated], key) for key in OF_THE_PLAYER}, own)


def _seated(seat: str, table: TomlTable) -> dict[str, Any]:
    """Tables merge, so the seat's own are first cleared."""
    return {f"firms.{seat}": dict.fromkeys(table, False)} | {f"firms.{seat}.{key}": table[key] for key in table}


def _check_shared_settings(tournament: Tournament, world: Scenario, rivals: list[str]) -> None:
    """Refuse those that the tournament would overwrite."""
    for layer in override_layers(tournament.set, "--set"):
        if layer.table.get("ends_with_evaluated") is True:
            raise InputError("--set ends_with_evaluated: In a tournament the game goes on when a firm fails.")
        for seat, key in ((seat, key) for seat in rivals if seat != world.evaluated for key in OF_THE_PLAYER):
            if value_at(layer.table, "firms", seat, key) is not None:
                raise InputError(
                    f"--set firms.{seat}.{key}: In a tournament this goes with the player, and not the seat. "
                    f"Set firms.{world.evaluated}.{key} for every seat, or players.NAME.KEY for one player."
                )


def _check_player(player: Player, world: Scenario, layers: list[Layer]) -> None:
    """So that a mistake is reported under the player's name, and not a seating's."""
    prompts = read_prompts(checked_scenario(layers), player.prompts)
    seat_fields(world, {world.evaluated: player.policy}, prompts)
