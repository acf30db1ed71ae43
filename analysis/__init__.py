"""Reads run folders as pandas frames. It never needs a provider or the code of a policy."""

from .comparison import compare
from .diagnosis import diagnose
from .frames import Frames, load
from .frames.export import export

__all__ = ["Frames", "compare", "diagnose", "export", "load"]
