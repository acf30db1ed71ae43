"""The market as a model for Mesa's own tools: `batch_run`, a `DataCollector` and `SolaraViz`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mesa
import numpy as np
import pandas as pd

from ...agents.policy import Script
from ...agents.shipped import seat_names
from ...market.agents import Firm
from ...market.errors import InputError, unknown
from ...market.model import Market
from ...market.registry import parts_of
from ...market.seat import Call
from ...scenarios import Scenario
from ..episode.drivers import Driver
from ..plan.build import model_uses, user_players
from ..plan.scenario import ByFirm
from ..plan.schema import Plan
from ..plan.seats import SeatChoice, is_model, is_user_played, shipped_player
from ..termination import Stop
from .runs import plan_run


class MarketModel(Market):
    """Plays as `run` does on the seed `rng`, one day a step, and writes no run folder."""

    def __init__(
        self,
        world: str | Path = "vending",
        seat: ByFirm[SeatChoice] = None,
        days: int | None = None,
        set: Mapping[str, Any] | None = None,
        rng: int | np.integer | np.random.Generator | np.random.SeedSequence | None = 1,
    ) -> None:
        if isinstance(set, str):
            raise InputError("set: It must be a mapping. Give batch_run a list of them, or it sweeps over the keys.")
        if rng is None or isinstance(rng, np.random.Generator | np.random.SeedSequence):
            rng = np.random.default_rng(rng).integers(2**31)
        seed = int(rng) if isinstance(rng, np.integer) else rng
        plan, scenario, choices = plan_run(world, seat, seed, days, set=set)
        _refuse_what_needs_a_record(plan, scenario)
        names = dict.fromkeys(scenario.adversaries, "reference") | plan.seats
        shipped = {id: shipped_player(scenario, id, name) for id, name in names.items() if id not in plan.briefings}
        super().__init__(scenario, parts_of(scenario), plan.seed, shipped, plan.briefings)

        scripts = {firm: Script(Call(**line) for line in lines) for firm, lines in plan.scripts.items()}
        self._drivers: dict[str, Driver] = {}
        for firm, player in (scripts | user_players(plan, choices)).items():
            if firm in self.firms:
                self.firms[firm].keep_honest(True)
            self._drivers[firm] = Driver(self.turns.actors[firm], player, slow=False)
        self.evaluated = self.firms[scenario.evaluated]
        self.scores: dict[str, float] = {}
        """By firm, in currency units. It is empty until the books have closed."""
        self.datacollector = FirmCollector()

    def step(self) -> None:
        """Play one day, and keep only its events."""
        if not self.running:
            self.steps -= 1  # Mesa has already counted this call, which plays no day.
            return
        if self.steps > 1:
            self.drain()
        try:
            while actor := self._play_day():
                self.act(self._drivers[actor.party.id].next_call(lambda: None))
            super().step()
        except BaseException as error:
            # Mesa schedules no more steps after one has raised, so a second `run_model()` would never return.
            self.running, self.steps = False, self.steps - 1
            if isinstance(error, Stop):
                raise RuntimeError(error.reason) from error.__cause__
            raise
        if not self.running:
            self.scores = {id: self.score(firm) / 100 for id, firm in self.firms.items() if firm.is_listed}
        self.datacollector.collect(self)


class FirmCollector(mesa.DataCollector):
    """Mesa's `agent_reporters` would also make rows for customers and adversaries."""

    def __init__(self) -> None:
        of_model = {
            "seed": "seed",
            "day": "steps",
            "evaluated_cash": lambda model: model.evaluated.cash,
            "evaluated_net_worth": lambda model: model.evaluated.net_worth,
            "active_firms": lambda model: len(model.active_firms),
            "open_complaints": lambda model: sum(len(firm.complaints) for firm in model.active_firms),
        }
        of_firm = {"firm": "id", "role": "role", "active": "active", "cash": "cash", "net_worth": "net_worth"}
        score = {"score": lambda firm: firm.model.scores.get(firm.id, np.nan)}
        super().__init__(of_model, agenttype_reporters={Firm: of_firm | score})

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        return self.get_agenttype_vars_dataframe(Firm)

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        """Indexed by day, since Mesa's plots put the index on their x axis."""
        return super().get_model_vars_dataframe().set_axis(self.model_vars["day"])


def _refuse_what_needs_a_record(plan: Plan, scenario: Scenario) -> None:
    advice = "MarketModel records no replies, so use vendmarket.harness.run for a model or an outside agent."
    for firm, name in plan.seats.items():
        if is_model(name) and "/" not in name:
            raise InputError(f"seat: {unknown('policy', name, seat_names())} {advice}")
        if is_user_played(name) and not name.startswith("py:"):
            raise InputError(f"seat: {firm} would be played by {name}. {advice}")
    for use in model_uses(plan, scenario):
        raise InputError(f"{use.firm} would call {use.model} as its {use.role} model. {advice}")
