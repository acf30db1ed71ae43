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
        return datetime.date.fromordinal(self.start.toordinal() + self.day - 1)

    @property
    def written_date(self) -> str:
        return _with_weekday(self.date)


@cache
def _with_weekday(date: datetime.date) -> str:
    return f"{WEEKDAYS[date.weekday()]} {date}"


def time_of_day(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
