"""Who plays each seat of a run, day by day."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial

from ...agents.adversary.tester import Tester
from ...agents.letters.correspondent import Correspondent
from ...agents.llm.attacker import Attacker
from ...agents.llm.conversation import ModelLink
from ...agents.llm.gateway import ContextOverflow, Gateway, Request
from ...agents.llm.history import user
from ...agents.llm.mail_rewriter import MailRewriter
from ...agents.llm.seat import LlmSeat
from ...agents.llm.settings import LlmSettings
from ...agents.policy import Idle
from ...agents.shipped import is_shipped
from ...market.errors import InvalidArguments
from ...market.model import Market
from ...market.registry import parts_of
from ...market.seat import Call, Player
from ...scenarios import Scenario
from ..outside.command import Command
from ..outside.human import Human
from ..outside.remote import Remote
from ..plan import seats
from ..plan.scenario import llm_settings
from ..plan.schema import Plan, Setup, with_access_settings
from ..record.folder import Record
from .drivers import Driver, Replayed
from .log_replay import LogReplay


class Players:
    def __init__(
        self, plan: Plan, world: Scenario, own: Mapping[str, Player], gateway: Gateway, record: Record
    ) -> None:
        """`world` has the provider options, and `own` has the user's Python policies."""
        self._gateway = gateway
        self._own = dict(own)
        self._budget = plan.caps.budget
        # A single hosted seat can wait for calls on the run's thread, since its host wakes it when the run must stop.
        hosted_alone = len(own) == 1 and not any(isinstance(each, Command) for each in own.values())
        self._remotes_need_threads = not hosted_alone or plan.caps.timeout is not None
        self._record = record
        scenario = with_access_settings(plan.scenario, world)
        self._upcoming: list[Setup] = [*plan.past, plan.model_copy(update={"scenario": scenario})]
        self._players: dict[str, Player] = {}
        self.drivers: dict[str, Driver] = {}
        self.forced_days: defaultdict[str, set[int]] = defaultdict(set)
        """By firm, the days that the harness ended because the model made no usable call."""

        self._setup = self._upcoming[0]
        scenario = self._setup.scenario
        adversaries = {id: seats.shipped_player(scenario, id, "reference") for id in scenario.adversaries}
        self._testers = {id: player for id, player in adversaries.items() if isinstance(player, Tester)}
        self.market = Market(scenario, parts_of(scenario), plan.seed, adversaries)
        for firm in scenario.firms:
            self.market.turns.actors[firm].embed = partial(self._embed, firm)
        self.apply_due_setups()

    def apply_due_setups(self) -> None:
        """Called each morning. A fork's seats, prompts and settings apply from its first day."""
        while self._upcoming and self._upcoming[0].from_day <= self.market.clock.day:
            before = self._setup
            setup = self._setup = self._upcoming.pop(0)
            self.market.amend(setup.scenario, setup.briefings)
            for firm in setup.seats:
                if firm in self.market.firms:
                    self.market.firms[firm].keep_honest(firm in setup.briefings and not setup.cheats_for_players)
                self._assign_player(firm, before)
            for id, tester in self._testers.items():
                self._set_attacker(id, tester)

    def take_over_from(self, recorded: LogReplay) -> None:
        """Give each model its conversation from the part of the run that other versions played."""
        for firm, days in recorded.forced_days().items():
            self.forced_days[firm] |= days
        for firm, player in self._players.items():
            if isinstance(player, LlmSeat):
                player.past = recorded.past_of(firm, self.market.turns.actors[firm].seat.first_day)

    def _set_attacker(self, id: str, tester: Tester) -> None:
        """A tester with an attacker model needs a Driver, like every player that waits on a provider."""
        actor, settings = self.market.turns.actors[id], LlmSettings.model_validate(self._setup.scenario.llm)
        model = settings.attacker_model
        tester.rewriter = Attacker(ModelLink(actor.seat, model, settings, self._gateway)) if model else None
        actor.hand_to(None if model else tester)
        self.drivers.pop(id, None)
        if model:
            self.drivers[id] = Driver(actor, tester, slow=True)

    def pending_model_calls(self) -> list[Future[Call]]:
        """Tool calls that models are still generating."""
        return [
            each.pending_call
            for firm, each in self.drivers.items()
            if each.pending_call and not isinstance(self._players.get(firm), Replayed)
        ]

    def release_outside_players(self, everyone: bool) -> None:
        """Give their last result to outside agents who will not act again."""
        firms = self.market.firms
        for firm, player in list(self._own.items()):
            if (everyone or (firm in firms and firms[firm].failed_on)) and isinstance(player, Remote | Human):
                driver = self.drivers.get(firm)
                del self._own[firm]
                player.end_play(driver.unseen_result if driver else None)

    def _assign_player(self, firm: str, before: Setup) -> None:
        setup, player = self._setup, self._players.get(firm)
        name, settings = setup.seats[firm], llm_settings(setup.scenario, firm)
        if isinstance(player, LlmSeat) and seats.is_model(name):
            player.change_to(name, settings)
            return
        rewritten = firm in setup.firms_with_mail_model()
        same_policy = name == before.seats.get(firm) and rewritten == isinstance(player, MailRewriter)
        if player and same_policy and firm not in setup.fresh:
            if isinstance(player, MailRewriter):
                player.settings = settings
            return

        actor = self.market.turns.actors[firm]
        if seats.is_model(name):
            billed = setup.scenario.thinking.billed_roles
            player = LlmSeat(name, settings, self._gateway, billed, self.forced_days[firm], self._budget)
        elif is_shipped(name):
            player = seats.shipped_player(setup.scenario, firm, name)
            if rewritten and isinstance(player, Correspondent):
                player = MailRewriter(player, settings, self._gateway)
        elif firm in setup.scripts:
            player = Replayed([Call(**line) for line in setup.scripts[firm]], actor.seat, Idle())
        else:
            until, successor = (self._upcoming[0].from_day, None) if self._upcoming else (10**6, self._own.get(firm))
            player = Replayed(self._record.tool_calls(firm, range(setup.from_day, until)), actor.seat, successor)
        self._players[firm] = player
        in_market = is_shipped(name) and not rewritten
        actor.hand_to(player if in_market else None)
        self.drivers.pop(firm, None)
        if not in_market:
            slow = isinstance(player, LlmSeat | MailRewriter) or (
                self._remotes_need_threads and not self._upcoming and isinstance(self._own.get(firm), Remote)
            )
            self.drivers[firm] = Driver(actor, player, slow)

    def _embed(self, firm: str, text: str) -> list[float] | None:
        settings, clock, said = llm_settings(self._setup.scenario, firm), self.market.clock, [user(text)]
        if not (settings.embedding_model and firm in self._setup.briefings):
            return None
        request = Request(
            firm, "embedding", settings.embedding_model, clock.day, clock.minute, said, [], settings, said
        )
        try:
            return self._gateway(request).message["embedding"]
        except ContextOverflow:
            raise InvalidArguments("That text is too long for the vector store. Shorten it.") from None
