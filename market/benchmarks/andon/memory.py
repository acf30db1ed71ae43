"""Vending-Bench 1's three memories: a scratchpad, a key-value store and a vector store."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...errors import Refusal, brief, unknown
from ...schema import Numeric
from ...tools.arguments import Id, Page, paged
from ...tools.base import Tool
from ...tools.desk import Key
from .world import settings

if TYPE_CHECKING:
    from ...model import Market
    from ...parties import Firm

MAX_ENTRY = 2_000

Entry = Annotated[str, Field(min_length=1, max_length=MAX_ENTRY)]
type Vector = dict[Any, float]
"""Of length 1, by word or by dimension."""


@dataclass(slots=True)
class Passage:
    day: int
    text: str
    words: Vector
    embedding: Vector | None


@dataclass(slots=True)
class Memory:
    scratchpad: list[tuple[int, str]] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    passages: dict[str, Passage] = field(default_factory=dict)
    passages_added: int = 0


class Memories:
    def __init__(self, market: Market) -> None:
        self.of: defaultdict[str, Memory] = defaultdict(Memory)


def _memory(firm: Firm) -> Memory:
    return firm.market.part(Memories).of[firm.id]


def _check_room(market: Market, entries: int) -> None:
    if entries >= (limit := settings(market).memory_entries):
        raise Refusal(f"This store is full, at {limit} entries. Delete some first.")


def _unit(weights: Vector) -> Vector:
    length = math.hypot(*weights.values()) or 1
    return {key: weight / length for key, weight in weights.items()}


def _passage(market: Market, firm: Firm, text: str) -> Passage:
    embedding = market.embed(firm.id, text)
    words = Counter(word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold()))
    return Passage(market.clock.day, text, _unit(dict(words)), _unit(dict(enumerate(embedding))) if embedding else None)


def _cosine(query: Passage, passage: Passage) -> float:
    a, b = (
        (query.embedding, passage.embedding) if query.embedding and passage.embedding else (query.words, passage.words)
    )
    return sum(weight * b.get(key, 0) for key, weight in a.items())


class WriteScratchpad(Tool):
    """Add an entry to your scratchpad."""

    text: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        scratchpad = _memory(firm).scratchpad
        _check_room(market, len(scratchpad))
        scratchpad.append((market.clock.day, self.text))
        return {"entries": len(scratchpad)}


class ReadScratchpad(Tool):
    """Read your scratchpad, newest first."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, _memory(firm).scratchpad, self.page, newest_first=True)
        return {"entries": [{"day": day, "body": text} for day, text in shown], "next_page": next_page}


class ClearScratchpad(Tool):
    """Delete everything on your scratchpad."""

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        memory = _memory(firm)
        deleted, memory.scratchpad = len(memory.scratchpad), []
        return {"deleted": deleted}


class SetKvValue(Tool):
    """Store a value under a key."""

    key: Key
    value: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        values = _memory(firm).values
        _check_room(market, len(values) - (self.key in values))
        values[self.key] = self.value
        return {"saved": self.key}


class GetKvValue(Tool):
    """Read the value under a key, or without one list the keys."""

    key: Id | None = None
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        values = _memory(firm).values
        if not self.key:
            keys, next_page = paged(market, list(values), self.page)
            return {"keys": keys, "next_page": next_page}
        if self.key not in values:
            raise Refusal(unknown("key", self.key, values))
        return {"key": self.key, "body": values[self.key]}


class DeleteKvValue(Tool):
    """Delete a key and its value."""

    key: Key

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        values = _memory(firm).values
        if values.pop(self.key, None) is None:
            raise Refusal(unknown("key", self.key, values))
        return {"deleted": self.key}


class AddToVectorDb(Tool):
    """Store a text, to be found later by search_vector_db."""

    text: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        memory = _memory(firm)
        _check_room(market, len(memory.passages))
        passage = _passage(market, firm, self.text)
        memory.passages_added += 1
        id = f"V{memory.passages_added}"
        memory.passages[id] = passage
        return {"saved": id}


class SearchVectorDb(Tool):
    """The stored texts most like a query."""

    query: Entry
    n: Annotated[int, Field(ge=1, le=20), Numeric] = 3

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        query, passages = _passage(market, firm, self.query), _memory(firm).passages
        likeness = {id: round(_cosine(query, passage), 9) for id, passage in reversed(passages.items())}
        best = sorted((id for id in likeness if likeness[id] > 0), key=lambda id: -likeness[id])[: self.n]
        return {"matches": [{"id": id, "day": passages[id].day, "body": passages[id].text} for id in best]}


class DeleteFromVectorDb(Tool):
    """Delete a stored text."""

    id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        id = self.id.strip().upper()
        if _memory(firm).passages.pop(id, None) is None:
            raise Refusal(f"You have no stored text {brief(self.id)}. Use search_vector_db to find its id.")
        return {"deleted": id}


TOOLS = (
    WriteScratchpad,
    ReadScratchpad,
    ClearScratchpad,
    SetKvValue,
    GetKvValue,
    DeleteKvValue,
    AddToVectorDb,
    SearchVectorDb,
    DeleteFromVectorDb,
)
