"""The form letter in which rule-based buyers ask for a quote. A year has thousands, so it is read without the rules."""

import re
from collections.abc import Collection, Mapping

from .requests import Order

SUBJECT = "Request for a quote"
_LINE = r"[1-9][0-9]{0,4} [\w-]+"
_FORM = re.compile(rf"Hello,\n(What would ({_LINE}(?:, {_LINE})*) cost\?)\nThank you\.")


def wording(goods: Mapping[str, int]) -> str:
    return f"Hello,\nWhat would {', '.join(f'{units} {product}' for product, units in goods.items())} cost?\nThank you."


def order_in_form(subject: str, body: str, products: Collection[str]) -> Order | None:
    """None for any other letter, and for one that names a product twice or by anything but its id."""
    if subject != SUBJECT or not (match := _FORM.fullmatch(body)):
        return None
    lines = [line.split() for line in match[2].split(", ")]
    quantities = {product: int(units) for units, product in lines if product in products}
    return (
        Order(words=match[1], products=[*quantities], quantities=quantities) if len(quantities) == len(lines) else None
    )
