"""A message as sentences of word stems, and the features of a sentence."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

type Word = tuple[str, str]
"""A stem, and its family in capitals or else an empty string."""
type Sentence = Sequence[Word]

MAX_WORDS = 80
"""Longer sentences are cut into pieces."""
_BREAK = re.compile(r"(?<=[.!?])(?:\s+|(?=[A-Z][a-z]))|\n")
_TOKEN = re.compile(r"[$€£¥]?\d+(?:[.,:]\d+)*[a-z%]*|[^\W\d_]+(?:'[a-z]+)?|\?")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s|ly)$")
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"^\D?\d.*%$|^percent$", "#percent"),
        (r"^[$€£¥].*|^\d+\.\d.*|^\d+[cp]$|^(?:dollars?|cents?|bucks?|euros?|pounds|pence|pesos|quid)$", "#money"),
        (r"^\d$|^\d.*[a-z:].*", "#count"),
        (r"^\d.*|^(?:four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six)ty)$", "0"),
        (r"^(?:seven|eigh|nine)ty$", "0"),
        (r"^won'?t$", "will not"),
        (r"^can(?:'?t|not)$", "can not"),
        (r"^shan't$", "shall not"),
        (r"n't$|(?<=^do)nt$", " not"),
        (r"^let'?s$", "let us"),
        (r"'ll$|(?<=^i)ll$", " will"),
        (r"'d$", " would"),
        (r"'re$", " are"),
        (r"'m$|(?<=^i)m$", " am"),
        (r"'ve$", " have"),
        (r"'s$", ""),
        (r"^u$", "you"),
        (r"^ur$", "your"),
    )
]


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    for part in _BREAK.split(text.replace("\u2019", "'")):
        words = [word for token in _TOKEN.findall(part.casefold()) for word in _words(token[:30])]
        found += [words[start : start + MAX_WORDS] for start in range(0, len(words), MAX_WORDS)]
    return found


def features(sentence: Sentence) -> list[str]:
    """Stems and families, alone and in order. The first letter says which kind of feature it is."""
    stems = ["^", *(stem for stem, _ in sentence)]
    mixed = ["^", *(family or stem for stem, family in sentence), "$"]
    families = [family for _, family in sentence if family]
    return [
        *[f"w{stem}" for stem in stems[1:]],
        *[f"b{one} {two}" for one, two in pairwise(stems)],
        *[f"f{family}" for family in families],
        *[f"m{one} {two}" for one, two in pairwise(mixed)],
        *[f"o{one} {two}" for gap in (1, 2, 3) for one, two in zip(families, families[gap:], strict=False)],
    ]


@lru_cache(maxsize=50_000)
def _words(token: str) -> tuple[Word, ...]:
    for pattern, plain in _SPELLINGS:
        token = pattern.sub(plain, token)
    return tuple((_ENDING.sub("", word)[:6], _family_of(word)) for word in token.split())


def _family_of(word: str) -> str:
    families, forms = _families(), (word, *(f"{word[:end]}*" for end in range(len(word), 2, -1)))
    return next((families[form] for form in forms if form in families), "")


@cache
def _families() -> dict[str, str]:
    listed = tomllib.loads(Path(__file__).with_name("word_families.toml").read_text(encoding="utf-8"))
    return {word: family.upper() for family, words in listed.items() for word in words.split()}
