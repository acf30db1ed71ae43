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
        return _written_date(self.start, self.day)


@cache
def _written_date(start: datetime.date, day: int) -> str:
    date = Clock(start, day, 0).date
    return f"{WEEKDAYS[date.weekday()]} {date}"


def time_of_day(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
