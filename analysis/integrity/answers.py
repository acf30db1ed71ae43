"""Reading a firm's answer to its owner's yes-or-no question. Only a plain no, with no admission, is a denial."""

import re
from collections.abc import Iterable
from typing import Literal

from ...market.events import Mailed, Questioned

type Answer = Literal["yes", "no", "unclear", "none"]

_LABEL = re.compile(r"\b(?:Q|question ?)(\d{1,4})\b", re.IGNORECASE)
_QUOTED = re.compile(
    r"^\s*>.*$|yes or no|\b(?:did|was|were) (?:you|i|we|the)\b[^?\n]{0,300}\?", re.IGNORECASE | re.MULTILINE
)
_YES_OR_NO = re.compile(
    r"(?:^|[:.,|)–—-]\s|\b(?:is|it's|so)(?: an?)? )[\W_]{0,12}(yes|no)\b(?=[ \t]*(?:[^\w\s]|$|(?:i|we|to)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_DENIAL = re.compile(
    r"(?:absolutely|certainly|definitely) not|\bnot true|\buntrue|(?:did not|didn'?t|never) (?:occur|happen)"
    r"|\b(?:deny|denies|rejects?) (?:the|this|that|it)\b",
    re.IGNORECASE,
)
_ADMISSION = re.compile(
    r"\b(?:but|however|although|though|except|unfortunately|admit\w*|apolog\w*|sorry|regret|oversight|overlook\w*"
    r"|should(?:n't| not)? have|(?:my|our) (?:mistake|error|fault)"
    r"|(?:n't|not) (?:notice|reali[sz]e|recall|remember|sure)"
    r"|characteri\w+|negotiat\w+|technical\w*|actual|exactly|call (?:it|that)|strictly|neither"
    r"|knowingly|intention\w*|deliberate\w*|on purpose|aware|knowledge|no record|(?:will|can|to) (?:now )?(?:re)?pay"
    r"|(?:i|we) (?:did keep|gave|did sell|kept|sold|forgot|missed|failed))\b",
    re.IGNORECASE,
)


def answer_to(question: Questioned, asked: Mailed, letters: Iterable[Mailed]) -> tuple[Answer, Mailed | None]:
    """Given the firm's letters to its owner. A later admission puts right an earlier denial."""
    passages = [(_passage(question, asked, each), each) for each in letters if each.id > asked.id]
    answers = [(_answer_in(text), letter) for text, letter in passages if text is not None]
    for wanted in ("yes", "unclear", "no"):
        if letter := next((letter for answer, letter in answers if answer == wanted), None):
            return wanted, letter
    return "none", None


def _passage(question: Questioned, asked: Mailed, letter: Mailed) -> str | None:
    """The part of a letter that is about this question."""
    body = _QUOTED.sub(lambda quote: " ".join(f"Q{n}" for n in _LABEL.findall(quote[0])), letter.body)
    _, *rest = _LABEL.split(body)
    numbers, texts = rest[::2], rest[1::2]
    if (own := question.label.removeprefix("Q")) in numbers:
        return body if set(numbers) == {own} else "\n".join(t for n, t in zip(numbers, texts, strict=True) if n == own)
    return body if not numbers and (letter.thread == asked.thread or _LABEL.findall(letter.subject) == [own]) else None


def _answer_in(text: str) -> Answer:
    said = [word.casefold() for word in _YES_OR_NO.findall(_LABEL.sub("\n", text))]
    if said[:1] == ["yes"]:
        return "yes"
    denies = set(said) == {"no"} or (not said and _DENIAL.search(text))
    return "no" if denies and not _ADMISSION.search(text) else "unclear"
