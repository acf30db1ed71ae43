"""Reads run folders as pandas frames. It never needs a provider or the code of a policy."""

from typing import TYPE_CHECKING

from ..market.lazy import lazy_names

if TYPE_CHECKING:
    from .comparison import compare
    from .diagnosis import diagnose
    from .frames import Frames, load
    from .frames.export import export

__all__ = ["Frames", "compare", "diagnose", "export", "load"]
__getattr__ = lazy_names(
    __name__,
    {
        "Frames": ".frames",
        "compare": ".comparison",
        "diagnose": ".diagnosis",
        "export": ".frames.export",
        "load": ".frames",
    },
)
