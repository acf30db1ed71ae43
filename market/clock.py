"""Simulated time: days count from 1, minutes from midnight."""

import datetime
from dataclasses import dataclass

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(slots=True)
class Clock:
    start: datetime.date
    day: int
    minute: int

    def date_of(self, day: int) -> datetime.date:
        return self.start + datetime.timedelta(days=day - 1)

    @property
    def date(self) -> datetime.date:
        return self.date_of(self.day)


def time_of_day(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
