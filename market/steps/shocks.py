"""What changes a market in the middle of a run: shocks and their news, and firms that open or close."""

from __future__ import annotations

from string import Template
from typing import TYPE_CHECKING

from ..config.changes import paths_of, rules_on, setting_at, shocks_of
from ..config.rules import Rules
from ..config.shocks import ShockDays, ShockRules, days_of
from ..events import Opened, Shocked
from ..plugin import step
from . import solvency

if TYPE_CHECKING:
    from ..agents import Firm, Party
    from ..model import Market

PRESS_ADDRESS = "desk@tradenews.example"


class ShockProgress:
    def __init__(self, market: Market) -> None:
        self.planned_for: Rules | None = None
        """A fork replaces the scenario."""
        self.shocks: dict[str, ShockRules] = {}
        self.days: dict[str, ShockDays] = {}
        self.active: set[str] = set()
        self.announced: set[str] = set()
        self.press: Party | None = None


@step()
def shocks(market: Market) -> None:
    """It runs first every morning, whatever `steps` says."""
    today = market.clock.day
    for firm in market.firms.values():
        if firm.opens_on == today > 1:
            _open(market, firm)
        elif firm.closes_on == today and firm.active:
            solvency.fail(market, firm, "it closed down")
    progress, scenario = market.state(ShockProgress), market.scenario_rules
    if is_new := progress.planned_for is not scenario:
        progress.planned_for, progress.shocks = scenario, shocks_of(scenario, market.seed)
        progress.days = {name: days_of(name, shock, market.chance) for name, shock in progress.shocks.items()}
    for name, days in progress.days.items():
        if days.news_day and days.news_day <= today and name not in progress.announced:
            progress.announced.add(name)
            market.emit(Shocked(name, "announced", days.first_day, days.last_day, {}))
            _announce(market, progress, progress.shocks[name], days)
    before, progress.active = progress.active, {name for name, days in progress.days.items() if days.includes(today)}
    if is_new or before != progress.active:
        market.change_rules(rules_on(scenario, market.seed, today))
    for name in sorted(before ^ progress.active):
        shock, (first, last, *_) = progress.shocks[name], progress.days[name]
        paths = [path for key in (*shock.set, *shock.scale) for path in paths_of(scenario, key)]
        changes = {".".join(path): setting_at(market.rules, path) for path in paths}
        market.emit(Shocked(name, "ended" if name in before else "began", first, last, changes))


def _open(market: Market, firm: Firm) -> None:
    others = market.active_firms
    firm.active = firm.is_listed = True
    market.active_firms = [each for each in market.firms.values() if each.active]
    market.emit(Opened(firm.id))
    firm.open_books()
    for other in others:
        body = f"We trade from today, and are in the directory as {firm.id}. {firm.rules.about}".rstrip()
        market.mail.send(firm, other, f"{firm.name} has opened", body, "notice")


def _announce(market: Market, progress: ShockProgress, shock: ShockRules, days: ShockDays) -> None:
    sender: Party | None = market.firms[shock.sender] if shock.sender else None
    if not (sender and sender.active):
        sender = progress.press = progress.press or market.add_outsider(
            "trade_news", "press", "Trade News", PRESS_ADDRESS
        )
    parts = (part for key in (*shock.set, *shock.scale) for part in key.split("."))
    products = ", ".join(dict.fromkeys(part for part in parts if part in market.rules.products))
    last_day = days.last_day or market.rules.days
    body = Template(shock.news).safe_substitute(first_day=days.first_day, last_day=last_day, products=products)
    for firm in market.active_firms:
        if firm is not sender:
            market.mail.send(sender, firm, "News", body, "notice")
