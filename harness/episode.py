"""The loop that plays a market to its end."""

from collections.abc import Callable, Mapping

from ..market.model import Market
from .drivers import Driver
from .record import Record
from .stops import Stop


def play(market: Market, drivers: Mapping[str, Driver], record: Record, on_progress: Callable[[], None]) -> Stop | None:
    """Returns what stopped the run early, if anything did."""
    try:
        while market.running:
            actor = market.advance()
            record.write_events(market.drain())
            on_progress()
            if actor:
                for driver in drivers.values():
                    driver.think_ahead()
                market.act(drivers[actor.party.id].next_call())
    except Stop as stop:
        return stop
    except KeyboardInterrupt:
        return Stop("interrupted", "The run was interrupted.")
    return None
