"""Simulated time: days count from 1, minutes from midnight."""

import datetime
from dataclasses import dataclass
from functools import cache

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(slots=True)
class Clock:
    start: datetime.date
    day: int
    minute: int

    @property
    def date(self) -> datetime.date:
        return date_of(self.start, self.day)

    @property
    def written_date(self) -> str:
        return _written_date(self.start, self.day)


def date_of(start: datetime.date, day: int) -> datetime.date:
    return datetime.date.fromordinal(start.toordinal() + day - 1)


@cache
def _written_date(start: datetime.date, day: int) -> str:
    date = date_of(start, day)
    return f"{WEEKDAYS[date.weekday()]} {date}"


def time_of_day(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
