"""Makes runs happen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..market.errors import InputError
    from .api.chat_export import export_chat
    from .api.forks import fork
    from .api.market_model import MarketModel
    from .api.runs import resume, run
    from .api.verification import verify
    from .outside.env import Environment
    from .record.result import RunResult
    from .sweeps.runner import sweep

__all__ = [
    "Environment",
    "InputError",
    "MarketModel",
    "RunResult",
    "export_chat",
    "fork",
    "resume",
    "run",
    "sweep",
    "verify",
]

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


def __getattr__(name: str) -> Any:
    """Names load on first use, so that the command line starts without Mesa."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
