"""The main loop of a run. Run, resume, fork and verify all replay what the folder holds, and then play on."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from ...agents.llm.gateway import Reply, Request
from ...analysis.findings.activity import idle_warning
from ...analysis.records.folders import CALLS, EVENTS
from ...market.errors import InputError
from ...market.model import Market
from ...market.registry import plugin_fault
from ...market.seat import Call, Player
from ...market.text import escape_controls
from ...scenarios import Scenario
from ..models.access import Access
from ..models.gateway import ModelGateway
from ..models.meter import Meter, SharedBudget, Usage
from ..plan.scenario import llm_settings
from ..plan.schema import Attempt, Plan, Takeover
from ..record.folder import Diverged, Record, model_calls
from ..record.result import RunResult, result_of
from ..termination import Stop, StopToken
from ..version import VERSION
from .log_replay import LogReplay
from .players import Players
from .tuning import collecting_rarely

SECONDS_FOR_LATE_REPLIES = {"interrupted": 2, "timeout": 2}
"""By status, how long a stopping run waits for replies in flight. With any other status it waits for all of them."""


@dataclass(frozen=True, slots=True)
class Progress:
    day: int
    days: int
    cash: float
    """The evaluated firm's."""
    usage: Usage
    alerts: list[str]
    """Any provider error that is being retried, and new warnings of idle firms."""


@dataclass(frozen=True, slots=True)
class RunHooks:
    """How a caller observes and controls a run: callbacks, a stop token and a budget shared with other runs."""

    on_progress: Callable[[Progress], None] | None = None
    stop_token: StopToken = field(default_factory=StopToken)
    shared_budget: SharedBudget = field(default_factory=lambda: SharedBudget(None))
    on_start: Callable[[Market], None] = lambda market: None
    on_reply: Callable[[Request, Reply], None] = lambda request, reply: None


@dataclass(frozen=True, slots=True)
class RunResources:
    """What a run needs that is never stored in its folder: provider options, the user's code, addresses and keys."""

    world: Scenario
    """The scenario with its provider options."""
    own: Mapping[str, Player] = field(default_factory=dict)
    access: Access = field(default_factory=Access)


def play_episode(plan: Plan, record: Record, resources: RunResources, hooks: RunHooks) -> RunResult:
    # A market that grew old while it was built would stay in memory after its run, until a full collection.
    with collecting_rarely():
        episode = Episode(plan, record, resources, hooks)
        return episode.play()


class Episode:
    def __init__(self, plan: Plan, record: Record, resources: RunResources, hooks: RunHooks) -> None:
        self._plan = plan
        self._record = record
        self._hooks = hooks
        self._own_firms = set(resources.own)
        self.stop_token = hooks.stop_token
        self._idle_alerts: list[str] = []
        played = [firm for firm in plan.briefings if firm in plan.scenario.firms]
        self._idle_day_limits = {firm: llm_settings(plan.scenario, firm).warn_idle_days for firm in played}
        self._attempt, self._started = Attempt(), time.monotonic()
        if timeout := plan.caps.timeout:
            reason = f"The run has used its {timeout:g} seconds. Go on with `vendmarket resume --timeout SECONDS`."
            self.stop_token.set_deadline(timeout - sum(each.seconds for each in plan.attempts), Stop("timeout", reason))
        self.meter = Meter(plan.caps.budget, hooks.shared_budget)
        self._gateway = ModelGateway(resources.access, self.meter, self.stop_token, record.write_call)
        calls = model_calls(record.folder)
        self._log_replay = LogReplay(plan, record, calls, self.meter) if plan.played_by != [VERSION] else None
        earlier = self._log_replay.model_calls if self._log_replay else 0
        self._gateway.load_recorded(calls, islice(model_calls(record.folder), earlier, None))
        if plan.caps.budget and self.meter.own.total is None:
            raise InputError(
                "--budget: Earlier replies in this run had no price, so no budget for the whole can be kept."
            )
        self._gateway.before_live_request = self._check_replay_is_over
        self._players = Players(plan, resources.world, resources.own, self._ask, record)
        self.market = self._players.market
        hooks.on_start(self.market)

    def play(self) -> RunResult:
        """Play to the end or to a stop, and store the result."""
        with self.stop_token.on_signals():
            return self._finish(self.play_until_stop())

    def play_until_stop(self) -> Stop | None:
        try:
            try:
                with collecting_rarely():
                    if self._log_replay:
                        self._replay_other_versions(self._log_replay)
                    self._advance()
            except Stop as stop:
                if self._record.caught_up:
                    return stop
                # A result stored now would not cover the events that are already in the log.
                raise Diverged(f"The replay stops after event {self._record.events_matched}: {stop.reason}") from None
            except (Diverged, InputError):
                raise
            except Exception as error:
                if not (fault := plugin_fault(error)):
                    raise
                # The market is half way through a change, so no result is stored. The record is as after a crash.
                self._record_late_replies(Stop("interrupted", fault))
                advice = " Nothing that was recorded is lost. Once that is fixed, go on with `vendmarket resume`."
                raise InputError(escape_controls(fault) + advice * self._record.writable) from error
        except BaseException:
            self._gateway.close()
            self._players.release_outside_players(everyone=True)
            raise
        return None

    def _replay_other_versions(self, recorded: LogReplay) -> None:
        plan, record, market = self._plan, self._record, self.market
        recorded.play(market, self._players.apply_due_setups)
        if record.writable or plan.own_takeover:
            self._players.take_over_from(recorded)
        if not market.running:
            return
        if record.caught_up:
            self.stop_token.check()
        if not plan.own_takeover:
            if not record.writable:
                raise Diverged(f"{EVENTS} ends after event {record.events_matched}, but the replay goes on.")
            events, calls = record.events_matched + record.events_added, recorded.model_calls
            plan.takeovers.append(Takeover(version=VERSION, day=market.clock.day, after_event=events, after_call=calls))
            record.drop_result()
            record.write_plan(plan)

    def _advance(self) -> None:
        market, record, drivers = self.market, self._record, self._players.drivers
        resuming = record.writable and not record.caught_up
        while market.running:
            actor = market.advance()
            record.write_events(market.drain())
            if not market.running:
                break
            self._report()
            # A stop waits until the replay has caught up, so that the result covers the whole log.
            live = record.caught_up
            if live:
                self.stop_token.check()
                if resuming:
                    # So that new caps survive a crash, and a full disk is found before a reply is paid for.
                    record.write_plan(self._plan)
                    resuming = False
            if actor is None:
                self._players.apply_due_setups()
                self._players.release_outside_players(everyone=False)
                self._warn_of_idle_firms()
            elif live:
                for each in drivers.values():
                    each.prefetch()
                call = self._wait_for_call(actor.party.id)
                self.stop_token.check()
                market.act(call)
            else:
                market.act(drivers[actor.party.id].next_call(lambda: None))
        if not record.caught_up:
            raise Diverged(f"The replay ends after event {record.events_matched}, but the record goes on.")

    def _wait_for_call(self, firm: str) -> Call:
        started = time.monotonic()
        try:
            with self.stop_token.interruptible():
                return self._players.drivers[firm].next_call(self._heartbeat)
        finally:
            if firm in self._own_firms:
                waited = self._attempt.waited_for
                waited[firm] = round(waited.get(firm, 0) + time.monotonic() - started, 6)

    def result(self, stop: Stop | None, forced_days: Mapping[str, set[int]] | None = None) -> RunResult:
        forced_days = forced_days or self._players.forced_days
        result = result_of(self._plan, self.market, stop, self._record.digest, self.meter, forced_days)
        return result.model_copy(update={"path": self._record.folder})

    def _record_late_replies(self, stop: Stop, seconds: float | None = None) -> None:
        self.stop_token.request(stop)
        pending = self._players.pending_model_calls()
        with suppress(Stop), self.stop_token.interruptible():
            wait(pending, timeout=seconds)

    def _finish(self, stop: Stop | None) -> RunResult:
        if stop:
            self._record_late_replies(stop, SECONDS_FOR_LATE_REPLIES.get(stop.status))
        self._gateway.close()
        self._attempt.seconds = round(time.monotonic() - self._started - self.stop_token.seconds_queued, 3)
        self._plan.attempts.append(self._attempt)
        try:
            self._record.write_result(self._plan, result := self.result(stop))
        except Stop as unwritten:
            result = self.result(unwritten)
        finally:
            self._players.release_outside_players(everyone=True)
        return result

    def _warn_of_idle_firms(self) -> None:
        night = self.market.steps
        for firm, days in self._idle_day_limits.items():
            idle = self.market.firms[firm].idle_on
            if days and night - days not in idle and idle.issuperset(range(night - days + 1, night + 1)):
                self._idle_alerts.append(f"warning: {idle_warning(firm, night - days + 1, night)}")

    def _ask(self, request: Request) -> Reply:
        reply = (self._log_replay and self._log_replay.reply_to(request)) or self._gateway(request)
        self._hooks.on_reply(request, reply)
        return reply

    def _heartbeat(self) -> None:
        self.stop_token.check()
        self._report()

    def _report(self) -> None:
        alerts, self._idle_alerts = self._idle_alerts, []
        if self._hooks.on_progress:
            market, retry_notice = self.market, self._gateway.retry_notice
            cash = market.firms[market.rules.evaluated].books.cash / 100
            alerts += [retry_notice] if retry_notice else []
            self._hooks.on_progress(Progress(market.clock.day, market.rules.days, cash, self.meter.usage, alerts))

    def _check_replay_is_over(self, request: Request) -> None:
        # The models of a fork's past were not checked for where they send keys, so they are never called.
        if not (self._record.caught_up and self._record.writable) or request.day < self._plan.from_day:
            raise Diverged(f"{CALLS} lacks a reply that {request.firm} got on day {request.day}.")
