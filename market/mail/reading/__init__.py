"""The one reader of prose. A classifier labels each sentence and number, and rules tie the numbers to goods."""

from .amounts import Context
from .reader import Reader

__all__ = ["Context", "Reader"]
