"""Reads run folders as pandas frames. It never needs a provider or the code of a policy."""

from .frames import Frames, load

__all__ = ["Frames", "load"]
