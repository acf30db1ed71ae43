"""What a letter asserts or promises that the books could bear out. Whether it is true is decided elsewhere."""

from .letter import statements_in
from .statement import PROMISES, Statement, StatementKind

__all__ = ["PROMISES", "Statement", "StatementKind", "statements_in"]
