"""Optional dependencies."""

from importlib import import_module
from typing import Any

from ..market.errors import InputError


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"This needs the {extra} extra. In the vendmarket checkout, run: pip install -e '.[{extra}]'"
        ) from None
