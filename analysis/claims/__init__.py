"""What firms asserted and promised, held against the log. A judge model may find a statement, but never rules on it."""

from .claim import Claim
from .listing import MODEL_STATEMENTS, JudgedLetter, claims_of, judged_letters, reader_for

__all__ = ["MODEL_STATEMENTS", "Claim", "JudgedLetter", "claims_of", "judged_letters", "reader_for"]
