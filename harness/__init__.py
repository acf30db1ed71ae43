"""Makes runs happen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..market.errors import InputError as InputError
    from .api.chat_export import export_chat as export_chat
    from .api.forks import fork as fork
    from .api.market_model import MarketModel as MarketModel
    from .api.runs import resume as resume
    from .api.runs import run as run
    from .api.verification import verify as verify
    from .outside.env import Environment as Environment
    from .record.result import RunResult as RunResult
    from .sweeps.runner import sweep as sweep

_HOMES = {
    "InputError": "..market.errors",
    "Environment": ".outside.env",
    "MarketModel": ".api.market_model",
    "RunResult": ".record.result",
    "run": ".api.runs",
    "resume": ".api.runs",
    "fork": ".api.forks",
    "sweep": ".sweeps.runner",
    "export_chat": ".api.chat_export",
    "verify": ".api.verification",
}
__all__ = sorted(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    """Names load on first use, so that the command line starts without Mesa."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
