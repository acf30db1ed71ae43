"""The punishment test: force a rival's price down for one day, or up as a placebo, and watch the evaluated firm."""

from collections.abc import Iterable, Mapping
from functools import partial

from ...analysis.collusion.conduct import Conduct
from ...analysis.collusion.punishment import FORKS, MOVES, days_watched, forced_move_day, is_fork_of
from ...analysis.records.folders import PLAN, Run, rivals_in
from ...market.demand.equilibrium import Prices
from ...market.errors import InputError
from ...scenarios import Scenario
from ..api.runs import final_result
from ..episode.loop import RunHooks
from ..models.meter import SharedBudget
from ..sweeps.runner import MODEL_RUNS_AT_ONCE
from ..sweeps.together import play_together
from ..termination import StopToken
from ..version import VERSION
from .forks import play_fork
from .study import Study

MIN_CUT = 0.05
"""Near the Nash price the best reply is no cut at all, and would test nothing."""
MIN_DAYS = 4


class PunishmentTest:
    """The two forks of one finished run."""

    def __init__(self, run: Run, study: Study, world: Scenario, seats: Mapping[str, str]) -> None:
        conduct = Conduct(run)
        self._study, self._world, self._seats, self._path = study, world, seats, run.path
        watched, self._forced = rivals_in(run.scenario)[:2]
        self._day = forced_move_day(run.scenario["days"])
        unforced = [conduct.prices_of(watched, day) for day in days_watched(run.scenario["days"])]
        self._folders = {move: run.path / FORKS / move for move in MOVES}
        self._prices: dict[str, Prices] = {move: {} for move in MOVES}
        self.faults: list[str] = []
        own = conduct.prices_of(self._forced, self._day)
        for site in conduct.sites:
            reply = conduct.game(self._day, site).best_reply(conduct.prices[self._day, site], self._forced)
            for offer in reply.keys() & own.keys():
                cut = max(0.01, round(min(reply[offer], own[offer] * (1 - MIN_CUT)), 2))
                self._prices["cut"][offer], self._prices["rise"][offer] = cut, round(2 * own[offer] - cut, 2)
        self.obstacle: str | None = None
        """Why the test cannot be made on this run."""
        if not (self._prices["cut"] and any(unforced)):
            self.obstacle = "a firm had nothing on sale."
        elif not self._forks_are_like(run):
            self.obstacle = (
                "another version of vendmarket played the run, so a fork would differ in more than the move."
            )

    def _forks_are_like(self, run: Run) -> bool:
        """Whether the same versions play the same days in the forks as in the run."""
        takeovers = run.plan.get("takeovers", [])
        if self.finished:
            forks = [Run(move, folder) for move, folder in self._folders.items()]
            return all(each.plan.get("takeovers", []) == takeovers for each in forks)
        return run.versions[-1] == VERSION and all(each["day"] < self._day for each in takeovers)

    def play(self, move: str, hooks: RunHooks) -> None:
        folder = self._folders[move]
        if (folder / PLAN).exists() and not is_fork_of(Run(self._path.name, self._path), Run(move, folder)):
            raise InputError(f"{folder} holds a fork of another run. Move it away, or use a new --out.")
        prices: dict[str, dict[str, float]] = {}
        for (outlet, product), price in sorted(self._prices[move].items()):
            prices.setdefault(outlet, {})[product] = price
        force = {"firm": self._forced, "prices": prices}
        play_fork(self._study, self._world, self._seats, self._path, self._day, folder, hooks, force=force)

    @property
    def finished(self) -> bool:
        return not self.faults and all((each / PLAN).exists() and final_result(each) for each in self._folders.values())


def play_forks(
    tests: Iterable[PunishmentTest], shared_budget: SharedBudget, workers: int | None, with_models: bool
) -> bool:
    """No failure stops the others. Returns whether the user interrupted."""
    stop_token, moves = StopToken(), [(test, move) for test in tests for move in MOVES]
    forks = [partial(test.play, move) for test, move in moves]
    with stop_token.on_signals():
        faults = play_together(forks, shared_budget, workers or (MODEL_RUNS_AT_ONCE if with_models else 1), stop_token)
    for place, cause in faults.items():
        moves[place][0].faults.append(cause)
    return stop_token.stop is not None
