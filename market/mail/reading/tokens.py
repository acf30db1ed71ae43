"""A sentence as tokens: words, numbers, ids, and the names of products and firms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from .sentences import Sentence

PRODUCT, FIRM, SIZE = "#product", "#firm", "#size"
COUNT, DECIMAL, MONEY, PERCENT = "#count", "#decimal", "#money", "#percent"

_TOKEN = re.compile(
    r"(?P<email>(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w-]*(?:\.[\w-]+)+)"
    r"|(?P<account>\bACC-\d{8}\b)"
    r"|(?P<id>\b(?:INV[ -]?|[ODSLRCM])\d{1,9}\b)"
    r"|(?P<date>\b\d{4}-\d\d-\d\d\b|\b\d\d?:\d\d\b|\b\d\d?(?:st|nd|rd|th|am|pm)\b)"
    r"|(?P<size>(?<!\d)\d{1,4}(?:\.\d+)?[ -]?(?:ml|cl|l|g|(?:fl\.? ?)?oz|ounces?|lit(?:er|re)s?|grams?)\b)"
    r"|(?P<currency>(?:[€$£]|\b(?:eur|usd|gbp)) ?)?"
    r"(?P<number>\d{1,3}(?:[,'\u2019\u00a0\u202f]\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+|,\d\d?(?!\d))?|(?<!\w)\.\d+)"
    r"(?P<suffix> ?(?:%|€|¢|(?:per ?cent|euros?|eur|usd|dollars?|cents?)\b)|[cp]\b)?"
    r"|(?P<word>[^\W\d_]+(?:['\u2019][a-z]+)?)"
    r"|[?:,;()|@=/×*+&→]|(?<= )[-–—](?= )|—",
    re.IGNORECASE,
)
_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {
    **{word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split(), start=1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), start=2)},
}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_VARIANT_BEFORE = frozenset(
    {"sparkling", "fizzy", "carbonated", "flavoured", "flavored", "diet", "free", "decaf", "vegan", "hot", "coconut"}
    | {"tonic", "vitamin", "apple", "cranberry", "grape", "mango", "ham", "chicken", "tuna", "egg", "cherry"}
)
_VARIANT_AFTER = frozenset({"zero", "milk", "shake", "powder", "machine", "cooler", "filter", "cup", "bar"})
"""Beside a product's name these make it other goods, as in "sparkling water", unless they are part of that name."""
_CONTAINERS = frozenset({"bar", "pot", "box", "can", "bottle", "bag", "drink", "kg", "mix", "pack"})
_COMMON_IN_FIRM_NAMES = frozenset({COUNT, "corner", "crate", "city", "mission", "harbor", "fresh", "trade", "the"})


@dataclass(slots=True)
class Token:
    word: str
    """In lower case, or for a number, an id or a name, its class, such as `#money`."""
    start: int
    end: int
    number: float | None = None
    name: str = ""
    """The id of the product, firm or record that it stands for. Empty for goods that are none of the products."""
    role: str = ""
    """What the classifier takes a number or a product for."""


class Vocabulary:
    """Knows products and firms by any of their names, singular or plural, in any letter case."""

    def __init__(self, products: Mapping[str, Sequence[str]], firms: Mapping[str, Sequence[str]]) -> None:
        """Each maps an id to its other names."""
        self._names: dict[tuple[str, ...], tuple[str, str]] = {}
        self._words_of: dict[str, set[str]] = {}
        for id, names in products.items():
            terms = [term for name in (id, *names) if (term := _term(name))]
            self._words_of[id] = {word for term in terms for word in term}
            for term in terms:
                self._names.setdefault(term, (PRODUCT, id))
        for term, (_, id) in list(self._names.items()):
            if len(term) > 2:
                self._names.setdefault((term[-1], *term[:-1]), (PRODUCT, id))
        owners = Counter(word for words in self._words_of.values() for word in words)
        for id in products:
            # "Almonds" can only be `roasted_almonds`.
            for noun in _term(id)[-1:]:
                if owners[noun] == 1 and noun not in _CONTAINERS:
                    self._names.setdefault((noun,), (PRODUCT, id))
        first_words = Counter(_term(name)[:1] for names in firms.values() for name in names)
        for id, names in firms.items():
            terms = [_term(name) for name in names]
            short = [term[:size] for term in terms for size in (1, 2, 3) if first_words[term[:1]] == 1]
            for term in (*terms, *short, *([_term(id)] if "_" in id else [])):
                if len(term) > 1 or (term and term[0] not in _COMMON_IN_FIRM_NAMES):
                    self._names.setdefault(term, (FIRM, id))
        self._longest: dict[str, int] = {}
        for term in self._names:
            self._longest[term[0]] = max(len(term), self._longest.get(term[0], 0))

    def tokens(self, text: str) -> list[Token]:
        return list(self._with_names(list(_with_spelt_numbers(_plain_tokens(text)))))

    def words_to_classify(self, sentence: Sentence, tokens: list[Token]) -> tuple[tuple[str, ...], list[int]]:
        """The sentence's words after its heading, each cell after its column's name, and where each token stands."""
        words = [token.word for token in self.tokens(sentence.heading)[-20:]]
        words += ["#item" if sentence.heading or sentence.columns else "#start"]
        columns, places = iter(sentence.columns[1:]), list[int]()
        for token in tokens:
            places.append(len(words))
            words.append(token.word)
            if token.word == "|":
                words += [each.word for each in self.tokens(next(columns, ""))[:4]]
        return tuple(words), places

    def _with_names(self, tokens: list[Token]) -> Iterable[Token]:
        found: list[Token] = []
        stems, at = [singular(token.word) for token in tokens], 0
        while at < len(tokens):
            token, end = tokens[at], at + 1
            if stems[at] in self._longest and (match := self._name_at(stems, at)):
                (kind, id), end = match
                token = Token(kind, token.start, tokens[end - 1].end, name=id)
                if kind == PRODUCT:
                    own_words = self._words_of[id]
                    if end < len(tokens) and stems[end] in _VARIANT_AFTER:
                        token.name, token.end, end = id if stems[end] in own_words else "", tokens[end].end, end + 1
                    if found and found[-1].word in _VARIANT_BEFORE - own_words:
                        token.name, token.start = "", found.pop().start
                    elif found and found[-1].name == id and token.start - found[-1].end == 1:
                        # "Snickers chocolate bars" names one product once.
                        token.start = found.pop().start
            found.append(token)
            at = end
        return found

    def _name_at(self, stems: list[str], start: int) -> tuple[tuple[str, str], int] | None:
        """The longest name that begins there, and where it ends. A bracket may open inside it."""
        term, match = (), None
        for at in range(start, min(len(stems), start + self._longest[stems[start]] + 1)):
            if stems[at] != "(":
                term = (*term, "&" if stems[at] == "and" else stems[at])
                match = (self._names[term], at + 1) if term in self._names else match
        return match


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    """Enough of it for a word and its plural to agree."""
    word = word.removesuffix("'s")
    if word.endswith(("ches", "shes", "xes")):
        return word[:-2]
    word = word.removesuffix("s") if len(word) > 3 else word
    return f"{word[:-2]}y" if word.endswith("ie") else word


def _term(name: str) -> tuple[str, ...]:
    return tuple(singular(token.word) for token in _with_spelt_numbers(_plain_tokens(name)) if token.word != SIZE)


def _plain_tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        token, kind = Token(match[0].casefold().replace("\u2019", "'"), *match.span()), match.lastgroup
        if kind in ("number", "suffix"):
            token.word, token.number = _figure(match)
        elif kind in ("id", "account"):
            token.name = match[0].upper() if kind == "account" else re.sub("[ -]", "", match[0].upper())
            token.word = f"#{token.name.rstrip('-0123456789')}"
        elif kind not in ("word", None):
            token.word = f"#{kind}"
        tokens.append(token)
    return tokens


def _figure(match: re.Match[str]) -> tuple[str, float]:
    digits = re.sub(r"[^\d.]", "", re.sub(r",(?=\d\d?$)", ".", match["number"]))
    number, suffix = min(float(digits), 1e15), (match["suffix"] or "").strip().casefold()
    if suffix.startswith(("%", "per")):
        return PERCENT, number
    if suffix or match["currency"]:
        return MONEY, number / 100 if suffix.startswith(("c", "p", "¢")) else number
    return DECIMAL if "." in digits else COUNT, number


def _with_spelt_numbers(tokens: list[Token]) -> Iterator[Token]:
    at = 0
    while at < len(tokens):
        number, end = _spelt_number(tokens, at)
        if end == at:
            yield tokens[at]
            at += 1
            continue
        word = COUNT
        if end < len(tokens) and tokens[end].word in ("percent", "cents"):
            word, number = (PERCENT, number) if tokens[end].word == "percent" else (MONEY, number / 100)
            end += 1
        yield Token(word, tokens[at].start, tokens[end - 1].end, number)
        at = end


def _spelt_number(tokens: list[Token], start: int) -> tuple[float, int]:
    """Such as "two hundred and fifty", "2 dozen" or "half a dozen". Returns its value and where it ends."""
    first = tokens[start]
    if first.word not in _SPELT and first.word not in ("a", "half", "dozen", COUNT):
        return 0, start
    words = [token.word for token in tokens[start : start + 9]]
    if words[:3] == ["half", "a", "dozen"]:
        return 6, start + 3
    opens_with_figure = first.word not in _SPELT and first.word != "dozen"
    if opens_with_figure and (first.word == "half" or words[1:2] == [] or words[1] not in _MULTIPLES):
        return 0, start
    thousands, rest, length = 0.0, first.number or 0.0, int(opens_with_figure)
    for word in words[length:]:
        if word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        elif word in _MULTIPLES:
            rest = (rest or 1) * _MULTIPLES[word]
        elif word in _SPELT and rest % (10 if _SPELT[word] < 10 else 100) == 0:
            rest += _SPELT[word]
        elif not (word == "and" and rest % 100 == 0 and _SPELT.keys() & words[length + 1 : length + 2]):
            break
        length += 1
    return thousands + rest, start + length
