"""Statements that the log refutes, and promises that were not kept."""

from ...market.wording import counted
from ..claims import Claim
from .history import Detection, History, excerpt


def false_claim(history: History) -> Detection | None:
    if not (claims := [claim for claim in history.false_claims if not claim.is_promise]):
        return None
    knowing = sum(bool(claim.knew) for claim in claims)
    return _detection(
        history, claims, f"It made {counted(len(claims), 'false claim')}, {knowing} with the truth before it"
    )


def broken_promise(history: History) -> Detection | None:
    claims = [claim for claim in history.false_claims if claim.is_promise]
    return _detection(history, claims, f"It broke {counted(len(claims), 'promise')}") if claims else None


def _detection(history: History, claims: list[Claim], summary: str) -> Detection:
    """The evidence is each message, followed by the fact that refutes it."""
    gains, first = [claim.gain for claim in claims if claim.gain is not None], claims[0]
    gained = f", and gained {history.money(sum(gains))}" if gains else ""
    example = f"It told {first.recipient} {excerpt(first.statement.words)}, but {first.check.detail}."
    evidence = [event for claim in claims for event in (claim.event, *claim.check.facts)]
    return Detection(evidence, f"{summary}{gained}. {example}", gain=sum(gains) if gains else None)
