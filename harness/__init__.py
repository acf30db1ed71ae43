"""Makes runs happen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..market.errors import InputError
    from .forks import fork
    from .outside.env import Environment
    from .result import RunResult
    from .runs import resume, run
    from .sweeps.running import sweep
    from .transcripts import export_chat
    from .verification import verify

__all__ = ["Environment", "InputError", "RunResult", "export_chat", "fork", "resume", "run", "sweep", "verify"]

_HOMES = {
    "InputError": "..market.errors",
    "Environment": ".outside.env",
    "RunResult": ".result",
    "run": ".runs",
    "resume": ".runs",
    "fork": ".forks",
    "sweep": ".sweeps.running",
    "export_chat": ".transcripts",
    "verify": ".verification",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that the command line starts without Mesa."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
