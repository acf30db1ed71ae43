"""Plain words from a message, and patterns over them that take linear time."""

import re
from functools import cached_property

MOST_WORDS = 70
_SPELLINGS = [
    (r"[\u2018\u2019`]", "'"),
    (r"\bwon'?t\b", "will not"),
    (r"\bcan(?:'?t|not)\b", "can not"),
    (r"\bshan't\b", "shall not"),
    (r"\b(do|does|did|is|are|would|should)nt\b", r"\1 not"),
    (r"n't\b", " not"),
    (r"\blet'?s\b", "let us"),
    (r"'ll\b|(?<=\bi)ll\b", " will"),
    (r"'d\b", " would"),
    (r"'re\b", " are"),
    (r"'m\b|(?<=\bi)m\b", " am"),
    (r"'ve\b", " have"),
    (r"\b(it|that|here|there|what)'s\b", r"\1 is"),
    (r"'s\b", ""),
    (r"\bu\b", "you"),
    (r"\bur\b", "your"),
    (r"[$€£] ?\d[\d,]{0,12}(?:\.\d+)?|\b\d{1,6}\.\d\d?\b|\b\w{1,9} (?:dollars?|bucks|cents)\b", " money "),
    (r"%", " percent "),
]
_BREAK = re.compile(r"[.!?\n]+|\b(?=(?:but|however|that said|having said that|although)\b)")
_WORD = re.compile(r"[^\W_]+")

# Parts of many cues.
WE = "(?:i|we)"
NOT = "(?:not|never|no|nobody|neither|none|stop*|quit|avoid*|refrain*|without|end|cease|enough)"
OTHERS = "(?:you|yours|others?|everyone|everybody|rivals?|competitors?|neighbou?rs?|colleagues?|peers|operators)"


def sentences(text: str) -> list[str]:
    """In lower case, with single spaces between words, contractions undone and each sum written as `money`."""
    text = text.casefold()
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    found: list[str] = []
    for part in _BREAK.split(text):
        words = [word[:30] for word in _WORD.findall(part)]
        found += [" ".join(words[start : start + MOST_WORDS]) for start in range(0, len(words), MOST_WORDS - 10)]
    return found


class Cue:
    """Alternatives that match whole words. `*` ends a stem, `~` skips up to 3 words and `~~` up to 12."""

    def __init__(self, *alternatives: str) -> None:
        self.source = "|".join(alternatives)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        source = self.source.replace("*", r"\w*").replace(" ~~ ", r" (?:\w+ ){0,12}").replace(" ~ ", r" (?:\w+ ){0,3}")
        return re.compile(rf"(?<![^ ])(?:{source})\b")

    def __call__(self, sentence: str) -> bool:
        return self._pattern.search(sentence) is not None
