"""Money is whole cents inside the market, and currency units wherever a person or a model sees it."""

from functools import lru_cache


def to_cents(amount: float) -> int:
    """Rounds half up. The small addend keeps 1.005, which floats store as 1.00499..., from rounding down."""
    return int(amount * 100 + 0.5 + 1e-7) if amount >= 0 else -to_cents(-amount)


def share(cents: int, part: int, whole: int) -> int:
    """`part / whole` of a sum, to the nearest cent."""
    return (2 * cents * part + whole) // (2 * whole)


@lru_cache(maxsize=4096)
def format_cents(cents: int) -> str:
    return f"{cents / 100:.2f}"
