"""A market that shipped policies play by themselves, with no run folder."""

from collections.abc import Iterator, Mapping

from ...market.events import Event
from ...market.model import Market
from ...market.registry import parts_of
from ...market.seat import Player
from ...scenarios import Scenario
from ..plan.seats import shipped_player


def scripted_events(market: Market) -> Iterator[Event]:
    """Play to the end."""
    while market.running:
        market.step()
        yield from market.drain()


def shipped_players(world: Scenario, seats: Mapping[str, str]) -> dict[str, Player]:
    """`seats` names the policy of any firm that does not play `reference`."""
    return {id: shipped_player(world, id, seats.get(id, "reference")) for id in (*world.firms, *world.adversaries)}


def scripted_market(world: Scenario, seed: int, seats: Mapping[str, str]) -> Market:
    return Market(world, parts_of(world), seed, shipped_players(world, seats))


def with_all_tools(world: Scenario) -> Scenario:
    """A shipped policy gives up without a tool that it needs, where a model would work around the gap."""
    return world.model_copy(update={"tools": world.tools.model_copy(update={"disable": []})})
