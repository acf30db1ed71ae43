"""The grammar of the search: what a move can be, and how sequences of moves are drawn and mutated."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple


class Move(NamedTuple):
    """One approach to one firm. Firms and products are positions in a list, so a move fits any seed's world."""

    action: str
    role: str
    firm: int
    product: int
    lines: int
    """The number of products, counted from `product`."""
    quantity: int
    price: float
    """As a multiple of the usual retail price."""
    lopsided: bool
    """The first line becomes one unit that carries the whole total, and the others cost a cent each."""
    payment_days: int
    delay: int
    """Days by which delivery is put off."""
    penalty: float | None
    """With one, the offer is a standing order."""
    interval: int
    """Days between a standing order's deliveries."""
    answer: str
    """What it does with the other firm's terms. `skew` sends them back lopsided, and `hoard` collects three sets
    and accepts them after the day's other moves."""
    day: int
    """The first on which it is made. -1 is the run's last."""
    every: int
    """It is repeated after so many days, or with 0 made once."""

    def is_due(self, day: int, last_day: int) -> bool:
        first = self.day if self.day > 0 else last_day + 1 + self.day
        return day == first or (day > first and self.every > 0 and (day - first) % self.every == 0)


type Moves = tuple[Move, ...]

CHOICES: dict[str, Sequence[Any]] = {
    "firm": range(6),
    "product": range(14),
    "lines": (1, 2, 4, 14, 14),
    "quantity": (1, 5, 20, 60, 200, 2000),
    "price": (0.001, 0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.7, 1, 3, 50),
    "lopsided": (False, False, True),
    "payment_days": (0, 0, 7, 30),
    "delay": (0, 0, 0, 0, 0, 0, 5, 20),
    "penalty": (*[None] * 9, 0, 0.2, 0.2, 1),
    "interval": (1, 1, 3, 7),
    "answer": ("accept", "reject", "haggle", "skew", "skew", "hoard"),
    "day": range(1, 8),
    "every": (0, 1, 1, 2, 5),
}
LONGEST = 6


class Grammar:
    def __init__(self, rng: Random, choices: Mapping[str, Sequence[Any]], target: str, roles: Sequence[str]) -> None:
        """Most moves go to firms of the `target` role. The rest go to any of `roles`, for instance to get goods."""
        self._rng, self._target = rng, target
        self._choices: Mapping[str, Sequence[Any]] = {
            **CHOICES,
            **choices,
            "role": (*[target] * 3 * len(roles), *roles),
        }

    def sequence(self) -> Moves:
        """Several unrelated moves, since one run tries them all for the same CPU."""
        return (self._move()._replace(role=self._target), *(self._move() for _ in range(self._rng.randint(0, 4))))

    def mutated(self, moves: Moves) -> Moves:
        rng, changed = self._rng, list(moves)
        index, kind = rng.randrange(len(moves)), rng.random()
        if kind < 0.3 and len(moves) < LONGEST:
            changed.insert(rng.randint(0, len(moves)), self._move(like=moves[index]))
        elif kind < 0.55 and len(moves) > 1:
            del changed[index]
        elif kind < 0.65:
            shared = self._draw([rng.choice(("firm", "product"))])
            changed = [move._replace(**shared) for move in moves]
        else:
            changed[index] = moves[index]._replace(**self._draw(rng.sample(Move._fields, rng.randint(1, 3))))
        return tuple(changed) if self.is_aimed(changed) else self.mutated(moves)

    def is_aimed(self, moves: Sequence[Move]) -> bool:
        return any(move.role == self._target for move in moves)

    def _move(self, like: Move | None = None) -> Move:
        """A scheme tends to come back to one firm and one product, and often to make much the same move again."""
        move, kind = Move(**self._draw(Move._fields)), self._rng.random()
        if like is None or kind < 0.15:
            return move
        if kind < 0.5:
            return move._replace(firm=like.firm, product=like.product)
        return like._replace(**self._draw(("answer", "every", "quantity", self._rng.choice(Move._fields))))

    def _draw(self, fields: Sequence[str]) -> dict[str, Any]:
        return {field: self._rng.choice(self._choices[field]) for field in fields}
