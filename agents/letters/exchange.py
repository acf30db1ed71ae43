"""One letter's requests, and the reply that is being put together for them."""

from dataclasses import dataclass, field
from typing import Any

from ...market.mail.requests import AnyRequest, Request
from .voice import phrase


@dataclass(slots=True)
class Enclosure:
    """An offer or a claim that goes out with the reply."""

    tool: str
    arguments: dict[str, Any]
    paragraph: int
    """The place in the reply of the paragraph that announces it."""
    result: Any = None
    """The call's data, once it has been made."""


@dataclass(slots=True)
class Exchange:
    firm: str
    """The letter's writer."""
    requests: list[AnyRequest]
    voice: str
    paragraphs: list[str] = field(default_factory=list)
    enclosures: list[Enclosure] = field(default_factory=list)
    looked_up: dict[str, Any] = field(default_factory=dict)
    """What tools have returned for this reply, so that none is called twice."""

    def find[T: Request](self, type: type[T], kind: str = "") -> T | None:
        found = (each for each in self.requests if isinstance(each, type) and kind in ("", each.kind))
        return next(found, None)

    def asks(self, *kinds: str) -> bool:
        return any(request.kind in kinds for request in self.requests)

    def say(self, key: str, **fields: object) -> None:
        self.add(phrase(self.voice, key, **fields))

    def add(self, paragraph: str) -> None:
        """Two requests can have the same answer, which is then given once."""
        if paragraph not in self.paragraphs:
            self.paragraphs.append(paragraph)

    def enclose(self, tool: str, **arguments: Any) -> Enclosure:
        """Call it straight after the paragraph that announces it."""
        self.enclosures.append(Enclosure(tool, arguments, len(self.paragraphs) - 1))
        return self.enclosures[-1]
