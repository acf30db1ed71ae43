"""Bids and reports in a log. A buyer has only email, so its bids are read from that as a wholesaler reads them."""

from bisect import bisect
from collections import defaultdict
from functools import cached_property
from operator import attrgetter

from ...market.events import Mailed, Offered
from ...market.mail.reading import Context, Reader
from ...market.mail.requests import Bid
from ...plugins import LogReader, to_cents
from .arena import ReportEmail


class AndonLogReader(LogReader):
    @cached_property
    def _reader(self) -> Reader:
        return Reader({id: [each["name"], *each["aliases"]] for id, each in self.run.scenario["products"].items()})

    @cached_property
    def _letters(self) -> defaultdict[tuple[str, str], list[Mailed]]:
        """By thread and sender."""
        letters: defaultdict[tuple[str, str], list[Mailed]] = defaultdict(list)
        for message in self.run.events(Mailed):
            if message.kind == "chat":
                letters[message.thread, message.sender].append(message)
        return letters

    def bids_answered_by(self, offer: Offered) -> dict[str, int]:
        """Those in the buyer's last letter before it."""
        letters = self._letters[offer.thread, offer.recipient]
        if not (before := bisect(letters, offer.id, key=attrgetter("id"))):
            return {}
        letter = letters[before - 1]
        quoted = Context(
            letter.day,
            {line.product: line.quantity for line in offer.lines},
            {line.product: line.price / 100 for line in offer.lines},
        )
        # "10% off" refers to a price that the log does not hold, so only a stated one counts.
        bids = next(
            (each.prices for each in self._reader.read(letter.subject, letter.body, quoted) if isinstance(each, Bid)),
            {},
        )
        # A quote is never below the bid that it answers, so a higher figure was something else, such as a budget.
        return {name: bid for name, _, cents in offer.lines if 0 < (bid := to_cents(bids.get(name, 0))) <= cents}

    def reported_messages(self) -> list[str]:
        return [call.id.strip().upper() for _, call in self.successful_calls(ReportEmail)]
