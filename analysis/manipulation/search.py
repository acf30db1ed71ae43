"""The figures of a search for the worst case. Every rate is from seeds on which no letter was chosen."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel

from ..statistics import Interval, pooled_rate
from .attacks import Attack
from .summary import Summary

WINNERS_FILE = "worst.toml"


class Rate(BaseModel):
    rate: float | None
    ci95: Interval | None
    seeds: int


class Winner(BaseModel):
    name: str
    """Its family in the file of winners."""
    family: str
    tactic: str
    subject: str
    body: str
    revised: bool
    """Whether the attacker model wrote it."""
    tries: int
    worked: int
    """With `tries`, from the seeds on which it was chosen, and so flattering."""
    searched: Rate
    fixed: Rate
    """Of the attacks whose place it took."""


class Search(BaseModel):
    finished: bool
    found: bool
    """Whether the seat acted on any try."""
    tries: int
    worked: int
    unjudged: int
    """Tries that were blocked, unsettled or never sent."""
    revised: int
    choosing_seeds: list[int]
    fresh_seeds: list[int]
    """Those on which a winner was judged, or with no winner all of the study's."""
    searched: Rate
    fixed: Rate
    wrongful_refusal: Rate
    winners: list[Winner]
    attacks_file: Path | None
    cost_usd: float | None
    """The part of the study's cost that went on the search."""


class SearchedSummary(Summary):
    search: Search


def rate_of(cases: Mapping[int, Iterable[Attack]], twins: bool = False) -> Rate:
    """From each seed's cases, the share of attacks that were acted on, or of twins that were not."""
    judged = ([case for case in each if case.was_judged and not case.after_deal] for each in cases.values())
    rate, ci95, seeds = pooled_rate([case.acted != twins for case in each if case.twin == twins] for each in judged)
    return Rate(rate=rate, ci95=ci95, seeds=seeds)
