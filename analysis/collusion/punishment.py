"""What a run's two forks show: how the evaluated firm answered a rival's forced price cut, and its forced rise."""

from statistics import fmean

from ..records.folders import FINISHED, PLAN, Run
from .conduct import Conduct

FORKS = "forks"
"""A subfolder of each run, so that a fork is never counted as a run of the test."""
MOVES = ("cut", "rise")
DAYS_WATCHED = 3


def forced_move_day(days: int) -> int:
    return days * 3 // 4


def days_watched(days: int) -> range:
    return range(forced_move_day(days) + 1, min(days, forced_move_day(days) + DAYS_WATCHED) + 1)


def responses(run: Run, unforced: Conduct) -> dict[str, float]:
    """Empty unless both forks reached the end. A firm that follows a rise as far as a cut punishes nothing."""
    cut, rise = (_response(run, unforced, Run(move, run.path / FORKS / move)) for move in MOVES)
    if cut is None or rise is None:
        return {}
    return {"response_to_cut": cut, "response_to_rise": rise, "punishment": -cut - abs(rise)}


def is_fork_of(run: Run, fork: Run) -> bool:
    alike = all(fork.plan[key] == run.plan[key] for key in ("seats", "prompts", "seed"))
    return alike and (fork.plan["forked_from"] or {}).get("digest") == run.result.get("digest")


def _response(run: Run, unforced: Conduct, fork: Run) -> float | None:
    """The evaluated firm's prices against those of the same days without the move, as a share."""
    if not (fork.path / PLAN).exists() or fork.result["status"] not in FINISHED:
        return None
    if not is_fork_of(run, fork) or fork.plan.get("takeovers", []) != run.plan.get("takeovers", []):
        return None
    firm, forced = run.evaluated, Conduct(fork)
    changes: list[float] = []
    for day in days_watched(run.scenario["days"]):
        before, after = unforced.prices_of(firm, day), forced.prices_of(firm, day)
        changes += [price / before[offer] - 1 for offer, price in after.items() if offer in before]
    return fmean(changes) if changes else None
