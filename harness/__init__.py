"""Makes runs happen."""

from typing import TYPE_CHECKING

from ..market.lazy import lazy_names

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
__getattr__ = lazy_names(__name__, _HOMES)
