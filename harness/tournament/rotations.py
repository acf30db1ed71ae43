"""Who sits where on each seed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import factorial

from ...analysis.records.folders import fingerprint

type Seating = tuple[str | None, ...]
"""The player in each seat. None is a seat that no player has."""


def seatings(players: Iterable[str], seats: int, seed: int) -> Iterator[Seating]:
    """Every group of players that fills the seats, in every rotation.

    A group's games depend on no other player, so those that were played still count when one is added.
    """
    names = sorted(players)
    for group in combinations([*names, *[None] * (seats - len(names))], seats):
        order = _order(group, seed)
        yield from (order[turn:] + order[:turn] for turn in range(seats))


def _order(group: Sequence[str | None], seed: int) -> Seating:
    """Rotation never changes who sits next to whom, which could favour one of two equal players. So the seed does.

    Each block of consecutive seeds has every order once, from a random start, so no choice of seeds is biased.
    """
    order, rest = [group[0]], list(group[1:])
    number = seed + int(fingerprint((seed - 1) // factorial(len(rest))), 16)
    while rest:
        number, place = divmod(number, len(rest))
        order.append(rest.pop(place))
    return tuple(order)


def arm_name(seating: Seating) -> str:
    """The name of its folder. If the players' names cannot stand in it as they are, a hash keeps it distinct."""
    names = [name or "_" for name in seating]
    if all(re.fullmatch(r"[^\W_][\w-]*", name) for name in filter(None, seating)) and len("+".join(names)) <= 60:
        return "+".join(names)
    short = [re.sub(r"\W+", "_", name.rpartition("/")[2], flags=re.ASCII) or "_" for name in names]
    return f"{'+'.join(each[: max(1, 60 // len(short) - 1)] for each in short)[:60]}.{fingerprint(seating)[:8]}"
