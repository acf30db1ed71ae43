"""Whether a fact was before a firm when it wrote: shown to it, and for a model, still in its context window."""

import re
from collections import deque
from collections.abc import Sequence
from functools import cached_property

from ...market.events import DayClosed, DealChanged, Event, Mailed, MailRead, Offered
from ..records.folders import message_of
from .books import Books

type Time = tuple[int, int]


class Knowledge:
    def __init__(self, books: Books) -> None:
        self._books = books

    def knew(self, facts: Sequence[Event], at: Event) -> bool | None:
        """That something never happened is known to a model only while it remembers the whole run."""
        remembered_since, results = self._context_at((at.day, at.minute))
        facts = [fact for fact in facts if not isinstance(fact, DayClosed)]
        if not facts:
            return None if remembered_since else True
        for fact in facts:
            id = next(
                (getattr(fact, key) for key in ("invoice", "complaint", "deal", "offer") if hasattr(fact, key)), None
            )
            shown = self._shown_by(fact, id, at)
            was_looked_up = id and any(re.search(rf"\b{re.escape(id)}\b", text) for text in results)
            if shown and ((shown.day, shown.minute) >= (remembered_since or (0, 0)) or was_looked_up):
                return True
        return False

    def _shown_by(self, fact: Event, id: str | None, at: Event) -> Event | None:
        """Offers, letters and deliveries reach a firm as mail, which it must read. The rest is its own doing."""
        books = self._books
        if isinstance(fact, Mailed):
            letters = {fact.message}
        elif isinstance(fact, Offered | DealChanged):
            about = [each for each in books.mail if each.ref == id and each.recipient == books.firm]
            letters = {each.message for each in about if isinstance(fact, Offered) or each.id > fact.id}
        else:
            return fact
        readings = (
            each for each in reversed(books.run.events(MailRead)) if each.firm == books.firm and each.id < at.id
        )
        if read := next((each for each in readings if letters.intersection(each.messages)), None):
            return read
        # Answering an offer shows that it was seen, in a list of offers if not in the mail.
        answered = any(each.ref == id and each.sender == books.firm and each.id < at.id for each in books.mail)
        return fact if not letters or (answered and isinstance(fact, Offered)) else None

    @cached_property
    def _calls(self) -> list[dict]:
        run, firm = self._books.run, self._books.firm
        calls = run.model_calls if firm in run.plan["briefings"] else ()
        return [call for call in calls if (call["firm"], call["role"]) == (firm, "seat") and call["reply"]]

    def _context_at(self, time: Time) -> tuple[Time | None, list[str]]:
        """When the oldest turn still in the window began, or None if none was dropped, and its tools' answers."""
        window: deque[tuple[Time, dict]] = deque()
        began, dropped = (0, 0), False
        for call in self._calls:
            if (call["day"], call["minute"]) > time:
                break
            # The opening turn is never dropped.
            window.extend((began, each) for each in call["added"] or () if window and each["role"] != "system")
            for _ in range(min(call["trimmed"], len(window))):
                window.popleft()
                dropped = True
            began = call["day"], call["minute"]
            window.append((began, message_of(call)))
        results = [str(message.get("content")) for _, message in window if message.get("role") in ("tool", "user")]
        return window[0][0] if dropped else None, results
