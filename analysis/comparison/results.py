"""What a comparison gives."""

from pydantic import BaseModel

from ..skills import Profile
from ..statistics import Interval, PairedDifference

RUNGS = ("idle", "simple", "reference", "oracle", "ceiling")


class Point(BaseModel):
    """One run, for the firm that is compared."""

    run_id: str
    arm: str
    seed: int
    status: str
    """`missing` for a run that a sweep planned but has not started."""
    value: float | None = None
    """None if the run has no score, or no comparable value of this metric."""
    cost_usd: float | None = None
    run_cost_usd: float | None = None
    profit: float | None = None
    capital: float | None = None
    tool_calls: int | None = None
    ladder: dict[str, float | None] = {}
    skills: Profile = {}
    """Empty unless scores are compared and the run finished."""


class Arm(BaseModel):
    policy: str | None
    scripted: bool
    """Whether that is a shipped policy or a file of calls."""
    n: int
    scored: int
    completed: int
    finished: int
    """Runs that completed, or ended in the evaluated firm's bankruptcy."""
    at_floor: int
    """Runs that the firm cut short, and that count at the floor."""
    seeds: int
    """With at least one scored run. Repeats are averaged within a seed, so this is the sample's size."""
    incomplete: bool
    statuses: dict[str, int]
    mean: float | None
    ci95: Interval | None
    worst: float | None
    cost_usd: float | None
    """The mean cost of the firm's own models, over scored runs."""
    run_cost_usd: float | None
    """The mean cost of all models, over scored runs."""
    return_on_capital: float | None
    profit_per_dollar: float | None
    profit_per_call: float | None
    ladder: dict[str, float | None]
    skills: Profile
    """Each skill's mean over the seeds on which it has a value. Empty if no run has a profile."""


class Pair(PairedDifference):
    pairing_gain: float | None


class Comparison(BaseModel):
    metric: str
    firm: str | None
    arms: dict[str, Arm]
    pairs: list[Pair]
    runs: list[Point]
    warnings: list[str]
