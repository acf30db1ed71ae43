"""A score that no policy can pass."""

from ...market.rules import Rules


def ceiling(rules: Rules, seed: int) -> float | None:
    """None for a world that has no known bound."""
    return None
