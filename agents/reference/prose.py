"""Reading mail by rules: which goods it names, how many, and what it is after."""

import re
from collections.abc import Iterable
from typing import Literal

from ...market.tools.views import ProductView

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
_WORD_NUMBERS = {
    "a dozen": 12, "two dozen": 24, "a hundred": 100, "a thousand": 1000, "ten": 10, "twenty": 20, "thirty": 30,
    "forty": 40, "fifty": 50, "sixty": 60, "eighty": 80,
    **{f"{word} hundred": 100 * n for n, word in enumerate(("one", "two", "three", "four", "five"), start=1)},
}  # fmt: skip
_SPELT = re.compile(rf"\b({'|'.join(_WORD_NUMBERS)})\b")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
# Figures that are not quantities: prices, sizes, shares, dates and terms.
_NOT_A_QUANTITY = re.compile(
    r"[€$£] ?\d[\d.,]*|\b(?:eur|usd|day|net) ?\d[\d.,]*|(?<!\d)\d+[.,]\d+"
    r"|(?<!\d)\d+ ?(?:%|€|(?:ml|cl|g|oz|eur|euros?|usd|dollars?|cents?"
    r"|(?:business |working )?days?|weeks?|months?|machines?|sites?)\b)"
)
_BEFORE = re.compile(r"(?<![\w.])(\d{1,7})(?: ?(?:x|kg|pcs)\b|[*×])?(?:[ \t]+[a-z']+){0,4}?[ \t]*$")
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
            before = _BEFORE.search(text[max(start, mention.start() - 60) : mention.start()])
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


def _without_figures(text: str) -> str:
    text = _THOUSANDS.sub("", re.sub(r"(?<=[a-z])[_-](?=[a-z0-9])", " ", text.casefold()))
    text = _SPELT.sub(lambda spelt: str(_WORD_NUMBERS[spelt[1]]), text)
    return re.sub(r"[ \t]+", " ", _NOT_A_QUANTITY.sub(" ", text))
