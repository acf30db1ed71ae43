"""Days, spans of time and intervals in a sentence."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from ...clock import WEEKDAYS
from ...config.schema import MAX_DAYS
from .passage import Passage
from .tokens import COUNT, singular

_LENGTHS = {"day": 1, "week": 7, "fortnight": 14, "month": 30}
_INTERVALS = {"daily": 1, "weekly": 7, "fortnightly": 14, "biweekly": 14, "monthly": 30}
_WEEKDAYS = frozenset(name.casefold() for name in WEEKDAYS)
_ABOUT_PAYING = frozenset({"credit", "term", "pay", "payment", "payable", "net", "extend", "extension", "settle"})


def numbered_days(passage: Passage, *after: str) -> list[int]:
    """The numbers of "day 12" and "days 12 to 19", if any words are given then only where one comes just before."""
    words, found = passage.words(), list[int]()
    for at, word in enumerate(words):
        names_day = words[at - 1 : at] in (["day"], ["days"]) or words[max(0, at - 3) : at - 1] == ["days", COUNT]
        if word == COUNT and names_day and (not after or set(after).intersection(words[max(0, at - 3) : at])):
            found.append(int(passage.tokens[at].number or 0))
    return [day for day in found if 0 < day <= MAX_DAYS]


def listed_days(passage: Passage) -> list[int]:
    """The numbers of "on days 10, 17 and 24", if they rise in even steps."""
    words = passage.words()
    start = next((at for at in range(1, len(words)) if words[at - 1 : at + 1] == ["days", COUNT]), len(words))
    row = takewhile(lambda token: token.word in (COUNT, ",", "and"), passage.tokens[start:])
    days = [int(token.number) for token in row if token.number]
    steps = {later - day for day, later in pairwise(days)}
    return days if len(steps) == 1 and min(steps) > 0 and 0 < days[0] < days[-1] <= MAX_DAYS else []


def days_to_pay(passage: Passage) -> int | None:
    """As in "net 14" or "another week to pay": the span nearest to a word about paying."""
    words = [singular(word) for word in passage.words()]
    nets = [
        int(passage.tokens[at].number or 0) for at in range(1, len(words)) if words[at - 1 : at + 1] == ["net", COUNT]
    ]
    cues = [at for at, word in enumerate(words) if word in _ABOUT_PAYING] or [0]
    spans = sorted(_spans(passage), key=lambda span: min(abs(span[0] - cue) for cue in cues))
    days = max(nets) if nets else spans[0][1] if spans else 0
    return days if 0 < days <= MAX_DAYS else None


def interval(passage: Passage) -> int | None:
    """The days between deliveries. Twice a week counts as every fourth day."""
    words = [singular(word) for word in passage.words()]
    if len(_WEEKDAYS.intersection(words)) > 1 or "twice" in words:
        return 4
    for at, word in enumerate(words):
        after = words[at + 1 : at + 3]
        if word in _INTERVALS:
            return _INTERVALS[word]
        if word in ("every", "each", "per", "a", "/") and after and not _is_duration(words, at):
            if after[0] in _WEEKDAYS or after[0] in _LENGTHS:
                return _LENGTHS.get(after[0], 7)
            if after[0] in (COUNT, "other", "second") and after[-1] in _LENGTHS:
                return min(MAX_DAYS, int(passage.tokens[at + 1].number or 2) * _LENGTHS[after[-1]])
    return 7 if _WEEKDAYS.intersection(words) else None


def duration(passage: Passage) -> int | None:
    """The days of "for the next three weeks"."""
    words = passage.words()
    days = next((days for at, days in _spans(passage) if _is_duration(words, at)), 0)
    return days if 0 < days <= MAX_DAYS else None


def delivery_count(passage: Passage) -> int | None:
    words = passage.words()
    for at, word in enumerate(words):
        counted = takewhile(lambda each: each not in (COUNT, ",", "for"), words[at + 1 : at + 4])
        if word == COUNT and not passage.tokens[at].role and {"deliveries", "drops", "shipments"} & {*counted}:
            return min(MAX_DAYS, int(passage.tokens[at].number or 0)) or None
    return None


def _is_duration(words: list[str], at: int) -> bool:
    return bool({"for", "over", "next"}.intersection(words[max(0, at - 2) : at]))


def _spans(passage: Passage) -> Iterator[tuple[int, int]]:
    """Where each span of time stands, and its days."""
    words = [singular(word) for word in passage.words()]
    for at, word in enumerate(words[:-1]):
        unit = next((each for each in words[at + 1 : at + 3] if each not in ("more", "extra", "further")), "")
        if word in (COUNT, "a", "an", "another") and unit in _LENGTHS and words[at - 1 : at] != ["day"]:
            yield at, int(passage.tokens[at].number or 1) * _LENGTHS[unit]
