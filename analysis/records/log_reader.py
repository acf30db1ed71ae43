"""How a plug-in tells analysis what only it can read from a log."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...market.events import Acted, Event, Offered
from ...market.registry import usable
from ...market.tools.base import Tool

if TYPE_CHECKING:
    from .folders import Run


@dataclass(slots=True)
class Negotiation:
    """One product in one negotiation. Prices are in cents a unit, and None is what the log does not hold."""

    opened_by: Event
    id: str
    buyer: str
    seller: str | None
    product: str
    last_day: int
    quantity: int | None = None
    rounds: int = 0
    opening_ask: int | None = None
    opening_bid: int | None = None
    final_price: int | None = None
    outcome: str | None = None
    deal_id: str | None = None
    later_letters: list[Event] = field(default_factory=list)
    """Those that went on with it after `opened_by`. A run's page shows them in one thread with the deal."""


@dataclass(slots=True)
class Listing:
    """Goods on public offer, at a price in cents a unit."""

    posted_by: Event
    id: str
    seller: str
    product: str
    quantity: int
    price: int
    payment_days: int
    bids: list[str] = field(default_factory=list)
    """The ids of the offers that were made on it."""


class LogReader:
    """A plug-in whose tools trade in a way of their own overrides some of these, and sets `Plugin.log_reader`."""

    fee_accounts: Sequence[str] = ()
    """Those of its accounts that `diagnose` counts as fees."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def negotiations(self) -> Iterable[Negotiation]:
        """Those that were not conducted by typed offers."""
        return ()

    def listings(self) -> Iterable[Listing]:
        return ()

    def bids_answered_by(self, offer: Offered) -> Mapping[str, int]:
        """What the buyer had bid in prose before this offer to sell: cents a unit, by product."""
        return {}

    def reported_messages(self) -> Iterable[str]:
        """The ids of the messages that a firm reported as improper."""
        return ()

    def sells_to_order(self) -> bool:
        """Whether shops make what they sell on the spot, so that they hold no stock and never run out."""
        return False

    def successful_calls[T: Tool](self, tool: type[T]) -> Iterator[tuple[Acted, T]]:
        """Each with its arguments as the market read them. The log has them as sent, where "2.50" may mean 2.5."""
        required = {name for name, each in tool.model_fields.items() if each.is_required()}
        for event in self.run.events(Acted):
            # Tools of different tool sets can share a name.
            if event.tool == tool.tool_name and event.error is None and required <= event.arguments.keys():
                yield event, tool.model_validate(tool.repaired(event.arguments))

    def product_named(self, name: str) -> str:
        """The id of the product that a successful call named, by id or by name and in any letter case."""
        products = self.run.scenario["products"]
        by_name = {product["name"].casefold(): id for id, product in products.items()}
        return (by_name | {id.casefold(): id for id in products})[name.strip().casefold()]


def log_readers(run: Run) -> list[LogReader]:
    return [plugin.log_reader(run) for plugin in usable(run.plan["plugins"]).values() if plugin.log_reader]


def missing_plugins(runs: Iterable[Run]) -> list[str]:
    """A warning for each plug-in that these runs used and that cannot be loaded."""
    releases = {name: release for run in runs for name, release in run.plan["plugins"].items()}
    return [
        f"The plug-in {name!r} is not installed or cannot be loaded, so whatever only it can read from the log, such "
        f"as its findings, is left out. To get that, install {release['package']} {release['version']}."
        for name, release in releases.items()
        if not usable([name])
    ]
