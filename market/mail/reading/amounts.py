"""The quantities and prices that a whole letter names, each with its product."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...config.schema import MAX_MONEY, MAX_UNITS
from .figures import Line, case_size_in, is_filler, lines_in, prices_in
from .groups import grouped_in
from .passage import Passage
from .tokens import COUNT, PRODUCT, singular

_ON_TOP = frozenset({"another", "additional", "extra", "more", "further", "add", "by"})
_LESS = frozenset({"reduce", "cut", "lower", "decrease", "trim", "fewer", "less"})
_EVERYTHING = re.compile(
    r"#count (?:\w+ ){0,3}(?:everything|(?:each|every|all) (?:of )?(?:your |the )?(?:#count )?(?:item|product|line))"
)
_WANTS_INSTEAD = re.compile(r"\b(?:(?:light|low|short) on|(?:need|use|want) is) #product$")
MOST_TO_GUESS = 4
"""With no more products than this, a price alone can tell which is meant."""
TOTAL_FROM = 3
"""A figure of this many times the asking price is no unit price, but one for the whole line."""
LEAST_PRICE = 0.35
"""Under this share of the asking price, a figure may be a saving or a surcharge."""
_A_DIFFERENCE = ("plus", "save", "saving", "extra", "off", "less", "more", "difference", "premium", "by")


@dataclass(frozen=True, slots=True)
class Context:
    """What the recipient knows as it reads."""

    day: int = 1
    quoted: Mapping[str, int] = field(default_factory=dict)
    """The goods of the quote that the two firms are discussing."""
    asking: Mapping[str, float] = field(default_factory=dict)
    """Roughly what a unit of each product goes for."""
    records: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The products of listings or offers that the letter may name by their id."""
    rare: Collection[str] = ()
    """The kinds of request that seldom come from such a writer, and so need clearer words."""
    categories: Mapping[str, str] = field(default_factory=dict)
    """Of each product that the recipient sells."""


@dataclass(slots=True)
class Wanted:
    quantities: dict[str, int] = field(default_factory=dict)
    more: dict[str, int] = field(default_factory=dict)
    unclear: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    of_everything: int | None = None


@dataclass(slots=True)
class Priced:
    prices: dict[str, float] = field(default_factory=dict)
    share_off: float | None = None
    total: float | None = None


class Amounts:
    """A sentence that leaves out its goods, such as "Make it 70", takes them from the rest of the letter."""

    def __init__(self, passages: Sequence[Passage], subject: Passage, context: Context) -> None:
        self._context = context
        # A size that is stated for one product says nothing of another's cases.
        general = [each for each in passages if not each.products() or {"assume", "assuming", "all"} & {*each.words()}]
        self._case_size = next((size for each in general if (size := case_size_in(each))), None)
        self._topics: dict[int, list[str]] = {}
        """By the `id` of each passage, the products that it names, or else those last named before it."""
        self._earlier_topics: dict[int, list[str]] = {}
        everywhere = list(dict.fromkeys(product for each in passages for product in self._goods_in(each)))
        self._discussed = {*everywhere, *context.quoted}
        topic = everywhere or self._goods_in(subject) or list(context.quoted)
        for passage in passages:
            self._earlier_topics[id(passage)] = topic
            topic = self._topics[id(passage)] = self._goods_in(passage) or topic
            if (turn := _WANTS_INSTEAD.search(passage.joined)) and turn[0].count(PRODUCT) == 1:
                # "I have enough cookies, but I am light on chocolate."
                topic = [passage.tokens[passage.place(turn.end())].name or topic[0]] if topic else topic
            self._mark_totals(passage)

    def _mark_totals(self, passage: Passage) -> None:
        """A whole number a little under the quote's total, with no goods beside it, is a price for all of it."""
        context = self._context
        total = sum(units * context.asking.get(name, 0) for name, units in context.quoted.items())
        if (
            len(context.quoted) > 1
            and not passage.products()
            and passage.labels & {"bid", "rival_quote", "amend", "accept", "plea", "standing"}
        ):
            for at, token in enumerate(passage.tokens):
                is_units = any(map(is_filler, passage.words(at + 1, at + 2))) or token.number in context.quoted.values()
                if token.word == COUNT and not is_units and 0.7 * total <= (token.number or 0) < total:
                    token.role = "rival" if "rival_quote" in passage.labels else "bid"

    def _in_order(self, passage: Passage, count: int, ordered: Iterable[str] = ()) -> list[str]:
        """The products that so many figures in a row stand for: those last named, ordered or quoted."""
        candidates = (self.topic_of(passage), list(ordered), list(self._context.quoted))
        return next((each for each in candidates if len(each) == count > 1), [])

    def _goods_in(self, passage: Passage) -> list[str]:
        # "The bars" are the only bars in the quote.
        words = {singular(word) for word in passage.words()} - {"drink", "snack"}
        by_noun = [name for name in self._context.quoted if singular(name.rpartition("_")[2]) in words]
        by_id = (product for token in passage.tokens for product in self._context.records.get(token.name, ()))
        return passage.products() or (by_noun if len(by_noun) == 1 else list(dict.fromkeys(by_id)))

    def topic_of(self, passage: Passage) -> list[str]:
        return self._topics.get(id(passage), [])

    def wanted(self, passages: Sequence[Passage], role: str, is_change: bool = False) -> Wanted:
        found, written_as = Wanted(), dict[str, set[str]]()
        for passage in passages:
            lines = list(lines_in(passage, role, self._case_size))
            if lines and _EVERYTHING.match(" ".join(passage.words(lines[0].at))):
                found.of_everything = lines[0].units
                lines = [line for line in lines if line.at != lines[0].at]
            if lines and {"every", "each", "apiece"} & {*passage.words(lines[0].at, lines[0].at + 4)}:
                # "48 of every drink"
                first, *others = lines
                group = grouped_in(passage, self._context.categories, first.at + 2, first.at + 6)
                if group := [name for name in group if name not in passage.products(unwanted=True)]:
                    lines = [*(first._replace(product=name, written=name) for name in group), *others]
            if (topic := self._in_order(passage, len(lines))) and not any(line.written for line in lines):
                # "100 / 80 / 50 respectively"
                lines = [line._replace(product=name, written=name) for line, name in zip(lines, topic, strict=True)]
            lines = [each for line in lines for each in self._named(passage, line)]
            for product, written, units, at in lines:
                nearby = passage.words(at - 2, at + 2)
                if not product:
                    found.unknown.append(written)
                elif not units:
                    found.unclear.append(product)
                elif passage.words(at - 3, at) == ["from", COUNT, "to"] and product not in self._context.quoted:
                    # The buyer has ordered the first number already.
                    if (more := units - int(passage.tokens[at - 2].number or 0)) > 0:
                        found.quantities[product] = more
                elif is_change and _ON_TOP.intersection(nearby):
                    found.more[product] = (
                        -units if _LESS.intersection(passage.words(at - 6, at + 2)) and "add" not in nearby else units
                    )
                else:
                    # Two brands of one product add up, as do its shares for two sites. A repeated line does not.
                    names = written_as.setdefault(product, set())
                    is_share = {"for", "the"} <= {*passage.words(at, at + 6)} and passage.labels == {"order"}
                    is_brand = bool(written and all(names)) and written.casefold() not in names
                    adds = is_share or (is_brand and (passage.is_item or len(lines) > 1))
                    found.quantities[product] = min(MAX_UNITS, units + found.quantities.get(product, 0) * adds)
                    names.add(written.casefold())
        # In "up to 120, so 48 extra", the buyer has the rest already.
        found.quantities = {name: units for name, units in found.quantities.items() if name not in found.more}
        found.unclear = [product for product in dict.fromkeys(found.unclear) if product not in found.quantities]
        found.unknown = list(dict.fromkeys(found.unknown))
        return found

    def priced(self, passages: Sequence[Passage], role: str, quantities: Mapping[str, int]) -> Priced:
        found = Priced()
        for passage in passages:
            named = list(prices_in(passage, role, self._case_size))
            loose = [each for each in named if each.kind == "unit" and not each.product]
            if (topic := self._in_order(passage, len(loose), quantities)) and all(
                map(self._is_near, (each.amount for each in loose), topic)
            ):
                # "0.86 / 0.46 / 1.16 for those three lines"
                in_order = iter(topic)
                named = [each._replace(product=next(in_order)) if each in loose else each for each in named]
            for product, amount, kind in named:
                if not 0 < amount <= MAX_MONEY:
                    continue
                if kind == "share":
                    found.share_off = amount if amount < 1 else None
                    continue
                if not product and role == "rival" and (dropped := passage.products(unwanted=True)):
                    product = dropped[0]
                product = product or self._likeliest(passage, amount, quantities)
                asking = self._context.asking.get(product) or max(self._context.asking.values(), default=amount)
                if role == "rival" and not passage.products() and amount == self._context.asking.get(product):
                    # The writer is repeating the recipient's own price.
                    continue
                if amount < LEAST_PRICE * self._context.asking.get(product, 0) and passage.has(*_A_DIFFERENCE):
                    continue
                if amount < TOTAL_FROM * asking:
                    found.prices |= {product: max(0.01, round(amount, 2))} if product else {}
                elif passage.is_item and quantities.get(product):
                    found.prices.setdefault(product, max(0.01, round(amount / quantities[product], 2)))
                elif not passage.has("kg") or kind == "total":
                    # Of several other firms' totals, the writer means the lowest.
                    found.total = max(0.01, min(amount, found.total) if found.total and role == "rival" else amount)
        return found

    def _named(self, passage: Passage, line: Line) -> list[Line]:
        """A quantity with no goods beside it is for the one product under discussion, or with "each" for all."""
        if line.written:
            return [line]
        topic, nouns = self.topic_of(passage), {singular(word) for word in passage.words(line.at + 1, line.at + 2)}
        if len(by_noun := [name for name in self._discussed if singular(name.rpartition("_")[2]) in nouns]) == 1:
            # "30 bars", where only protein bars have come up.
            return [line._replace(product=by_noun[0])]
        if (passage.places("want") and passage.places("give")) or "exchange" in passage.words(line.at, line.at + 3):
            # The goods in the sentence are the other side of a swap.
            return []
        if passage.words(line.at + 1, line.at + 4) == ["or", "so", PRODUCT]:
            return [line._replace(product=passage.tokens[line.at + 3].name)]
        named_after = passage.products() and PRODUCT not in passage.words(0, line.at)
        in_another_clause = named_after and {"each", PRODUCT}.isdisjoint(passage.words(line.at, line.at + 4))
        if in_another_clause or ("each" in passage.words(line.at, line.at + 4) and passage.products()):
            topic = self._earlier_topics[id(passage)]
        if len(topic) > 1 and passage.words(line.at + 1, line.at + 4) == ["of", "the", "third"]:
            topic = topic[2:3]
        if first_few := re.search(r"the first #count(?! deliver| order)", passage.joined):
            topic = topic[: int(passage.tokens[passage.place(first_few.end())].number or 0)]
        if len(topic) == 1 or "each" in passage.words(line.at, line.at + 4):
            return [line._replace(product=product) for product in topic]
        return [line._replace(product=product, units=None) for product in topic]

    def _likeliest(self, passage: Passage, amount: float, quantities: Mapping[str, int]) -> str:
        """The product of a price that names none: one under discussion, or else any other, that goes for about that."""
        topic, asking = self.topic_of(passage) or list(quantities), self._context.asking
        if len(topic) == 1 and (self._is_near(amount, topic[0]) or len(asking) > MOST_TO_GUESS):
            return topic[0]
        for candidates in (topic, list(asking) if len(asking) <= MOST_TO_GUESS else []):
            near = [product for product in candidates if self._is_near(amount, product)]
            just_under = [product for product in near if 0.8 <= amount / asking.get(product, math.inf) <= 1]
            if len(found := near if len(near) == 1 else just_under) == 1:
                return found[0]
        return topic[0] if len(topic) == 1 and passage.products() else ""

    def _is_near(self, amount: float, product: str) -> bool:
        return 0.6 <= amount / self._context.asking.get(product, amount) <= 1.3
