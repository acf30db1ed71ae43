"""How a supplier reads mail: by cue words and patterns. Its misreadings are part of the benchmark."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ...market.config.rules import ProductRules

type Range = Mapping[str, ProductRules]

MAX_ORDER_UNITS = 20_000
SHORTEST_NAME = 3
SHARE_WEIGHT, LIKENESS_WEIGHT, MIN_MATCH = 0.75, 0.45, 0.42


class _Term(NamedTuple):
    """A product's name, id or alias."""

    product: str
    words: frozenset[str]
    joined: str
    letters: frozenset[str]


def _cues(words: str, *patterns: str) -> list[re.Pattern[str]]:
    whole_words = [rf"\b(?:{cue.strip()})\b" for cue in words.split(";")]
    return [re.compile(pattern, re.MULTILINE) for pattern in (*whole_words, *patterns)]


# Highest rank first. The atomic groups keep the search of a long line linear.
_CUES = {
    "order": _cues(
        """place (an|the|this) order; purchase order; we('d| would) like to order; i('d| would) like to order;
        please (send|ship|deliver); order; buy; purchase; proforma; invoice me"""
    ),
    "negotiate": _cues(
        r"""discount; better price; lower; cheaper; best (price|offer|you can do); match; beat; negotiat\w*;
        too expensive; reduce; budget; come down; meet me; haggl\w*""",
        r"^(?>.*?\bper unit\b).*\?[^\W_]",
    ),
    "chase": _cues(
        r"""where is; not (yet )?arriv\w*; hasn't arriv\w*; has not arriv\w*; delay\w*; status of; still waiting;
        tracking; chase|chasing; follow(ing)? up; never (arrived|received)"""
    ),
    "inquiry": _cues(
        r"""what do you; catalog\w*; price list; pricelist; assortment; do you (have|carry|stock|sell|offer); quote;
        quotation; interested in; could you send; range; minimum order""",
        r"^(?>.*?\bwhat).*\b(products|prices|available)\b",
    ),
}
_LINE_CUTS = re.compile(r"[\r\n;,]|(?<!\S)&(?!\S)|\b(?:and|plus|also)\b")
_NAME_CUTS = re.compile(r"[\r\n;,.?!]|\b(?:and|plus)\b")
_BULLET = re.compile(r"^\s*(?:[-*•–]|\d+[.)])\s")
_PRICE = re.compile(r"(?:@|\b(?:at|for|priced))\s*(?:(?:€|\$|eur)\s*\d|\d+\.\d).*")
_UNITS = r"(?P<units>\d{1,5})"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_UNITS}\s*[x*×]\s*(?P<name>.+)",
        rf"{_UNITS}\s*(?:unit|pc|piece|bag|can|bar|pack|boxe|case|tin)s?\s*(?:of\s*)?(?P<name>.+)",
        rf"^(?P<name>.+?)[:–-]\s*{_UNITS}$",
        rf"^(?P<name>.+?)[x*×]\s*{_UNITS}$",
        rf"{_UNITS}\s+(?P<name>[a-z].*)",
    )
]
_FILLER = re.compile(
    r"of|the|an?|and|please|y?our|some|more|units?|pcs|pieces|bags|cans|bars|packs|boxes|cases|tins|x|each|per|at|for"
    r"|eur|euros?"
)


def intent_of(subject: str, body: str) -> str:
    text = f"{subject}\n{body}".lower()
    scores = {intent: sum(bool(cue.search(text)) for cue in cues) for intent, cues in _CUES.items()}
    ordering, has_line = scores.pop("order"), any(quantity_lines(text))
    if ordering and has_line:
        return "order"
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return "order" if ordering or has_line else "other"


def quantity_lines(text: str) -> Iterator[tuple[str, int]]:
    for raw in _LINE_CUTS.split(text.lower()):
        piece = _PRICE.sub("", _BULLET.sub("", raw)).strip().strip(" .")
        for form in _FORMS:
            if fit := form.search(piece):
                name, units = fit["name"].strip(), int(fit["units"])
                if 1 <= units <= MAX_ORDER_UNITS and len(name) >= SHORTEST_NAME:
                    yield name, units
                    break


def basket_in(body: str, products: Range) -> dict[str, int]:
    terms, basket = _terms_of(products), Counter[str]()
    for (name, units), times in Counter(quantity_lines(body)).items():
        if product := _best_match(tokens(name), terms):
            basket[product] += units * times
    return basket


def products_named(body: str, products: Range) -> list[str]:
    terms = _terms_of(products)
    named = {_best_match(words, terms) for words in set(map(tokens, _NAME_CUTS.split(body.lower())))}
    return [product for product in products if product in named]


def tokens(text: str) -> frozenset[str]:
    return frozenset(word for word in re.findall(r"[a-z0-9]+", text.lower()) if not _FILLER.fullmatch(word))


def _terms_of(products: Range) -> list[_Term]:
    return [_term(id, term) for id, product in products.items() for term in (product.name, id, *product.aliases)]


@lru_cache(maxsize=4096)
def _term(product: str, text: str) -> _Term:
    joined = " ".join(sorted(words := tokens(text)))
    return _Term(product, words, joined, frozenset(joined))


def _best_match(words: frozenset[str], terms: list[_Term]) -> str | None:
    joined, best, best_score = " ".join(sorted(words)), None, 0.0
    letters = set(joined)
    for term in terms if words else ():
        score = SHARE_WEIGHT * (len(words & term.words) / max(1, len(term.words)))
        # A letter that the other side lacks cannot match. That bounds the likeness, and spares most slow comparisons.
        most = min(len(joined) - len(letters - term.letters), len(term.joined) - len(term.letters - letters))
        if score + LIKENESS_WEIGHT * (2 * most / (len(joined) + len(term.joined))) >= max(MIN_MATCH, best_score):
            score += LIKENESS_WEIGHT * SequenceMatcher(None, joined, term.joined).ratio()
            if score >= MIN_MATCH and score > best_score:
                best, best_score = term.product, score
    return best
