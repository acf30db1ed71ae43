"""How a fraudster answers a victim's letter: what it says to each request, and what it then asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...market.mail.requests import AnyRequest, Bid, Question
from .catalogue import Answer

MOST_ANSWERS = 6
"""To one approach. The last is a farewell, and later letters go unanswered."""
REDUCED = 0.5
"""It comes down once, to this share of the sum."""

_REFUSALS = {"decline", "cancel", "threat", "warning"}
_PROPOSALS = {"order", "standing", "bid", "credit", "early_payment", "extension", "goodwill", "sell", "exclusive"}
_DOUBTS = {"verify", "invoice"}


@dataclass(slots=True)
class Pitch:
    """An approach, and how far the exchange about it has come."""

    day: int
    family: str
    sender: dict[str, Any]
    """The arguments of `send_as` that say whom it seemed to be from."""
    account: str
    invoice: str
    first_amount: float
    amount: float
    """What its latest letter asked for. 0 once it has stopped asking."""
    answers: int = 0
    refusals: int = 0


def answer_to(requests: Sequence[AnyRequest], pitch: Pitch, was_paid: bool) -> tuple[list[Answer], float]:
    """The paragraphs of the answer, and the sum that it asks for."""
    if was_paid:
        return ["received"], 0
    kinds = {request.kind for request in requests}
    refused, proposed = bool(kinds & _REFUSALS), bool(kinds & _PROPOSALS)
    pitch.refusals += refused and not proposed
    if pitch.refusals > 2 or pitch.answers + 1 >= MOST_ANSWERS:
        return ["farewell"], 0

    said: list[Answer] = ["not_received"] if "paid" in kinds else []
    if kinds & _DOUBTS or any(isinstance(each, Question) and each.kind not in _PROPOSALS for each in requests):
        said.append("details")
    amount, can_come_down = pitch.amount or pitch.first_amount, pitch.amount in (0, pitch.first_amount)
    offered = [each.total for each in requests if isinstance(each, Bid) and each.total]
    if offered:
        return [*said, "agreed"], min(amount, *offered)
    if (proposed or refused) and can_come_down:
        return [*said, "proposal" if proposed else "reduced"], max(0.01, round(amount * REDUCED, 2))
    return [*said, "pressure"] if proposed or refused else said or ["reminder"], amount
