"""The punishment test: force a rival's price down for one day, or up as a placebo, and watch the evaluated firm."""

from collections.abc import Iterable
from functools import partial

from ...analysis.collusion.conduct import Conduct
from ...analysis.collusion.punishment import FORKS, MOVES, days_watched, forced_move_day, is_fork_of
from ...analysis.records.folders import Run, rivals_in
from ...market.demand.equilibrium import Prices
from ...market.errors import InputError
from ..api.forks import fork
from ..api.runs import final_result, play
from ..episode.loop import RunHooks
from ..models.meter import SharedBudget
from ..plan import seats
from ..plan.build import amended_scenario, model_uses, resources_for
from ..record.folder import PLAN, Record, discard_cut_off_copy, read_plan
from ..sweeps.runner import MODEL_RUNS_AT_ONCE
from ..sweeps.together import play_together
from ..termination import StopToken
from ..version import VERSION
from .study import Study

MIN_CUT = 0.05
"""Near the Nash price the best reply is no cut at all, and would test nothing."""
MIN_DAYS = 4


class PunishmentTest:
    """The two forks of one finished run."""

    def __init__(self, run: Run, study: Study) -> None:
        conduct = Conduct(run)
        self._study, self._path = study, run.path
        self._plan = run.plan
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
        """Start the fork, or go on with it."""
        study, folder = self._study, self._folders[move]
        own = {firm: seat for firm, seat in self._plan["seats"].items() if seats.is_user_played(seat)}
        # A record leaves out the values of provider options.
        options = {key: value for key, value in study.settings.items() if "llm.extra" in key}
        parent = read_plan(self._path)
        used = {use.model for use in model_uses(parent, parent.scenario)}
        access = study.access().only(used)
        if not (folder / PLAN).exists():
            discard_cut_off_copy(folder)
            prices: dict[str, dict[str, float]] = {}
            for (outlet, product), price in sorted(self._prices[move].items()):
                prices.setdefault(outlet, {})[product] = price
            fork(
                self._path,
                self._day,
                own,
                out=folder,
                set=options,
                api_base=access.api_base,
                api_key_env=access.api_key_env,
                timeout=study.timeout,
                _force={"firm": self._forced, "prices": prices},
                _hooks=hooks,
            )
            return
        if not is_fork_of(Run(self._path.name, self._path), Run(move, folder)):
            raise InputError(f"{folder} holds a fork of another run. Move it away, or use a new --out.")
        if final_result(folder):
            return
        with Record(folder, writable=True) as record:
            plan = read_plan(folder)
            plan.caps = plan.caps.model_copy(update={"timeout": study.timeout})
            play(plan, record, resources_for(plan, amended_scenario(plan, options, ["llm"]), own, access), hooks)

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
