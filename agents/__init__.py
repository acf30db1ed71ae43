"""Who decides. Subclass `Policy` to write your own."""

from ..market.seat import Call, Play, Result, Seat
from .policy import Policy

__all__ = ["Call", "Play", "Policy", "Result", "Seat"]
