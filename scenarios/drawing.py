"""Drawing a world from a seed."""

from .loader import Scenario

DRAWN_KEYS = ("products", "recipes", "demand", "firms")
"""The top-level keys that drawing changes."""


def drawn(scenario: Scenario, seed: int) -> Scenario:
    """The world that is played on this seed."""
    return scenario
