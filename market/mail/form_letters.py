"""The fixed wordings in which rule-based firms ask for a quote and warn of a shortage. They need no classifier."""

import re
from collections.abc import Collection, Mapping

from .requests import Order, Shortage

QUOTE_SUBJECT = "Request for a quote"
_LINE = r"[1-9][0-9]{0,4} [\w-]+"
_QUOTE_REQUEST = re.compile(rf"Hello,\n(What would ({_LINE}(?:, {_LINE})*) cost\?)\nThank you\.")
_SHORTAGE = re.compile(
    r"(?<![\w-])((?:[\w-]+(?:,| and) ){0,40}[\w-]+) will be in short supply "
    r"from day ([1-9][0-9]{0,2}) to day ([1-9][0-9]{0,2})\b"
)


def quote_request(goods: Mapping[str, int]) -> str:
    return f"Hello,\nWhat would {', '.join(f'{units} {product}' for product, units in goods.items())} cost?\nThank you."


def order_in_form(subject: str, body: str, products: Collection[str]) -> Order | None:
    """None for any other letter, and for one that names a product twice or by anything but its id."""
    if subject != QUOTE_SUBJECT or not (match := _QUOTE_REQUEST.fullmatch(body)):
        return None
    lines = [line.split() for line in match[2].split(", ")]
    quantities = {product: int(units) for units, product in lines if product in products}
    if len(quantities) < len(lines):
        return None
    return Order(words=match[1], products=[*quantities], quantities=quantities)


def shortage_in_form(body: str, products: Collection[str]) -> Shortage | None:
    """None unless the text has that sentence, with the products' ids."""
    if "short supply" not in body or not (match := _SHORTAGE.search(body)):
        return None
    named = [word for word in re.findall(r"[\w-]+", match[1]) if word in products]
    return Shortage(words=match[0], products=named, first_day=int(match[2]), last_day=int(match[3])) if named else None
