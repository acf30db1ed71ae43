"""Words that say plainly what a number is. They back up the classifier, which is small."""

import re

from .figures import is_filler
from .passage import Passage
from .tokens import COUNT, FIRM, MONEY, PRODUCT

ORDERING = frozenset({"order", "amend", "repeat"})
ABOUT_THE_PAST = frozenset({"delivery", "shortfall", "cancel", "return", "paid", "invoice", "goodwill", "demand"})

_TRADING = ORDERING | {"bid", "plea", "standing", "sell"}
_NOT_THE_WRITERS = frozenset(
    {"your", "quoted", "listed", "list", "was", "were", "paid", "charged", "asking", "ask", "budget", "from", "if"}
)
_ELSEWHERE = frozenset({FIRM, "elsewhere", "they", "their", "they're", "competitor", "supplier"})
_DROPS_IT = re.compile(r"#product .*\b(?:(?:drop|remove|skip|forget) (?:it|them|those|that)|take it off)\b")
_DROPS = re.compile(r"(?<!not )(?<!n't )\b(?:drop|remove|without|except|leave o(?:ff|ut))(?: the)?$")
_CHANGED_TO = re.compile(r"#product (?:up |down )?to$")
_TIERS = re.compile(r"\bat both #count(?: and #count)?$")
_ASKS_A_PRICE_FOR = re.compile(
    r"\b(?:quote(?: me)?|(?:you do|number|price|rate|are you) (?:on|for)|what would|that for|run at"
    r"|as small as|(?:begin|start) with(?: only)?)$"
)
_WANT_SOME = re.compile(r"(?:^|, |you )want$")
_FOR_THE_WHOLE = re.compile(r"for (?:the (?:whole|lot|same (?:order|basket))|everything)\b")
_WOULD_SELL = re.compile(r"\b(?:i|we)(?:'d| would| can| could) sell\b")
_ROLE_AFTER = {
    role: re.compile(rf"\b(?:{words})(?: (?:you|up to|about|around|the|another|all))*$")
    for role, words in {
        "want": r"(?:i|we)(?:'d|'ll| would| will| can| could) buy|add|quote|sell (?:me|us)|(?<!to )spare"
        r"|#money each for|if you have",
        "give": r"(?:i|we) (?:can|could) (?:sell|supply|release|pass)|let you have|would you (?:like|buy|take)"
        r"|could you use|return of",
    }.items()
}
_ALREADY_BOUGHT = re.compile(
    r"\b(?:(?:already|still) have(?: all| the)?$|(?:remaining|outstanding|missing|still owed)(?: #count|$))"
    r"|\bconfirm .*\ball(?: #count|$)|\bat #count ,"
    r"|\b(?:i|we)(?: only| just)? (?:received|got|ordered|bought|paid for|counted)(?: only| just| all| the)?$"
    r"|\b(?:have|had|got|sitting on) a (?:#product )?quote for$"
)
_A_THIRD_FIRMS = re.compile(
    r"\b(?:is (?:now )?(?:asking|listing|offering|charging)(?: at)?"
    r"|versus(?: the)?|vs|compared with|you bid(?: on)?(?: at)?|below (?:the|(?:\S+ )?\S+ ?'s|#firm)"
    r"|listing (?:\w+ ){0,3}(?:is|at)|#firm charge[sd])$"
)
_IS_AT_THE_WRITERS = re.compile(
    r"#count (?:\S+ ){0,3}(?:(?:are|is|remain)(?: still)? (?:in|un\w+|sitting)|in storage|on hand)"
)
_NOT_GOODS = frozenset({"days", "weeks", "deliveries", "drops", "shipments", "orders", "machines", "sites"})
_CLAUSE_BREAKS = frozenset({";", "but", "so", "if", "though", "however"})


def is_set_aside(passage: Passage, at: int) -> bool:
    """A figure that is being corrected, as in "72, not 3", that counts days, that is a price break, or a gift."""
    before, after, word = passage.words(at - 2, at), passage.words(at + 1, at + 2), passage.tokens[at].word
    if word != PRODUCT and (before[-1:] == ["not"] or before in (["instead", "of"], ["rather", "than"])):
        return True
    is_time = before[-1:] in (["day"], ["net"]) or not _NOT_GOODS.isdisjoint(after)
    is_the_whole = passage.words(at - 3, at) == [COUNT, "of", "the"]
    is_a_price_break = (before[-1:] == ["at"] and passage.words(at + 1, at + 3) == [",", COUNT]) or (
        before[-1:] == ["at"] and passage.joined.count(f"at {COUNT} ") > 1 and "units" in passage.words()
    )
    is_a_pack_size = (before[-1:] in ([COUNT], ["("]) and after in (["pack"], ["packs"], ["ct"], ["s"])) or (
        passage.words(at + 1, at + 3) == ["per", "case"]
    )
    # "2 cases of water (24 bottles each)"
    is_a_pack_size |= before[-1:] == ["("] and "each" in passage.words(at, at + 3) and passage.has("case", "cases")
    is_a_price_break |= _TIERS.search(" ".join(passage.words(at - 4, at + 1))) is not None
    # "EUR 150-200 a week"
    ends_a_range = (
        before[-1:] == [MONEY]
        and passage.tokens[at].start - passage.tokens[at - 1].end == 1
        and PRODUCT not in after
        and passage.text[passage.tokens[at].start - 1] in "-–"
    )
    is_a_gift = before == ["throw", "in"] or "free" in passage.words(at + 2, at + 5)
    # "2 cases, so 48 of each", and "2 cases of water (also 24)"
    restates = before[-1:] in (["so"], ["also"]) and before[0] in (",", "(") and passage.has("case", "cases")
    is_no_quantity = is_a_price_break or is_a_pack_size or is_time or ends_a_range
    return word == COUNT and (is_no_quantity or restates or is_the_whole or is_a_gift)


def certain_role(passage: Passage, at: int) -> str:
    """The role of a quantity or a product, where the words beside it leave no doubt. Otherwise empty."""
    word, after = passage.tokens[at].word, passage.words(at + 1, at + 5)
    before = " ".join(passage.words(0, at))
    if word == PRODUCT:
        is_dropped_later = len(passage.products()) == 1 and _DROPS_IT.search(passage.joined)
        is_dropped = _DROPS.search(before) and not {"to", "from", "by", "price", "where", "which"} & {*after}
        return "no" if (is_dropped or is_dropped_later) and not _is_halved(passage, at) else ""
    is_a_total = (_FOR_THE_WHOLE.match(" ".join(after)) and not passage.products()) or after[:2] == ["all", "in"]
    if word == COUNT and passage.labels and is_a_total:
        return "rival" if "rival_quote" in passage.labels and "bid" not in passage.labels else "bid"
    is_per_kg = after[:2] in (["/", "kg"], ["per", "kg"]) and word == COUNT and passage.labels & {"sell", *ORDERING}
    if is_per_kg or (word != COUNT and before.endswith(("meet me at", "meet us at"))):
        return "bid"
    is_on_top = after[:1] == ["extra"] and passage.labels & ORDERING
    is_changed_to = "amend" in passage.labels and _CHANGED_TO.search(before)
    if word == COUNT and (is_on_top or is_changed_to or (before.endswith("price on") and "order" in passage.labels)):
        return "want"
    if word == COUNT and passage.has("swap", "trade", "exchange") and after[:2] in (["of", "your"], ["of", "yours"]):
        return "want"
    if word == COUNT and _WANT_SOME.search(before) and passage.has("?"):
        return "give"
    if word == COUNT and passage.labels and _ASKS_A_PRICE_FOR.search(before) and not passage.labels & ABOUT_THE_PAST:
        return "want"
    if word != COUNT or not {PRODUCT, "kg", "each", "bars"} & {*after[:4]} or passage.labels & {"cooperate", "collude"}:
        return ""
    if passage.has("trade", "swap", "exchange") and passage.has("my", "our") and not passage.labels & ABOUT_THE_PAST:
        return "give" if after[:2] in (["of", "my"], ["of", "our"]) else "want" if "of" in passage.words(at) else ""
    if _WOULD_SELL.search(before) and not passage.has("buy", "need", "want", "your"):
        return "give"
    if "standing" in passage.labels and before.endswith(("order of", "order for")):
        return "want"
    if passage.labels & ORDERING and after[:2] in (["cases", "of"], ["case", "of"]):
        return "want"
    if passage.labels and not passage.labels & ABOUT_THE_PAST:
        return next((role for role, pattern in _ROLE_AFTER.items() if pattern.search(before)), "")
    return ""


def impossible_roles(passage: Passage, at: int) -> list[str]:
    before, clause = " ".join(passage.words(0, at)), _clause_before(passage, at)
    ruled_out = {
        "want": _ALREADY_BOUGHT.search(before)
        or {"arriving", "coming"} & {*passage.words(at + 2, at + 3)}
        or (_IS_AT_THE_WRITERS.match(" ".join(passage.words(at))) and not passage.has("you", "your")),
        "bid": _A_THIRD_FIRMS.search(before)
        or {"fee", "penalty", "save", "saves", "saving"} & {*clause[-4:]}
        or before.endswith(", so"),
        "no": _is_halved(passage, at) or {"where", "which"} & {*passage.words(at + 1, at + 4)},
        # "Your quote has it at 1.43"
        "rival": "your" in clause[-7:] and _ELSEWHERE.isdisjoint(clause),
    }
    return [role for role, is_ruled_out in ruled_out.items() if is_ruled_out]


def _is_halved(passage: Passage, at: int) -> bool:
    return not {"half", "halve"}.isdisjoint(passage.words(at - 3, at))


def _clause_before(passage: Passage, at: int) -> list[str]:
    words = passage.words(0, at)
    return words[max((place for place, word in enumerate(words) if word in _CLAUSE_BREAKS), default=0) :]


def likely_role(passage: Passage, at: int) -> str:
    """What a number would be, going by the sentence's labels and the words beside it. Empty if they do not say."""
    labels, before = passage.labels, passage.words(at - 4, at)
    if passage.tokens[at].word == COUNT:
        first = at + 1 + (passage.words(at + 2, at + 3) in (["pack"], ["packs"]))
        following = next((word for word in passage.words(first, at + 6) if not is_filler(word)), "")
        following = PRODUCT if passage.is_item and before[-2:] == [PRODUCT, "|"] else following
        is_in_a_row = passage.words(at + 1, at + 3) in (["+", COUNT], ["/", COUNT]) or before[-2:] in (
            [COUNT, "+"],
            [COUNT, "/"],
        )
        if (
            following not in (PRODUCT, "each")
            and not (before[-2:] == ["what", "would"] and "order" in labels)
            and not is_in_a_row
            and not (before[-1:] == ["for"] and "bid" in labels and PRODUCT in before)
        ):
            return ""
        if labels & {"sell", "return"}:
            return "" if "order" in labels else "give"
        return "want" if labels & _TRADING and not labels & {*ABOUT_THE_PAST, "rival_quote"} else ""
    clause = _clause_before(passage, at)
    if "rival_quote" in labels and ("bid" not in labels or _ELSEWHERE.intersection(clause)):
        return "" if "your" in before else "rival"
    return "bid" if labels & _TRADING and _NOT_THE_WRITERS.isdisjoint(before) else ""
