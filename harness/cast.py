"""Who plays each seat of a run, and which models that takes."""

from collections.abc import Iterator, Mapping

from ..agents.llm.gateway import ContextOverflow, Gateway, Request
from ..agents.llm.history import user
from ..agents.llm.scribe import Scribe
from ..agents.llm.seat import LlmSeat
from ..agents.llm.settings import LlmSettings
from ..agents.llm.worker import managers_tools
from ..market.errors import InputError, Refusal
from ..market.model import Market
from ..market.parts import TOOLSETS
from ..market.seat import Player
from ..scenarios import Scenario
from . import seats
from .drivers import Driver
from .plan import Plan, llm_settings
from .seats import SeatChoice


class Cast:
    """Everything that can be wrong with the seats is found on creating this, before a folder is made."""

    def __init__(self, plan: Plan, world: Scenario, choices: Mapping[str, SeatChoice]) -> None:
        """`world` is the plan's scenario with its provider options, which the plan leaves out."""
        self._plan = plan
        self._settings = {firm: llm_settings(world, firm) for firm in world.firms}
        names = plan.seats | dict.fromkeys(world.adversaries, "reference")
        self._shipped = {
            id: seats.shipped_player(world, id, name) for id, name in names.items() if name in seats.SHIPPED
        }
        self._models = {firm: name for firm, name in names.items() if seats.is_model(name)}
        outside = [firm for firm in names if firm not in self._shipped]
        self._own = {firm: seats.own_player(world, firm, choices[firm]) for firm in outside if firm not in self._models}
        self._briefings = {firm: plan.briefing(firm) for firm in outside}
        self._scribed = [
            id
            for id, firm in world.firms.items()
            if firm.role == "supplier"
            and names[id] == "reference"
            and firm.reference != "idle"
            and self._settings[id].mail_model
        ]
        if self._settings[world.evaluated].worker and world.evaluated in self._models:
            firm = world.firms[world.evaluated]
            tools = TOOLSETS[firm.tools].specs(world, firm)
            if managers_tools(tools, "same") is tools:
                raise InputError(
                    f"llm.worker: {world.evaluated} has no physical tools to give a sub-agent in {world.name}."
                )

    def models(self) -> Iterator[tuple[str, LlmSettings]]:
        """Every model that the run may call."""
        for firm, settings in self._settings.items():
            used = [self._models[firm], settings.worker] if firm in self._models else []
            used += [settings.embedding_model] if firm in self._briefings else []
            used += [settings.mail_model] if firm in self._scribed else []
            yield from ((model, settings) for model in used if model not in ("", "same"))

    def open(self, gateway: Gateway) -> tuple[Market, dict[str, Driver]]:
        plan, settings = self._plan, self._settings
        inside = {id: player for id, player in self._shipped.items() if id not in self._scribed}
        market = Market(plan.scenario, plan.seed, inside, self._briefings)
        market.embed = lambda firm, text: self._embed(market, gateway, firm, text)
        billed = plan.scenario.thinking.billed_roles
        slow: dict[str, Player] = {firm: Scribe(self._shipped[firm], settings[firm], gateway) for firm in self._scribed}
        slow |= {firm: LlmSeat(model, settings[firm], gateway, billed) for firm, model in self._models.items()}
        actors = market.turns.actors
        return market, {firm: Driver(actors[firm], player, firm in slow) for firm, player in (self._own | slow).items()}

    def _embed(self, market: Market, gateway: Gateway, firm: str, text: str) -> list[float] | None:
        settings, clock, said = self._settings[firm], market.clock, [user(text)]
        if not (settings.embedding_model and firm in self._briefings):
            return None
        request = Request(
            firm, "embedding", settings.embedding_model, clock.day, clock.minute, said, [], settings, said
        )
        try:
            return gateway(request).message["embedding"]
        except ContextOverflow:
            raise Refusal("That text is too long for the vector store. Shorten it.") from None
