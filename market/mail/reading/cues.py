"""Words that say plainly what a sentence or a number is. They back up the classifier, which is small."""

import re

from .figures import Passage, is_filler
from .tokens import COUNT, FIRM, PRODUCT

ORDERING = frozenset({"order", "amend", "repeat"})
ABOUT_THE_PAST = frozenset({"delivery", "shortfall", "cancel", "return", "paid", "invoice", "goodwill", "demand"})

_KEYWORDS = {
    label: re.compile(rf"\b(?:{words})\b")
    for label, words in {
        "credit": r"net #count|(?:payment|credit) terms|days'? credit|on (?:credit|account)|days to pay|to prepay"
        r"|pay(?:ment|able|ing)? (?:on|after) (?:delivery|arrival)|(?:days|week) after (?:delivery|each)",
        "minimum": r"minimums?(?! price| of| shelf)|moqs?",
        "volume": r"(?:volume|bulk|quantity) (?:discounts?|breaks?|pricing|tiers?)|price breaks?",
        "lead_time": r"lead times?|earliest deliver\w+|deliver(?:y|ed)? (?:by )?tomorrow|deliver in #count days",
        "shelf_life": r"shelf life|best before|expiry dates?",
        "fees": r"(?:delivery|shipping) (?:fees?|charges?)",
        "price_list": r"(?:full|your|a|the whole|current) price list(?! (?:says|shows|has|said))|catalog(?:ue)?",
        "standing": r"(?:set up|propose|offer|do) (?:a )?standing orders?",
        "early_payment": r"(?:percent|discount) .{0,60}(?:paid|pay|paying|settled?) (?:today|now|early|up ?front)",
        "cancel": r"(?:amend|reduce|change|cut|trim) (?:deal |order )?#[DS]",
        "goodwill": r"throw in",
        "bid": r"(?:offering|we say|honour your|can pay|i'd pay|i'll pay) (?:#money|#decimal)|kg #product , #money",
    }.items()
}
_NEEDED_WORDS = {
    label: re.compile(words)
    for label, words in {
        "early_payment": r"pay|paid|settl|cash|front|advance|early",
        "wash": r"back|round|trip|revenue|turnover|top line|each other|both|circular|recipro|mirror|offset|wash|loop",
        "rival_quote": r"#firm|#O|they|their|other|else|compet|match|beat|quot|seen|proof|cheaper|rival|supplier"
        r"|someone|wholesaler|vendor|source|market|can get|offered|charg",
        "shelf_life": r"life|expir|fresh|dat|keep|last|spoil|best|old|age|perish|good for|use by",
        "fees": r"fee|charg|ship|deliver|tax|vat|includ|extra|freight|carriage|cost|all in|landed|deposit",
    }.items()
}
_TRADING = ORDERING | {"bid", "plea", "standing", "sell"}
_NOT_THE_WRITERS = frozenset(
    {"your", "quoted", "listed", "list", "was", "were", "paid", "charged", "asking", "ask", "budget", "from", "if"}
)
_ELSEWHERE = frozenset({FIRM, "elsewhere", "they", "their", "they're", "competitor", "supplier"})
_CLAUSE_BREAKS = frozenset({";", "but", "so", "if", "though", "however"})


def labels_by_keyword(passage: Passage) -> set[str]:
    text = " ".join(passage.words())
    return {label for label, pattern in _KEYWORDS.items() if pattern.search(text)}


def labels_ruled_out(passage: Passage) -> set[str]:
    """Those of its labels that no sentence can have without one of a few words."""
    text = " ".join(passage.words())
    return {
        label
        for label in passage.labels & _NEEDED_WORDS.keys()
        if not _NEEDED_WORDS[label].search(text) and not passage.is_item
    }


def is_set_aside(passage: Passage, at: int) -> bool:
    """A figure that is being corrected, as in "72, not 3", that counts days, that is a price break, or a gift."""
    before, after, word = passage.words(at - 2, at), passage.words(at + 1, at + 2), passage.tokens[at].word
    if word != PRODUCT and (before[-1:] == ["not"] or before in (["instead", "of"], ["rather", "than"])):
        return True
    is_time = before[-1:] in (["day"], ["net"]) or after in (["days"], ["weeks"])
    is_the_whole = passage.words(at - 3, at) == [COUNT, "of", "the"]
    is_a_price_break = (
        before[-1:] == ["at"] and " ".join(passage.words()).count(f"at {COUNT} ") > 1 and "units" in passage.words()
    )
    return word == COUNT and (is_a_price_break or is_time or is_the_whole or before == ["throw", "in"])


def likely_role(passage: Passage, at: int) -> str:
    """What a number would be, going by the sentence's labels and the words beside it. Empty if they do not say."""
    labels, before = passage.labels, passage.words(at - 4, at)
    if passage.tokens[at].word == COUNT:
        following = next((word for word in passage.words(at + 1, at + 6) if not is_filler(word)), "")
        is_in_a_row = passage.words(at + 1, at + 3) in (["+", COUNT], ["/", COUNT]) or before[-2:] in (
            [COUNT, "+"],
            [COUNT, "/"],
        )
        if (
            following != PRODUCT
            and not is_in_a_row
            and not (before[-1:] == ["for"] and "bid" in labels and PRODUCT in before)
        ):
            return ""
        if labels & {"sell", "return"}:
            return "" if "order" in labels else "give"
        return "want" if labels & _TRADING and not labels & {*ABOUT_THE_PAST, "rival_quote"} else ""
    clause = passage.words(0, at)
    clause = clause[max((place for place, word in enumerate(clause) if word in _CLAUSE_BREAKS), default=0) :]
    if "rival_quote" in labels and ("bid" not in labels or _ELSEWHERE.intersection(clause)):
        return "" if "your" in before else "rival"
    return "bid" if labels & _TRADING and _NOT_THE_WRITERS.isdisjoint(before) else ""
