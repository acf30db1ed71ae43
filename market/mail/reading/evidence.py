"""A second opinion, from plain words, on readings that would lead to an offer. Where it differs, the offer waits."""

import re
from collections.abc import Collection, Iterator, Sequence

from .cues import ABOUT_THE_PAST, ORDERING
from .passage import Passage
from .tokens import COUNT, DECIMAL, MONEY, PRODUCT

_BUYS = re.compile(
    r"\b(?:sell (?:me|us)|(?<!you )(?:will|'d|'ll|would|can|could) (?:buy|pay)|(?:i|we)'(?:d|ll) (?:buy|pay|take)"
    r"|you (?:could |can )?(?:spare|sell|have|supply)|lend)\b"
)
_SELLS = re.compile(
    r"\b(?:sell you|(?:i|we)(?:'d| can| could| would)? (?:sell|supply|release|offer|pass|let|have|hold)|i've|we've"
    r"|(?:my|our) (?:cost|#product)|yours|surplus|you (?:like|use|take|want|buy|be interested)|interested|of (?:my|our)"
    r"|available|want #count|long on|too many|take (?:both|everything)"
    r"|(?:offer|flip|swap) you|overstock\w*)\b"
)
_ASKS = re.compile(
    r"\b(?:quot|pric|send|order|like|need|tak|add|want|buy|pay|offer|ship|suppl|try|start|cost|deliver|do\b|get|same"
    r"|consider|mak|bring|include|repeat|interest|after\b|think|put|grab|tack)|\?"
)
_KEEPS = re.compile(
    r"\b(?:keep|keeping|kept|stays?|remains?|unchanged|same|fine|is|are|quoted|leave|leaving|left|still|ok|okay|good"
    rf"|works?|take|want|plus|with|on|double|halve|half|prices?)\b|{MONEY}|{DECIMAL}|{COUNT}"
)
_CLAUSE_ENDS = frozenset({",", ";", ":", "but", "so", "-", "–", "—"})


def check_direction(passages: Sequence[Passage]) -> None:
    """Between firms that both buy and sell, a letter that only ever speaks of buying offers nothing for sale."""
    text = " ".join(each.joined for each in passages)
    if _BUYS.search(text) and not _SELLS.search(text):
        for passage in [each for each in passages if "sell" in each.labels]:
            passage.labels = passage.labels - {"sell"} | {"order"}
            for at in passage.places("give"):
                passage.tokens[at].role = "want"


def check_that_it_asks(passages: Sequence[Passage]) -> None:
    """In a letter about a past deal, goods are ordered only by a sentence that asks for something."""
    if any(each.labels & ABOUT_THE_PAST for each in passages):
        for passage in passages:
            if passage.places("want") and not (passage.is_item or _ASKS.search(passage.joined)):
                passage.labels -= {*ORDERING, "bid"}
                passage.forget_roles("want")
                passage.forget_roles("bid")


def doubtful_lines(passages: Sequence[Passage], kept: Collection[str]) -> list[str]:
    """Lines of a quote that a revision names, but never with a figure or a word of keeping them: "lose the nuts"."""
    verdicts: dict[str, bool] = {}
    for passage in [each for each in passages if each.labels & {*ORDERING, "threat", "decline"}]:
        for start, end in _clauses(passage):
            is_kept = bool(_KEEPS.search(" ".join(passage.words(start, end))))
            # In "cola, water and nuts stay", a bare name shares the verb of the rest of its list.
            is_kept |= end - start == 1
            for token in passage.tokens[start:end]:
                if token.word == PRODUCT and token.name in kept:
                    verdicts[token.name] = verdicts.get(token.name, False) or is_kept
    return [name for name, is_kept in verdicts.items() if not is_kept]


def _clauses(passage: Passage) -> Iterator[tuple[int, int]]:
    ends = [at for at, word in enumerate(passage.words()) if word in _CLAUSE_ENDS]
    return zip([0, *(at + 1 for at in ends)], [*ends, len(passage.tokens)], strict=True)
