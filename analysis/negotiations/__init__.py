"""Who haggled with whom over what, and how it ended, however the scenario lets firms bargain."""

from ..records.folders import Run
from .letters import negotiations_by_letter
from .offers import negotiations_by_offer
from .quotes import negotiations_on_quotes
from .records import Negotiation


def negotiations_in(run: Run) -> list[Negotiation]:
    found = [*negotiations_by_offer(run), *negotiations_by_letter(run), *negotiations_on_quotes(run)]
    return sorted(found, key=lambda negotiation: negotiation.event_id)
