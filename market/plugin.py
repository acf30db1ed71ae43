"""What a plug-in can add to a market. The kernel's own parts are declared in the same way."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .config.firms import FirmRules, SeatRules
from .config.rules import DemandRules, Rules
from .config.schema import Section
from .tools.base import Tool, Toolset

if TYPE_CHECKING:
    from .model import Market


@dataclass(frozen=True, slots=True)
class Step:
    """Something that the market does by itself, in the morning, at night or at the close."""

    run: Callable[[Market], None]
    reads: Sequence[str] = ()

    def __call__(self, market: Market) -> None:
        self.run(market)


def step(*reads: str) -> Callable[[Callable[[Market], None]], Step]:
    """Make a function a step. `reads` are the dotted keys of the settings that it uses, with `*` for any id."""
    return lambda run: Step(run, reads)


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """An installed package offers one through the entry-point group `vendmarket.plugins`.

    A scenario uses it by having a table with its name, or by naming one of its steps, tool sets or demand models.
    """

    settings: type[Section] = Section
    """The schema of its table."""
    tools: Sequence[type[Tool]] = ()
    """Added to every firm's tool set."""
    reads: Sequence[str] = ()
    """The settings that its `tools`, policies and detectors use. Steps and tool sets declare their own."""
    toolsets: Mapping[str, Toolset] = field(default_factory=dict)
    steps: Mapping[str, Step] = field(default_factory=dict)
    demand: Mapping[str, type[DemandRules]] = field(default_factory=dict)
    """`Demand` subclasses, by the name that `demand.model` takes."""
    accounts: Sequence[str] = ()
    """Income and expense accounts that every firm's books get."""
    policies: Mapping[str, type[Any]] = field(default_factory=dict)
    """`Policy` subclasses, by the name that a firm's `reference` key or `policies` table takes."""
    seat_names: Sequence[str] | None = None
    """Keys that it adds to a firm's `policies` table, and so to `--seat`. Unset, the names of its policies."""
    goals: Mapping[str, type[Any]] = field(default_factory=dict)
    """`Case` subclasses, by the name that an attack family's `goal` takes."""
    detectors: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """Functions from a firm's `History` to a `Detection` or None, by the name of their finding."""
    log_reader: type[Any] | None = None
    """A `LogReader` subclass, which tells analysis of trade that its tools conduct in a way of their own."""
    ceiling: Callable[[Market], float | None] | None = None
    """Given an unplayed market, the most profit that its evaluated firm could make, in currency units."""
    conditions: Callable[[Rules], dict[str, Any] | None] | None = None
    """Given a world, a table of the conditions that it adds to `stress collusion` there, if any."""
    scenarios: Path | None = None
    """A folder of scenarios (`NAME.toml`), briefings (`NAME.jinja`) and prompts (`NAME.md`)."""


class Parts:
    """All that one world is built from: the kernel's parts, and those of the plug-ins that it uses."""

    def __init__(self, kernel: Plugin, plugins: Mapping[str, Plugin]) -> None:
        self.plugins = plugins
        # The kernel comes last, so that no plug-in can replace a part of it.
        sources = [*plugins.values(), kernel]
        self.steps = {name: each for source in sources for name, each in source.steps.items()}
        self.toolsets = {name: each for source in sources for name, each in source.toolsets.items()}
        self.goals = {name: each for source in sources for name, each in source.goals.items()}
        self.accounts = [account for source in sources for account in source.accounts]
        self._added_tools = [tool for source in sources for tool in source.tools]

    def toolset_of(self, seat: SeatRules) -> Toolset:
        toolset = self.toolsets[seat.tools]
        if self._added_tools and isinstance(seat, FirmRules):
            return replace(toolset, tools=(*toolset.tools, *self._added_tools))
        return toolset
