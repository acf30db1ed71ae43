"""Argument types that many tools share, and the look-ups that turn a typed name into the thing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..config.schema import MAX_UNITS, Numeric
from ..errors import NotFound, Refusal, short_repr, unknown
from ..goods.outlets import Outlet

if TYPE_CHECKING:
    from ..agents import Firm, Party
    from ..model import Market

MAX_TEXT = 8_000
MAX_LINES = 40
MAX_PRICE = 100_000

Id = Annotated[str, Field(max_length=200)]
Subject = Annotated[str, Field(max_length=200)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Quantity = Annotated[int, Field(ge=1, le=MAX_UNITS), Numeric]
UnitPrice = Annotated[float, Field(ge=0.01, le=MAX_PRICE), Numeric]
Page = Annotated[int, Field(ge=1, le=1_000_000), Numeric]


def find_product(market: Market, name: str) -> str:
    if product := market.product_ids.get(name.strip().casefold()):
        return product
    raise NotFound(unknown("product", name, market.rules.products))


def find_party(market: Market, caller: Party, handle: str) -> Party:
    party = market.directory.find(handle)
    if party is caller:
        raise Refusal("That is your own firm. Name another.")
    if party is None:
        raise NotFound(
            f"Nobody is known as {short_repr(handle)}. Use a firm id or address from the directory, or from mail."
        )
    return party


def find_firm(market: Market, caller: Party, handle: str) -> Firm:
    """The refusal is the same for an outsider as for nobody, so it gives nothing away."""
    party = market.directory.find(handle)
    if party is None or party.id not in market.firms:
        raise NotFound(f"{short_repr(handle)} is not a firm in the directory. Look up its id there.")
    return market.firms[find_party(market, caller, handle).id]


def find_outlet(firm: Firm, name: str) -> Outlet:
    """By its id, or by its site if the firm has only one outlet there."""
    if name in firm.outlets:
        return firm.outlets[name]
    folded = name.strip().casefold()
    found = [outlet for outlet in firm.outlets.values() if folded in (outlet.id.casefold(), outlet.site.casefold())]
    if len(found) != 1:
        at_site = [outlet.id for outlet in firm.outlets.values() if folded.startswith(outlet.site.casefold())]
        raise NotFound(unknown("outlet of yours called", name, at_site or firm.outlets))
    return found[0]


def paged[T](
    market: Market, items: Sequence[T], page: int, newest_first: bool = False
) -> tuple[Sequence[T], int | None]:
    """One page of a list, and the number of the next page if there is one."""
    size = market.rules.tools.page_size
    start, end = (page - 1) * size, page * size
    shown = items[-start - 1 : -end - 1 : -1] if newest_first else items[start:end]
    return shown, page + 1 if end < len(items) else None
