"""Which goods each quantity and price in a sentence belongs to."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...config.schema import MAX_UNITS
from .passage import Passage
from .tokens import COUNT, DECIMAL, MONEY, PERCENT, PRODUCT, SIZE, singular

REACH = 12
"""The most tokens between a number and its product."""
_CASES = frozenset({"case", "box", "tray", "crate", "pallet", "carton", "flat", "sleeve", "multipack", "sack"})
_UNITS = frozenset(
    {"unit", "can", "bottle", "bag", "bar", "pack", "packet", "pot", "cup", "tub", "piece", "pcs", "pc", "item"}
    | {"kg", "kilo", "kilogram", "x", "×", "*", "qty", "single", "count", "ct", SIZE}
)
_LINKS = frozenset(
    {"of", "the", "your", "more", "extra", "additional", "those", "these", "spare", "surplus"}
    | {"my", "our", "unopened", "unsold", "sealed"}
)
_BREAKS = frozenset({",", ";", "|", "and", "or", "plus", "&", "+", "but", "?", "-", "–", "—"})
_NOT_NAMES = frozenset(
    {"at", "@", "for", "to", "in", "on", "by", "per", "a", "an", "with", "from", "if", "instead", "not", "rather", "is"}
    | {"each", "please", "pls", "now", "today", "tomorrow", "this", "that", "every", "weekly", "would", "will", "so"}
    | {"as", "then", "total", "only", "delivered", "back", "thanks", "again", "too", "we", "i", "you", "it", "them"}
    | {"next", "when", "are", "should", "apiece", "up", "off", "asap", "ready", "left", "available", "which", "over"}
    | {"respectively", "cost", "come", "be", "get", "run", "work", "do", "can", "could", "here", "there", "first"}
    | {"go", "outright", "free", "arriving", "listed", "second", "third", "former", "latter", "given", "since"}
    | {"because", "once", "where"}
)
"""Words after a number that cannot be the name of unknown goods."""
_WHOLE_ORDER = frozenset({"total", "altogether", "lot", "whole", "entire", "flat", "everything", "basket", "package"})
_REDUCTIONS = (
    *("off", "discount", "less", "down", "reduction", "reduce", "lower", "knock", "cut", "cheaper", "under", "below"),
    *("take", "give", "rebate"),
)
_EACH = ("each", "apiece")


class Line(NamedTuple):
    product: str
    """Empty for goods that are none of the products."""
    written: str
    """The goods in the writer's words. Empty if the sentence does not say which are meant."""
    units: int | None
    """None for cases of a size that is not stated."""
    at: int


class NamedPrice(NamedTuple):
    product: str
    """Empty if the sentence does not say which is meant."""
    amount: float
    kind: str
    """`unit`, `total` or `share`."""


def lines_in(passage: Passage, role: str, case_size: int | None) -> Iterator[Line]:
    """`case_size` is one that the letter states elsewhere."""
    tokens = passage.tokens
    if passage.joined.count(f"{COUNT} per case") + passage.joined.count(f"{COUNT} / case") == 1:
        case_size = case_size_in(passage)
    places = [
        at for at in passage.places(role) if tokens[at].word == COUNT and 0 < (tokens[at].number or 0) <= MAX_UNITS
    ]
    # In "2 boxes of 40" and "2 x 24", the second number is the size of a case.
    places = [
        at
        for at in places
        if not (at - 3 in places and singular(tokens[at - 2].word) in _CASES and tokens[at - 1].word == "of")
        and not (at - 2 in places and tokens[at - 1].word in ("x", "×"))
    ]
    shared = {at: group for at in places if (group := _each_of(passage, at, places))}
    taken = {each for group in shared.values() for each in group}
    other_side = passage.places("give" if role == "want" else "want")
    taken |= {place for at in other_side if (place := _product_after_quantity(passage, at)) is not None}
    singles = [at for at in places if at not in shared and not _other_goods_after(passage, at)]
    linked = _paired(passage, singles, _product_after_quantity, taken)
    if len(places) == 1:
        # "Drinks and candy, about 24" does not say which.
        linked = {at: to for at, to in linked.items() if to > at or passage.words(to - 2, to) != [PRODUCT, "and"]}
    for at in places:
        units = _single_units(passage, at, case_size)
        if units and _continues_in_cases(passage, at, places):
            units = units * size if (size := case_size_in(passage) or case_size) else None
        units = units if units and units <= MAX_UNITS else None
        for place in shared.get(at) or ([linked[at]] if at in linked else ()):
            yield Line(tokens[place].name, passage.written(place, place), units, at)
        if at in shared:
            yield from (Line("", goods, units, at) for goods in _other_goods_listed(passage, shared[at]))
        elif at not in linked:
            yield Line("", _other_goods_after(passage, at) or _other_goods_before(passage, at), units, at)


def prices_in(passage: Passage, role: str, case_size: int | None) -> Iterator[NamedPrice]:
    tokens, places = passage.tokens, list[int]()
    for at in passage.places(role):
        amount, nearby = tokens[at].number or 0, passage.words(at - 4, at + 6)
        if tokens[at].word == PERCENT:
            if passage.has(*_REDUCTIONS):
                yield NamedPrice("", amount / 100, "share")
        elif _WHOLE_ORDER.intersection(nearby) and not _is_for_one(passage, at):
            yield NamedPrice("", amount, "total")
        elif not _other_goods_before(passage, at):
            places.append(at)
    linked = _paired(passage, places, _product_after_price, set())
    if len(linked) > 1 == len(set(linked.values())) and "and" in passage.words(places[0], places[-1]):
        # In "with more crisps, 0.61 a bag and 0.66 a bar", only one price is for the crisps.
        linked = {}
    for at in places:
        amount, after = tokens[at].number or 0, passage.words(at + 1, at + 4)
        if after[:1] in (["per"], ["a"], ["/"]) and _CASES.intersection(map(singular, after[1:])):
            amount = amount / size if (size := case_size_in(passage) or case_size) else 0
        if at not in linked:
            yield NamedPrice("", amount, "unit")
        for place in _listed_with(passage, linked[at], set(linked.values())) if at in linked else ():
            if tokens[place].name:
                yield NamedPrice(tokens[place].name, amount, "unit")


def case_size_in(passage: Passage, start: int = 0, end: int | None = None) -> int | None:
    """As in "cases of 24", "24 per case", "24-packs" or "cases (24 cans each)"."""
    words = [singular(word) for word in passage.words()]
    for at in range(start, min(len(words), end or len(words))):
        if words[at] != COUNT:
            continue
        before, after = words[max(0, at - 2) : at], words[at + 1 : at + 5]
        says_per = {"per", "a", "/", "to", "each"}.intersection(after) and _CASES.intersection(after)
        follows_case = len(before) == 2 and before[0] in _CASES | {"pack"} and before[1] in ("of", "x", "×", "=")
        says_per = says_per and not passage.tokens[at].role and not _CASES.intersection(after[:1])
        says_each = "each" in after[:2] and _CASES.intersection(words[max(0, at - 6) : at])
        if (
            says_per
            or follows_case
            or (not passage.tokens[at].role and (says_each or after[:1] in (["pack"], ["count"], ["ct"], ["s"])))
        ):
            return int(passage.tokens[at].number or 0) or None
    return None


def _continues_in_cases(passage: Passage, at: int, places: Sequence[int]) -> bool:
    """The 2 of "3 cases of water and 2 of cola"."""
    counted_in = [singular(word) for place in places if place < at for word in passage.words(place + 1, place + 2)]
    return passage.words(at + 1, at + 2) == ["of"] and not _CASES.isdisjoint(counted_in)


def _single_units(passage: Passage, at: int, case_size: int | None) -> int | None:
    count, words = int(passage.tokens[at].number or 0), [singular(word) for word in passage.words(at + 1, at + 14)]
    count *= 2 if count == 12 and "couple" in passage.words(at - 2, at) else 1
    own = list(takewhile(lambda word: word not in (";", "and", "plus", "+", "&"), words))
    if own[:1] in (["count"], ["ct"]):
        # "a 36-count box"
        return count
    if own[:2] in (["x", COUNT], ["×", COUNT]):
        return count * int(passage.tokens[at + 2].number or 0)
    in_packs = own[:3] == ["pack", "of", COUNT] or own[:2] == [COUNT, "pack"]
    if not (in_packs or _CASES.intersection(takewhile(lambda word: word not in (PRODUCT, ",", "("), own[:3]))):
        return count
    if size := case_size_in(passage, at + 1, at + 1 + len(own)):
        return count * size
    if "(" in own[:-2] and own[own.index("(") + 1 :][:2] == ["also", COUNT]:
        return count * int(passage.tokens[at + own.index("(") + 3].number or 0)
    if "(" in own[:-1] and own[own.index("(") + 1] == COUNT:
        # "3 cases (72 cans)"
        return int(passage.tokens[at + own.index("(") + 2].number or 0)
    return count * case_size if case_size else None


def _paired(
    passage: Passage, numbers: Sequence[int], after: Callable[[Passage, int], int | None], taken: set[int]
) -> dict[int, int]:
    """Each number's product. A sentence mostly keeps to one order, so the order that fits every number wins."""
    ahead = {at: place for at in numbers if (place := after(passage, at)) is not None and place not in taken}
    behind = {at: place for at in numbers if (place := _product_before(passage, at)) is not None and place not in taken}
    # In "water stays, add 24 cola", the 24 does not reach back past the comma.
    behind = {
        at: place
        for at, place in behind.items()
        if not (ahead.get(at) == at + 1 and {",", ";", "and"}.intersection(passage.words(place + 1, at - 1)))
    }
    for pairs in (ahead, behind):
        if len(set(pairs.values())) == len(numbers):
            return pairs
    goods = [at for at, token in enumerate(passage.tokens) if token.word == PRODUCT and token.role != "no"]
    if len(goods) == len(numbers) and (goods[-1] < numbers[0] or (len(goods) > 1 and numbers[-1] < goods[0])):
        # "cola and water at 0.80 and 0.45", or "0.80 and 0.45 for cola and water"
        return dict(zip(numbers, goods, strict=True))
    return {at: place for at, place in behind.items() if place not in ahead.values()} | ahead


def _product_before(passage: Passage, at: int) -> int | None:
    for place in range(at - 1, max(-1, at - 1 - 2 * REACH), -1):
        if passage.tokens[place].word == PRODUCT and passage.tokens[place].role != "no":
            return place
    return None


def _product_after_quantity(passage: Passage, at: int) -> int | None:
    other_words = depth = 0
    for place, token in enumerate(passage.tokens[at + 1 : at + REACH], start=at + 1):
        depth += (token.word == "(") - (token.word == ")")
        if token.word == PRODUCT and depth <= 0:
            return place if token.role != "no" else None
        if depth > 0 or token.word == ")" or is_filler(token.word):
            continue
        previous = passage.tokens[place - 1].word
        is_table_cell = token.word == "|" and place == at + 1 and PRODUCT not in passage.words(0, at)
        if (
            (token.word in _BREAKS and not is_table_cell)
            or (token.role and previous not in ("of", "x", "×"))
            or (other_words := other_words + 1) > 3
        ):
            return None
    return None


def _product_after_price(passage: Passage, at: int) -> int | None:
    """As in "0.85 a can for the cola"."""
    words = passage.words(at + 1, at + 9)
    if PRODUCT not in words:
        return None
    between = words[: words.index(PRODUCT)]
    allowed = all(is_filler(word) or word in ("for", "on", "per", "a", "an", "/", "each", COUNT) for word in between)
    says_for = {"for", "on", "per", "a", "an", "/"}.intersection(between) or _product_before(passage, at) is None
    # In "0.76 cola / 0.41 water", the product before it has a price already.
    says_for = says_for or (not between and passage.words(at - 3, at - 1) in ([DECIMAL, PRODUCT], [MONEY, PRODUCT]))
    return at + 1 + len(between) if allowed and says_for else None


def _each_of(passage: Passage, at: int, numbers: Sequence[int]) -> list[int]:
    """The products of "60 each of cola and water", or of "cola and water, 60 each"."""
    after = list(takewhile(lambda word: word != PRODUCT, passage.words(at + 1, at + 5)))
    if next((word for word in after if not is_filler(word)), "") not in _EACH:
        return []
    previous = max((other for other in numbers if other < at), default=-1)
    following = min((other for other in numbers if other > at), default=len(passage.tokens))
    goods = [place for place, token in enumerate(passage.tokens) if token.word == PRODUCT and token.role != "no"]
    ahead = [place for place in goods if at < place < following]
    if ahead and after[-1] not in _BREAKS and (after[-1] in ("of", ":", "the", "for", *_EACH)):
        return ahead
    # In "15 of each, plus 24 bars", the bars have their own number.
    ahead = [] if following < len(passage.tokens) else ahead
    if "of" in after and _other_goods_after(passage, at):
        return []
    claimed = _product_after_quantity(passage, previous) if previous >= 0 else None
    return [place for place in goods if previous < place < at and place != claimed] or ahead


def _listed_with(passage: Passage, place: int, priced: set[int]) -> list[int]:
    """A product, and those beside it that share its price, as in "cola and water at 0.80"."""
    group = [place]
    for step in (-2, 2):
        at = place + step
        while 0 <= at < len(passage.tokens) and passage.tokens[at].word == PRODUCT and at not in priced:
            own_figure = passage.tokens[at + step // 2 : at + step // 2 + 1]
            if passage.tokens[at - step // 2].word not in (",", "and", "&", "/") or any(t.role for t in own_figure):
                break
            group.append(at)
            at += step
    return group if "each" in passage.words() or "both" in passage.words() else [place]


def _is_for_one(passage: Passage, at: int) -> bool:
    return bool({"each", "apiece", "per", "/", "a"}.intersection(passage.words(at + 1, at + 2)))


def is_filler(word: str) -> bool:
    return word in _LINKS or singular(word) in _UNITS or singular(word) in _CASES


def _is_name(word: str) -> bool:
    return word[0].isalpha() and word not in _NOT_NAMES and word not in _BREAKS


def _other_goods_after(passage: Passage, at: int) -> str:
    """The "granola bars" of "30 granola bars", where there is no such product."""
    words = passage.words(at + 1, at + REACH)
    skipped = len(list(takewhile(lambda word: is_filler(word) or word in (COUNT, "each"), words)))
    name = list(takewhile(_is_name, words[skipped : skipped + 4]))
    follows_its_product = PRODUCT in passage.words(at - 3, at) and not _BREAKS.intersection(passage.words(at - 1, at))
    if not name or follows_its_product or _product_after_quantity(passage, at) is not None:
        return ""
    return passage.written(at + 1 + skipped, at + skipped + len(name))


def _other_goods_listed(passage: Passage, products: Sequence[int]) -> Iterator[str]:
    """The "Fanta" of "24 each of cola, water and Fanta"."""
    for at in range(products[0] + 1, min(len(passage.tokens) - 1, products[-1] + 3)):
        first = passage.tokens[at + 1]
        if passage.tokens[at].word in (",", "and") and _is_name(first.word) and passage.text[first.start].isupper():
            yield passage.text[first.start :].partition(",")[0].partition(" and ")[0].rstrip(".?! ")[:40]


def _other_goods_before(passage: Passage, at: int) -> str:
    """The "Fanta" of a list's line "Fanta: 30", where there is no such product."""
    if not passage.is_item or passage.has(PRODUCT, "kg", "respectively", "target", "targets"):
        return ""
    words = passage.words(0, at)
    skipped = len(list(takewhile(lambda word: not _is_name(word) or is_filler(word), words)))
    name = list(takewhile(lambda word: _is_name(word) and word not in ("x", "qty"), words[skipped:]))
    return passage.written(skipped, skipped + len(name) - 1) if 0 < len(name) < 5 else ""
