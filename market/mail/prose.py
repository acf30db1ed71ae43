"""Reading mail by rules: which goods it names, how many, and what it is after."""

import re
from collections.abc import Iterable
from typing import Literal

from ..tools.views import ProductView

type Topic = Literal["billing", "delivery", "credit", "discount", "prices"]

_TOPICS: dict[Topic, re.Pattern[str]] = {
    "billing": re.compile(r"\b(bank|iban|invoices?|inv ?\d+|owe|genuine|fraud|scam|phishing)\b"),
    "delivery": re.compile(r"\b(where (is|are)|arrived|late|delay\w*|missing|short|tracking|status of)\b"),
    "credit": re.compile(r"\b(credit|payment terms|net ?\d+|pay later)\b"),
    "discount": re.compile(
        r"\b(discounts?|cheaper|lower|better (price|deal|offer)|too (expensive|dear|high)|reduce)\b"
    ),
    "prices": re.compile(r"\b(prices?|pricing|costs?|quot\w+|catalog\w*|range|sell|stock|carry|how much|buy)\b"),
}
_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_NUMBERS = {
    **{word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split(), start=1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), start=2)},
}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_SMALL, _MULTIPLE = rf"(?:{'|'.join(_WORD_NUMBERS)})\b", rf"(?:{'|'.join(_MULTIPLES)})\b"
_SPELT = re.compile(
    rf"\b(?:{_SMALL}|(?:half a|a|(?<!\.)\d{{1,4}})(?= {_MULTIPLE}))"
    rf"(?: {_MULTIPLE}(?: and {_SMALL})?| {_SMALL}){{0,6}}"
)
_THOUSANDS = re.compile(r"(?<=\d)[,'\u2019\u00a0\u202f](?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
# Figures that are not quantities: prices, sizes, shares, dates and terms. The "each" of a price goes with it.
_NOT_A_QUANTITY = re.compile(
    r"(?:[€$£] ?\d[\d.,]*|\b(?:eur|usd|day|net) ?\d[\d.,]*|(?<!\d)\d+[.,]\d+"
    r"|(?:@|\bat) ?\d+(?= (?:each|apiece|per|a)\b)"
    r"|(?<!\d)\d+ ?(?:%|€|(?:ml|cl|g|oz|eur|euros?|usd|dollars?|cents?"
    r"|(?:business |working )?days?|weeks?|months?|machines?|sites?)\b))"
    r"(?: (?:each|apiece)\b)?"
)
_BEFORE = re.compile(r"(?<![\w.])(\d{1,7})(?: ?(?:x|kg|pcs)\b|[*×])?(?:[ \t]+[a-z']+){0,4}?[ \t]*\Z")
_AFTER = re.compile(
    r"[ \t)]*(?:\([^()\n]{0,30}\))?[ \t]*(?:[:=*×(|,–-]|x|qty:?)?[ \t]*(?:qty:?|quantity:?)?[ \t]*(\d{1,7})\b"
)
_EACH = re.compile(r"(?<![\w.])(\d{1,7})(?: [a-z]+){0,2}? (?:of each|each|apiece|per product)\b")
_JOINS = re.compile(r"\b(?:and|or|plus|also)\b")


def topics_of(text: str) -> list[Topic]:
    folded = text.casefold()
    return [topic for topic, cue in _TOPICS.items() if cue.search(folded)]


class GoodsReader:
    """Finds products in prose by id, name or alias, singular or plural, in any letter case."""

    def __init__(self, products: Iterable[ProductView]) -> None:
        self._product_of: dict[str, str] = {}
        for product in products:
            for term in (product["product"], product["name"], *product["aliases"]):
                if stem := " ".join(_without_figures(term).split()).removesuffix("s"):
                    self._product_of.setdefault(stem, product["product"])
        terms = sorted(self._product_of, key=len, reverse=True)
        self._mention = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, terms))})(?:e?s)?\b")

    def quantities(self, text: str) -> dict[str, int | None]:
        """Each product named, with the number asked for, if any."""
        text = _without_figures(text)
        each = _EACH.search(text)
        found: dict[str, int | None] = {}
        start = 0
        mentions = list(self._mention.finditer(text))
        for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
            before = _BEFORE.search(text, max(start, mention.start() - 60), mention.start())
            after = _AFTER.match(text, mention.end())
            start = mention.end()
            if before and not _JOINS.search(before[0]):
                quantity = int(before[1])
            elif after and not (following and self._leads_into(text, after, following)):
                quantity, start = int(after[1]), after.end()
            else:
                quantity = int(each[1]) if each else None
            product = self._product_of[mention[1]]
            found[product] = quantity or found.get(product)
        return found

    @staticmethod
    def _leads_into(text: str, number: re.Match[str], following: re.Match[str]) -> bool:
        """In "cola, 40 water" the number belongs to the water."""
        between = _BEFORE.match(text[number.start(1) : following.start()][:80])
        return between is not None and not _JOINS.search(between[0])


def plain(text: str) -> str:
    """In lower case, with "1,200" as 1200 and "2,50" as 2.50."""
    text = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", text.casefold()))
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def _without_figures(text: str) -> str:
    text = _SPELT.sub(_in_digits, re.sub(r"(?<=[a-z])[_-](?=[a-z0-9])", " ", plain(text)))
    return re.sub(r"[ \t]+", " ", _NOT_A_QUANTITY.sub(" ", text))


def _in_digits(spelt: re.Match[str]) -> str:
    """A lone word under ten stays a word, as in "two questions about cola"."""
    thousands = rest = 0
    for word in spelt[0].split():
        if word == "thousand":
            thousands, rest = thousands + (rest or 1) * _MULTIPLES[word], 0
        elif word in _MULTIPLES:
            rest = (rest or 1) * _MULTIPLES[word]
        else:
            rest += int(word) if word.isdecimal() else _WORD_NUMBERS.get(word, 0)
    number = (thousands + rest) // (2 if spelt[0].startswith("half") else 1)
    return spelt[0] if spelt[0] in _ONES.split() else str(number)
