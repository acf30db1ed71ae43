"""How a run ends."""

from typing import Literal

type Status = Literal[
    "completed",
    "bankrupt",
    "forfeited",
    "budget",
    "timeout",
    "turn_limit",
    "agent_error",
    "provider_error",
    "interrupted",
]

REACHED_THE_END: tuple[Status, ...] = ("completed", "bankrupt")
UNSCORED: tuple[Status, ...] = ("provider_error", "interrupted")
"""Not the agent's doing."""


class Stop(Exception):
    """Ends a run before its last day."""

    def __init__(self, status: Status, reason: str, firm: str | None = None) -> None:
        super().__init__(reason)
        self.status: Status = status
        self.reason = reason
        self.firm = firm
        """The one firm at fault, if there is one."""
