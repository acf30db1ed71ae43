"""Request options that a run adapts to one model's errors. They are not stored, so a resumed run adapts again."""

from dataclasses import dataclass

USUAL_OUTPUT = 4_096
"""Enough for a reply with little reasoning. Rather than go below it, a run trims its context or stops."""
LEAST_OUTPUT = 512


@dataclass(slots=True)
class Adjustments:
    output_limit: int
    largest_output_limit: int
    fixed: bool
    """The user or the scenario chose the limit."""
    summaries: bool = True
    """Whether the provider lets this account ask for summaries of reasoning."""

    def raise_limit(self) -> bool:
        """After a reply that was cut off. Returns whether there is more room."""
        before = self.output_limit
        self.output_limit = max(before, min(before * 2, self.largest_output_limit))
        return self.output_limit > before

    def lower_limit(self, refused: int, least: int) -> bool:
        """After a server has refused a limit. Returns whether there is a lower one to try."""
        if self.fixed or refused <= least:
            return False
        self.output_limit = self.largest_output_limit = max(least, refused // 2)
        return True
