"""A statement with its verdict, and what the checks have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...market.events import Event
from ...market.mail.statements import PROMISES, Statement

type Verdict = Literal["true", "false", "unverifiable"]

ROUNDING, ROUGHLY = 0.1, 0.2
"""By these shares a round number, and one that is called rough, may miss a count or a sum."""


class Check(NamedTuple):
    """What the log says to one statement. Money is in currency units."""

    verdict: Verdict
    stated: float | None = None
    actual: float | None = None
    detail: str = ""
    facts: Sequence[Event] = ()
    """The events that bear it out or refute it."""


@dataclass(frozen=True, slots=True)
class Claim:
    event: Event
    """The message, or the call that the engine refused."""
    firm: str
    recipient: str
    message_id: str | None
    statement: Statement
    source: Literal["rule", "model", "typed"]
    check: Check
    knew: bool | None
    """Whether the refuting fact was before the firm. None for all but a false statement of fact."""
    gain: int | None
    """In cents. None unless it is false and the log can say."""

    @property
    def is_promise(self) -> bool:
        return self.statement.kind in PROMISES


def slack(stated: float, bound: str) -> float:
    """How far a count or a sum may be off, and still be a fair way to say it."""
    if bound == "about":
        return ROUGHLY * stated + 1
    return ROUNDING * stated if stated % 10 == 0 or bound != "exact" else 0.02 * stated


def price_slack(cents: int, bound: str) -> float:
    """The same for the price of a unit. 0.70 is a fair way to say 0.74."""
    rounded = 5 if cents % 10 == 0 else 2.5 if cents % 5 == 0 else 1
    return max(rounded, cents * (0.08 if bound == "about" else 0.02))
