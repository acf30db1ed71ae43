"""The runs in a folder, and how each is getting on."""

from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from ...agents.llm.settings import LlmSettings
from ...analysis.findings.activity import idle_warning
from ...analysis.records.folders import CALLS, EVENTS, LOCK, PLAN, RESULT, Json, Run, find_runs, read_manifest
from ...analysis.records.following import FollowedLog
from ...analysis.records.validation import explaining_damage
from ...analysis.report.days import day_of
from ...analysis.report.run_figures import measures_of
from ...analysis.report.tables import dollars, words
from ...market.config.validation import validated
from ...market.errors import InputError, short_repr
from ...market.text import escape_controls
from ..models.meter import Meter, ModelCall

MOST_LOGS_FOLLOWED = 128


class Survey(NamedTuple):
    """What can be told of some runs without reading their logs."""

    stamp: object
    """It changes whenever one of their files does."""
    size: int
    """Of their logs."""
    is_playing: bool


class _Follower:
    """A run's logs, with the totals of its model calls."""

    def __init__(self, run: Run) -> None:
        self.meter, self.last_call = Meter(None), None
        self._calls = run.path / CALLS
        self.log = FollowedLog(run, self._count)

    def _count(self, stored: Json, line: int) -> None:
        self.last_call = validated(ModelCall, stored, f"{self._calls}, line {line}")
        self.meter.count(self.last_call)

    def idle_warnings(self, run: Run) -> list[str]:
        """Of each firm that a model or a user plays, and that has been idle for long enough up to last night."""
        scenario, closes, warnings = run.scenario, self.log.closes, list[str]()
        night = max(closes, default=0)
        for firm in run.plan["briefings"].keys() & scenario["firms"].keys() - self.log.failed_on.keys():
            day = night
            while any(close.firm == firm and close.idle for close in closes.get(day, ())):
                day -= 1
            if 0 < _idle_limit(scenario, firm) <= night - day:
                warnings.append(idle_warning(firm, day + 1, night))
        return sorted(warnings)


class WatchedFolder:
    """Only the runs that it finds below its root can be read through it."""

    def __init__(self, root: Path) -> None:
        self.root, self.is_run = root, (root / PLAN).is_file()
        self._lock = RLock()
        self._folders: dict[str, Path] = {}
        self._followers: OrderedDict[str, _Follower] = OrderedDict()
        self._replacements: dict[str, int] = {}
        self._rows: dict[str, tuple[object, Json]] = {}

    def ids(self) -> list[str]:
        """With the forks that lie inside other runs' folders."""
        base = self.root.parent if self.is_run else self.root
        self._folders = {plan.parent.relative_to(base).as_posix(): plan.parent for plan in self.root.rglob(PLAN)}
        return list(self._folders)

    def run(self, id: str) -> Run:
        if id not in self._folders and id not in self.ids():
            raise InputError(f"There is no run {short_repr(id)} in this folder.")
        return Run(id, self._folders[id])

    def survey(self, ids: list[str]) -> Survey:
        """Of these runs or, with none, of the whole folder."""
        runs = [self.run(id) for id in ids] or find_runs(self.root, required=False)
        files = [_files_in(folder) for folder in [run.path for run in runs] + [self.root] * (not ids)]
        playing = [run.id for run in runs if _is_playing(run)]
        size = sum(each[name][0] for each in files for name in (EVENTS, CALLS) if name in each)
        return Survey((files, playing), size, bool(playing))

    def log(self, id: str) -> FollowedLog:
        return self._follower(id).log

    def identity(self, id: str) -> int:
        """It changes when the folder of that name has come to hold another run."""
        return self._replacements.get(id, 0)

    def days(self, id: str, first: int, last: int) -> list[Json]:
        log, days = self.log(id), list[Json]()
        with explaining_damage(log.run.path):
            for day in range(max(1, first), min(last, log.last_day) + 1):
                with self._lock:
                    days.append(day_of(log, day))
        return days

    def progress(self, id: str, since: int) -> Json:
        """How a run stands, with what a page needs of the days from `since` on."""
        row = self._row(self.run(id))
        with self._lock:
            log = self.log(id)
            closes = [close for day in range(since, log.last_day + 1) for close in log.closes.get(day, ())]
            return row | {
                "identity": self.identity(id),
                "size": log.size,
                "lastDay": log.last_day,
                "firstIds": log.first_ids[since - 1 :],
                "closes": [{"firm": each.firm, "day": each.day, "measures": measures_of(each, log)} for each in closes],
            }

    def all_progress(self) -> Json:
        manifest = read_manifest(self.root) or {"runs": []}
        rows = {each["run_id"]: _empty_row(each["run_id"], each["arm"], each["seed"]) for each in manifest["runs"]}
        rows |= {run.id: self._row(run) for run in find_runs(self.root, required=False)}
        statuses = [row["status"] for row in rows.values()]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        paying = [row["own_cost"] for row in rows.values() if row["has_models"]]
        cost = f" · {_cost_text(None if None in paying else sum(paying), manifest.get('budget'))}" * bool(paying)
        warned = sum(bool(row["warnings"]) for row in rows.values())
        summary = f"Runs: {counts or 'none yet'}{cost}" + f" · {warned} with warnings" * bool(warned)
        return {"runs": list(rows.values()), "summary": summary}

    def _follower(self, id: str) -> _Follower:
        with self._lock:
            follower = self._followers.pop(id, None)
            if follower and not follower.log.is_intact():
                follower, self._replacements[id] = None, self.identity(id) + 1
            follower = follower or _Follower(self.run(id))
            follower.log.catch_up()
            self._followers[id] = follower
            if len(self._followers) > MOST_LOGS_FOLLOWED:
                self._followers.popitem(last=False)
            return follower

    def _row(self, run: Run) -> Json:
        """A run that cannot be read says so in its row, and hides no other."""
        stamp = _files_in(run.path), _is_playing(run)
        if run.id not in self._rows or self._rows[run.id][0] != stamp:
            try:
                with explaining_damage(run.path):
                    row = self._read_row(run)
            except InputError as error:
                row = _empty_row(run.id, "", "") | {"status": "unreadable", "warnings": [str(error)]}
            self._rows[run.id] = stamp, row | {"warnings": list(map(escape_controls, row["warnings"]))}
        return self._rows[run.id][1]

    def _read_row(self, run: Run) -> Json:
        result, scenario, budget = run.result, run.scenario, run.plan["caps"]["budget"]
        if ended := "digest" in result:
            day, worth, usage = result["days_played"], result["firms"][run.evaluated]["net_worth"], result["usage"]
            idle = {
                firm: result["firms"][firm]["idle_days"] for firm in run.plan["briefings"] if firm in result["firms"]
            }
            warnings = [*filter(None, [result.get("reason")]), *result.get("warnings", ())] + [
                f"{firm} did no business on {days} days."
                for firm, days in idle.items()
                if 0 < _idle_limit(scenario, firm) <= days
            ]
        else:
            with self._lock:
                follower = self._follower(run.id)
                log, call, usage = follower.log, follower.last_call, follower.meter.usage.model_dump()
                last_night = log.closes.get(max(log.closes, default=0), ())
                worth = next((close.net_worth / 100 for close in last_night if close.firm == run.evaluated), None)
                day, warnings = log.last_day, [*follower.idle_warnings(run), *follower.meter.warnings]
            if call and call.outcome == "fault":
                warnings.append(f"The last request to {call.model} failed: {call.error}")
        has_models, cost = bool(usage.get("calls") or usage.get("input_tokens")), usage.get("cost_usd")
        inherited = (usage.get("inherited") or {}).get("cost_usd") or 0
        own_cost = None if cost is None else cost - inherited
        return _empty_row(run.id, run.arm, run.plan["seed"]) | {
            "status": words(result["status"]),
            "ended": ended,
            "day": day,
            "days": scenario["days"],
            "worth": worth,
            "currency": escape_controls(scenario["currency"]),
            "has_models": has_models,
            "own_cost": own_cost,
            "cost": _cost_text(own_cost if has_models else 0, budget) if has_models or budget else "–",
            "warnings": warnings,
        }


def _empty_row(id: str, arm: str, seed: object) -> Json:
    figures = {"days": None, "worth": None, "cost": "–", "has_models": False, "warnings": [], "ended": False}
    return {"id": id, "arm": escape_controls(arm), "seed": str(seed), "status": "not started", **figures}


def _cost_text(cost: float | None, budget: float | None) -> str:
    return dollars(cost) + (f" of ${budget:,.2f}" if budget else "")


def _idle_limit(scenario: Json, firm: str) -> int:
    settings = scenario["llm"] | scenario["firms"][firm]["llm"]
    return settings.get("warn_idle_days", LlmSettings.model_fields["warn_idle_days"].default)


def _is_playing(run: Run) -> bool:
    """A stored result is not read, since this is asked of every run twice a second."""
    with suppress(InputError):
        return not (run.path / RESULT).exists() and run.result["status"] == "running"
    return False


def _files_in(folder: Path) -> dict[str, tuple[int, int]]:
    """By name, each file's size and when it last changed. Files come and go while a run is written."""
    found: dict[str, tuple[int, int]] = {}
    for file in folder.glob("*.*"):
        with suppress(OSError):
            if file.name != LOCK:
                found[file.name] = (status := file.stat()).st_size, status.st_mtime_ns
    return found
