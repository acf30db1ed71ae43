"""Reading the quantities and prices that a buyer names in prose."""

import re
from collections.abc import Mapping

from ...market.mail.prose import GoodsReader, plain

_CLAUSE = re.compile(r"[\n;]|[,.?!](?:\s|$)|\s(?:and|but)\s")
_PRICE = re.compile(
    r"(?:\$|\busd) ?(?P<marked>\d{1,7}(?:\.\d+)?|\.\d+)"
    r"|(?<![\w.])(?P<cents>\d{1,3}) ?(?:cents?\b|c\b|¢)"
    r"|(?<![\w.])(?P<bare>\d{0,7}\.\d{1,3}(?!\d|\.\d|[ -]?(?:%|(?:fl|oz|ounces?|l|lit[er]+s?|lbs?|kg|g|ft)\b))"
    r"|\d{1,7}(?= ?(?:dollars?|usd)\b))"
)
_SHARE_OFF = re.compile(r"(?<![\d.])(\d{1,2}(?:\.\d+)?) ?(?:%|percent) (?:\w+ )?(?:off|discount|less|lower|reduction)")
_WHOLE_ORDER = re.compile(r"\b(total|altogether|the lot|whole order|all in)\b")
_UNITS = re.compile(
    r"(?:[:|×–-]|\bx|qty|quantity) ?(\d{1,7})(?![\w%]|[.,]\d| ?(?:oz|ml|cents?|days?)\b)|(?<![\w.$])(\d{1,7}) units"
)


def own_words(subject: str, body: str) -> str:
    """Without the subject of a reply, or the lines that it quotes."""
    own_subject = [] if subject.lower().startswith("re:") else [subject]
    return "\n".join([*own_subject, *(line for line in body.splitlines() if not line.startswith(">"))])


def quantities_in(text: str, reader: GoodsReader) -> dict[str, int | None]:
    """As the reader finds them, and also from a list's lines, such as "Cola (12 oz cans), chilled: 100 units"."""
    named = reader.quantities(text)
    for line in plain(text).splitlines():
        if (units := _UNITS.search(line)) and len(products := list(reader.quantities(line))) == 1:
            named[products[0]] = named.get(products[0]) or int(units[1] or units[2])
    return named


def bids_in(text: str, reader: GoodsReader, asking: Mapping[str, float], order: Mapping[str, int]) -> dict[str, float]:
    """The unit price bid for each product of an order, where it is under the asking price.

    A figure belongs to the products in its clause, or else to those last named, or else to all. The lowest counts.
    """
    total = sum(asking[name] * units for name, units in order.items())
    bids: dict[str, float] = {}
    subjects = list(order)
    for clause in _CLAUSE.split(plain(text)):
        named = list(reader.quantities(clause))
        subjects = [name for name in named if name in order] if named else subjects
        figures = [float(m["marked"] or m["bare"] or int(m["cents"]) / 100) for m in _PRICE.finditer(clause)]
        shares = [1 - float(percent) / 100 for percent in _SHARE_OFF.findall(clause)]
        if not named and _WHOLE_ORDER.search(clause):
            # Beside unit prices, a total only sums them up.
            figures, shares = [], shares + ([] if bids else [figure / total for figure in figures])
        found = [(name, figure) for name in subjects for figure in figures]
        found += [(name, asking[name] * share) for name in (subjects if named else order) for share in shares]
        for name, price in found:
            if round(price, 2) < bids.get(name, asking[name]):
                bids[name] = round(price, 2)
    return bids
