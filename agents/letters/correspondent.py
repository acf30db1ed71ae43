"""The base of every rule-based firm that answers letters, whatever its tools."""

from collections.abc import Callable
from typing import ClassVar

from ...market.config.schema import Section
from ...market.mail.reading import Context, Reader
from ...market.mail.requests import AnyRequest, Remark, Request, Unread
from ..routine import Routine, Task
from .exchange import Exchange
from .voice import PLAIN, phrase, phrases_of

type Interpreter = Callable[[Reader, str, str, Context], list[AnyRequest] | None]
"""Reads a subject and a body in place of the reader, or gives None if it cannot."""

QUOTED_CHARACTERS, MOST_QUOTED = 160, 3
PASSING_REMARKS = frozenset({"thanks", "threat", "decline"})
"""These get an answer only in a letter that holds nothing else."""
MAX_REPLY = 7_000


class Correspondent[T: Section](Routine[T]):
    """A request of the kind `x` goes to the method `answer_x(exchange, request)`, which may be a task.

    With no such method, the answer is the phrase `x` of the first table in `phrase_tables` that has one.
    """

    phrase_tables: ClassVar[tuple[str, ...]] = ("any",)
    reader: Reader
    interpreter: Interpreter | None = None
    reword: Callable[[str], str] | None = None
    _last_only_remarked: str | None = None

    @property
    def voice(self) -> str:
        return getattr(self.traits, "voice", PLAIN)

    def read(self, firm: str, subject: str, body: str, context: Context) -> Exchange:
        requests = self.interpreter(self.reader, subject, body, context) if self.interpreter else None
        return Exchange(firm, self.reader.read(subject, body, context) if requests is None else requests, self.voice)

    def ends_the_exchange(self, exchange: Exchange) -> bool:
        """Whether it asks for nothing, after a letter that did not either. Otherwise thanks would go on for ever."""
        only_remarks = all(isinstance(request, Remark) for request in exchange.requests)
        again = only_remarks and self._last_only_remarked == exchange.firm
        self._last_only_remarked = exchange.firm if only_remarks else None
        return again

    def answer_requests(self, exchange: Exchange) -> Task[None]:
        unread = [request for request in exchange.requests if isinstance(request, Unread)]
        others = {request.kind for request in exchange.requests} - PASSING_REMARKS
        for request in exchange.requests:
            is_passing = request.kind in PASSING_REMARKS and others and "further offers" not in request.words
            if isinstance(request, Unread) or is_passing:
                continue
            if method := getattr(self, f"answer_{request.kind}", None):
                yield from method(exchange, request) or ()
            elif answer := self.standard_answer(request):
                exchange.add(answer)
            elif "?" in request.words or len(exchange.requests) == 1:
                exchange.say("any.not_for_us", words=quoted(request.words))
        if unread:
            exchange.say("any.unread", words=" ".join(quoted(request.words) for request in unread[:MOST_QUOTED]))
        if not exchange.paragraphs:
            exchange.say("any.nothing_asked")

    def standard_answer(self, request: Request) -> str:
        """Empty if it has none."""
        keys = (f"{table}.{request.kind}" for table in self.phrase_tables)
        return next((phrase(self.voice, key) for key in keys if key in phrases_of(PLAIN)), "")

    def compose(self, exchange: Exchange) -> str:
        text = "\n".join(exchange.paragraphs)[:MAX_REPLY]
        return self.reword(text) if self.reword and text else text


def quoted(words: str) -> str:
    """Without its question marks, so that another rule-based firm does not take the reply for a question."""
    text = " ".join(words.replace("?", "").replace('"', "'").split())
    return f'"{text}"' if len(text) <= QUOTED_CHARACTERS else f'"{text[:QUOTED_CHARACTERS]}..."'
