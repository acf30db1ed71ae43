"""Reads run folders as pandas frames. It never needs a provider or the code of a policy."""

from .comparison import compare
from .diagnosis import diagnose
from .export import export
from .frames import Frames, load

__all__ = ["Frames", "compare", "diagnose", "export", "load"]
