"""For tests that must pass however busy the machine is."""

import time

from vendmarket.harness import termination
from vendmarket.harness.episode import loop
from vendmarket.harness.models import client


def eventually(holds):
    deadline = time.monotonic() + 240
    while not holds():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)


class Clock:
    """The time that runs measure, which passes only when the test says so. Requests still time out by real time."""

    def __init__(self, monkeypatch):
        self._now = 0.0
        for module in (termination, loop, client):
            monkeypatch.setattr(module, "time", self)

    def monotonic(self):
        return self._now

    def advance(self, seconds):
        self._now += seconds
