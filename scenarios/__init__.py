"""The shipped worlds, prompts and briefings, and the loader that resolves a scenario."""

from .briefing import briefing_for
from .drawing import drawn
from .loader import Scenario, load, shipped

__all__ = ["Scenario", "briefing_for", "drawn", "load", "shipped"]
