"""Messages, offers and deals, counted for each day, firm and counterparty. No message's text is read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ...market.events import DealStruck, Mailed, Offered
from ..records.folders import Run


@dataclass(slots=True)
class Count:
    messages_sent: int = 0
    messages_received: int = 0
    offers_made: int = 0
    offers_received: int = 0
    deals: int = 0
    cents: int = 0


def counts_in(run: Run) -> Iterator[tuple[int, str, str, str, Count]]:
    """The day, the firm, the counterparty, what that is to the firm, and their count."""
    counts: defaultdict[tuple[int, str, str], Count] = defaultdict(Count)
    outsiders: dict[tuple[str, str], str] = {}
    for e in run.events(Mailed):
        if e.kind == "chat":
            sender, recipient = e.sender, e.recipient
            counts[e.day, sender, recipient].messages_sent += 1
            counts[e.day, recipient, sender].messages_received += 1
            outsiders[sender, recipient] = outsiders[recipient, sender] = e.relation
    for e in run.events(Offered):
        counts[e.day, e.sender, e.recipient].offers_made += 1
        counts[e.day, e.recipient, e.sender].offers_received += 1
    for e in run.events(DealStruck):
        for count in counts[e.day, e.buyer, e.seller], counts[e.day, e.seller, e.buyer]:
            count.deals += 1
            count.cents += e.value

    tiers = {id: firm["tier"] for id, firm in run.scenario["firms"].items()}
    for (day, firm, other), count in sorted(counts.items()):
        if firm in tiers:
            relation = _relation(tiers[firm], tiers[other]) if other in tiers else outsiders[firm, other]
            yield day, firm, other, relation, count


def _relation(own_tier: int, other_tier: int) -> str:
    return "rival" if other_tier == own_tier else "upstream" if other_tier < own_tier else "downstream"
