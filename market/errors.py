"""The errors for a refused tool call and for bad input, with helpers for their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class Refusal(Exception):
    """A call that cannot be done. Raise it before changing anything, and say what to do instead.

    The sentence is for a model or a person, and `code` is for programs.
    """

    code = "not_allowed"

    def __init__(self, reason: str, data: dict[str, object] | None = None, missing: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.data = data
        self.missing = list(missing)
        """The products that the firm had too little of."""


class InvalidArguments(Refusal):
    code = "invalid_arguments"


class NotFound(Refusal):
    code = "not_found"


class Unavailable(Refusal):
    code = "unavailable"


class NotEnoughCash(Refusal):
    code = "not_enough_cash"


class NotEnoughStock(Refusal):
    code = "not_enough_stock"


class LimitReached(Refusal):
    code = "limit_reached"


class OutOfTime(Refusal):
    code = "out_of_time"


class InputError(ValueError):
    """Bad input from the user. The message names the file, the key and the cause."""


@contextmanager
def errors_from(source: str) -> Iterator[None]:
    """Put the name of a file, key or option in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def short_repr(value: object, limit: int = 60) -> str:
    """A value as it is quoted in a message: escaped, and cut if it is long."""
    text = repr(value[: limit + 1] if isinstance(value, str) else value)
    return text if len(text) <= limit else text[:limit] + "..."


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {option.casefold(): option for option in known}
    close = get_close_matches(name[:100].casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The sentence for a name that does not exist, with the nearest one that does, or else a few choices."""
    options = list(known)
    if close := nearest(name, options):
        return f"There is no {what} {short_repr(name)}. Did you mean {close!r}?"
    choices = ", ".join(options[:30]) + (", ..." if len(options) > 30 else "")
    return f"There is no {what} {short_repr(name)}." + (f" Choose from: {choices}." if options else "")
