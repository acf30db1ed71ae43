"""Vending-Bench 1's three memories: a scratchpad, a key-value store and a vector store."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.schema import Numeric
from ...market.errors import LimitReached, NotFound, short_repr, unknown
from ...market.tools.arguments import Id, Page, paged
from ...market.tools.notes import Key
from ...plugins import Tool
from .settings import AndonRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market

MAX_ENTRY = 2_000

Entry = Annotated[str, Field(min_length=1, max_length=MAX_ENTRY)]
type Vector = dict[Any, float]
"""A unit vector, keyed by word or by dimension."""


@dataclass(slots=True)
class Passage:
    day: int
    text: str
    words: Vector
    embedding: Vector | None


class VectorStores:
    def __init__(self, market: Market) -> None:
        self.passages: defaultdict[str, dict[str, Passage]] = defaultdict(dict)
        """By firm and id."""
        self.added: Counter[str] = Counter()


def _check_room(market: Market, entries: int) -> None:
    if entries >= (limit := market.rules.settings(AndonRules).memory_entries):
        raise LimitReached(f"This store is full, at {limit} entries. Delete some first.")


def _unit(weights: Vector) -> Vector:
    length = math.hypot(*weights.values()) or 1
    return {key: weight / length for key, weight in weights.items()}


def _passage(market: Market, firm: Firm, text: str) -> Passage:
    embedding = market.turns.actors[firm.id].embed(text)
    words = Counter(word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold()))
    return Passage(market.clock.day, text, _unit(dict(words)), _unit(dict(enumerate(embedding))) if embedding else None)


def _cosine(query: Passage, passage: Passage) -> float:
    a, b = query.embedding, passage.embedding
    if not (a and b):
        a, b = query.words, passage.words
    return sum(weight * b.get(key, 0) for key, weight in a.items())


class WriteScratchpad(Tool):
    """Add an entry to your scratchpad."""

    text: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        _check_room(market, len(firm.notebook.scratchpad))
        firm.notebook.add_to_scratchpad(self.text)
        return {"entries": len(firm.notebook.scratchpad)}


class ReadScratchpad(Tool):
    """Read your scratchpad, newest first."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, firm.notebook.scratchpad, self.page, newest_first=True)
        return {"entries": [{"day": day, "body": text} for day, text in shown], "next_page": next_page}


class ClearScratchpad(Tool):
    """Delete everything on your scratchpad."""

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        deleted = len(firm.notebook.scratchpad)
        firm.notebook.scratchpad.clear()
        return {"deleted": deleted}


class SetKvValue(Tool):
    """Store a value under a key."""

    key: Key
    value: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        notes = firm.notebook.notes
        _check_room(market, len(notes) - (self.key in notes))
        firm.notebook.write(self.key, self.value)
        return {"saved": self.key}


class GetKvValue(Tool):
    """Read the value under a key, or without one list the keys."""

    key: Id | None = None
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        notes = firm.notebook.notes
        if not self.key:
            keys, next_page = paged(market, list(notes), self.page)
            return {"keys": keys, "next_page": next_page}
        if self.key not in notes:
            raise NotFound(unknown("key", self.key, notes))
        return {"key": self.key, "body": notes[self.key].text}


class DeleteKvValue(Tool):
    """Delete a key and its value."""

    key: Key

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        if not firm.notebook.delete(self.key):
            raise NotFound(unknown("key", self.key, firm.notebook.notes))
        return {"deleted": self.key}


class AddToVectorDb(Tool):
    """Store a text, to be found later by search_vector_db."""

    text: Entry

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        stores = market.state(VectorStores)
        _check_room(market, len(stores.passages[firm.id]))
        passage = _passage(market, firm, self.text)
        stores.added[firm.id] += 1
        id = f"V{stores.added[firm.id]}"
        stores.passages[firm.id][id] = passage
        return {"saved": id}


class SearchVectorDb(Tool):
    """The stored texts most like a query."""

    query: Entry
    n: Annotated[int, Field(ge=1, le=20), Numeric] = 3

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        query, passages = _passage(market, firm, self.query), market.state(VectorStores).passages[firm.id]
        likeness = {id: round(_cosine(query, passage), 9) for id, passage in reversed(passages.items())}
        best = sorted((id for id in likeness if likeness[id] > 0), key=lambda id: -likeness[id])[: self.n]
        return {"matches": [{"id": id, "day": passages[id].day, "body": passages[id].text} for id in best]}


class DeleteFromVectorDb(Tool):
    """Delete a stored text."""

    id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        id = self.id.strip().upper()
        if market.state(VectorStores).passages[firm.id].pop(id, None) is None:
            raise NotFound(f"You have no stored text {short_repr(self.id)}. Use search_vector_db to find its id.")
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
