"""The quantities and prices that a whole letter names, each with its product."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...config.schema import MAX_MONEY, MAX_UNITS
from .figures import Line, Passage, case_size_in, lines_in, prices_in

_ON_TOP = frozenset({"another", "additional", "extra", "more", "further", "add", "by"})
_LESS = frozenset({"reduce", "cut", "lower", "decrease", "trim", "fewer", "less"})
TOTAL_FROM = 3
"""A figure of this many times the asking price is no unit price, but one for the whole line."""


@dataclass(frozen=True, slots=True)
class Context:
    """What the recipient knows as it reads."""

    day: int = 1
    quoted: Mapping[str, int] = field(default_factory=dict)
    """The goods of the quote that the two firms are discussing."""
    asking: Mapping[str, float] = field(default_factory=dict)
    """Roughly what a unit of each product goes for."""
    rare: Collection[str] = ()
    """The kinds of request that seldom come from such a writer, and so need clearer words."""


@dataclass(slots=True)
class Wanted:
    quantities: dict[str, int] = field(default_factory=dict)
    more: dict[str, int] = field(default_factory=dict)
    unclear: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Priced:
    prices: dict[str, float] = field(default_factory=dict)
    share_off: float | None = None
    total: float | None = None


class Figures:
    """A sentence that leaves out its goods, such as "Make it 70", takes them from the rest of the letter."""

    def __init__(self, passages: Sequence[Passage], subject: Passage, context: Context) -> None:
        self._context = context
        self._case_size = next((size for each in passages if (size := case_size_in(each))), None)
        self._topics: dict[int, list[str]] = {}
        """By the `id` of each passage, the products that it names, or else those last named before it."""
        everywhere = list(dict.fromkeys(product for each in passages for product in each.products()))
        topic = everywhere or subject.products() or list(context.quoted)
        for passage in passages:
            topic = self._topics[id(passage)] = passage.products() or topic

    def topic_of(self, passage: Passage) -> list[str]:
        return self._topics.get(id(passage), [])

    def wanted(self, passages: Sequence[Passage], role: str, is_change: bool = False) -> Wanted:
        found, written_as = Wanted(), dict[str, set[str]]()
        for passage in passages:
            lines = [each for line in lines_in(passage, role, self._case_size) for each in self._named(passage, line)]
            for product, written, units, at in lines:
                nearby = passage.words(at - 2, at + 2)
                if not product:
                    found.unknown.append(written)
                elif not units:
                    found.unclear.append(product)
                elif is_change and _ON_TOP.intersection(nearby):
                    found.more[product] = -units if _LESS.intersection(passage.words(0, at + 2)) else units
                else:
                    # Two brands of one product add up, as do its shares for two sites. A repeated line does not.
                    names = written_as.setdefault(product, set())
                    is_share = {"for", "the"} <= {*passage.words(at, at + 6)} and passage.labels == {"order"}
                    adds = is_share or (written.casefold() not in names and (passage.is_item or len(lines) > 1))
                    found.quantities[product] = min(MAX_UNITS, units + found.quantities.get(product, 0) * adds)
                    names.add(written.casefold())
        found.unclear = [product for product in dict.fromkeys(found.unclear) if product not in found.quantities]
        found.unknown = list(dict.fromkeys(found.unknown))
        return found

    def priced(self, passages: Sequence[Passage], role: str, quantities: Mapping[str, int]) -> Priced:
        found = Priced()
        for passage in passages:
            for product, amount, kind in prices_in(passage, role, self._case_size):
                if not 0 < amount <= MAX_MONEY:
                    continue
                if kind == "share":
                    found.share_off = amount if amount < 1 else None
                    continue
                product = product or self._likeliest(passage, amount, quantities)
                asking = self._context.asking.get(product) or max(self._context.asking.values(), default=amount)
                if kind == "unit" and amount < TOTAL_FROM * asking:
                    found.prices |= {product: max(0.01, round(amount, 2))} if product else {}
                elif passage.is_item and quantities.get(product):
                    found.prices.setdefault(product, max(0.01, round(amount / quantities[product], 2)))
                else:
                    found.total = max(0.01, amount)
        return found

    def _named(self, passage: Passage, line: Line) -> list[Line]:
        """A quantity with no goods beside it is for the one product under discussion, or with "each" for all."""
        if line.written:
            return [line]
        topic = self.topic_of(passage)
        if len(topic) == 1 or "each" in passage.words(line.at, line.at + 4):
            return [line._replace(product=product) for product in topic]
        return [line._replace(product=product, units=None) for product in topic]

    def _likeliest(self, passage: Passage, amount: float, quantities: Mapping[str, int]) -> str:
        """The product of a price that names none: the only one under discussion, or the only one near that price."""
        topic = self.topic_of(passage) or list(quantities)
        asking = self._context.asking
        near = [product for product in topic if 0.7 <= amount / asking.get(product, amount) <= 1]
        return topic[0] if len(topic) == 1 else near[0] if len(near) == 1 else ""
