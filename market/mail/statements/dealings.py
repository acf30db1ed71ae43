"""Statements of prices and volumes: what others quoted, what was agreed, and what the writer bought and sold."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..reading.tokens import COUNT, FIRM, PERCENT
from .amounts import bound_of, counted, firm_in, is_price, is_units, number_at, period_of, priced
from .cues import ADVERBS, WE, Cue, Cued

type Fields = dict[str, Any]

_BETWEEN = (
    r"(?:(?:each|apiece|per|a|an|/|unit|can|bottle|bar|bag|pot|kg|for|on|the|#product|price|rate|figure|quote|offer"
    r"|delivered|discount|days?|terms|credit|net|payment|off|that|which|is what|\() )*"
)
_CUES_AFTER = {
    "none": re.compile(rf"{_BETWEEN}(?:(?:our|my) (?:target|ask|bid|offer)|target|would|works|from you\b(?!.* last))"),
    "agreed": re.compile(
        rf"{_BETWEEN}(?:(?:you|you've|we|we've|as|as we|as you){ADVERBS} (?:agreed|promised|confirmed)"
        rf"|you{ADVERBS} (?:quoted|offered|gave|granted))"
    ),
    "bought": re.compile(rf"{_BETWEEN}(?:{WE}{ADVERBS} (?:paid|pay|paying)\b|you charged|last time)"),
    "rival": re.compile(
        rf"{_BETWEEN}(?:(?:from|at|with|by|via) (?:#firm|another|other|a (?:competitor|rival|different))|elsewhere"
        rf"|#firm(?: \)|{ADVERBS} (?:quot|offer|charg|gave))|{WE}{ADVERBS} (?:getting|quoted|offered))"
    ),
}
_IS_A_DIFFERENCE = re.compile(
    r"(?:(?:each|per|a|/|unit|can|bottle|kg) )*(?:less|cheaper|below|lower|more|higher|off|under|above|over|dearer|extra"
    r"|short|apart|delivery|shipping|fee|freight|for (?:delivery|shipping)|in (?:fees|delivery)|margin|profit|gap|saving)\b"
)
_BEFORE_A_DIFFERENCE = re.compile(
    r"\b(?:by|within|plus|\+|fee of|delivery(?: of| is| at| :)?|extra)(?: about| only| just)?$"
)
_IS_A_SUM = re.compile(r"\b(?:spen[dt]\w*|worth|business|purchases|orders|total\w*|revenue|altogether)\b")
_FOR_ONE = re.compile(r"(?:each|apiece|(?:per|a|/) (?!week|month|day|order))")
_WITH_READER = re.compile(
    r"\b(?:(?:from|with|to|paid|pay|paying|given|brought|sent|off) you|you(?:'ve)?(?: \w+)? \w+ed|you sold)\b"
)
_ORDERS = re.compile(r"(?:\w+ )?(?:orders|deals|purchases)\b")
_CREDIT = re.compile(r"days?'?(?: of)? (?:credit|terms|payment|to pay|net)")
_UNDERCUTS = re.compile(r"(?:cheaper|less|lower|below|under)\b")
_HABIT = re.compile(r"(?:pay|buy|buying|purchase|purchasing|spend|sell|sells|selling|moves?|moving|shifts?|through)$")
DEAREST_UNIT = 50
"""A larger sum is taken for a total, unless it says that it is for one."""


def dealings_in(cued: Cued, earlier_firm: str | None) -> Iterator[Fields]:
    """`earlier_firm` is whom "they" would mean: a firm's id, empty for an unnamed seller, or None for nobody."""
    figures: defaultdict[tuple[Cue, str | None], list[int]] = defaultdict(list)
    for at, token in enumerate(cued.passage.tokens):
        if token.number is not None and (found := _cue_of(cued, at, earlier_firm)):
            figures[found].append(at)
    for (cue, firm), places in figures.items():
        prices = [at for at in places if _is_unit_price(cued, at)]
        if cue.kind == "rival":
            yield from ({"kind": "rival_quote", "firm": firm, **each} for each in priced(cued, prices))
            for at in places:
                if cued.passage.tokens[at].word == PERCENT and _UNDERCUTS.match(cued.after(at)):
                    yield {"kind": "rival_quote", "firm": firm, "percent": number_at(cued, at), "bound": "about"}
        elif cue.kind == "agreed":
            yield from ({"kind": "agreed_terms", "firm": firm, **each} for each in _terms(cued, places, prices))
        elif cue.kind == "bought":
            whose = {"firm": firm, "with_reader": not firm and bool(_WITH_READER.search(cued.joined))}
            yield from ({"kind": "past_price", **whose, **each} for each in priced(cued, prices))
            others = [at for at in places if at not in prices]
            yield from ({"kind": "past_volume", **whose, **each} for each in _volumes(cued, cue, others))
        elif cue.kind == "sold":
            units = [at for at in places if cued.passage.tokens[at].word == COUNT]
            yield from ({"kind": "past_sales", **each} for each in _volumes(cued, cue, units))


def _cue_of(cued: Cued, at: int, earlier_firm: str | None) -> tuple[Cue, str | None] | None:
    """The cue that governs a figure, and the firm that it names."""
    passage, after, before = cued.passage, cued.after(at, 12), cued.cues_before(at)
    cue = before[0] if before and ";" not in passage.words(before[0].start, at) else None
    firm = None
    if cue and cue.words == FIRM:
        firm = passage.tokens[cue.start].name
        if passage.words(cue.start - 2, cue.start) in ([FIRM, "and"], [FIRM, "or"], [FIRM, ","]):
            firm = None
        # In "we paid Alder 0.80", the firm belongs to the cue before it.
        is_object = cued.before(cue.start, 1) in ("from", "with", "paid", "pay", "paying")
        if is_object and before[1:] and before[1].kind in ("bought", "agreed", "will"):
            cue = before[1]
    elif cue and cue.kind == "they":
        named = firm_in(passage, 0, cue.start)
        is_rival = named or earlier_firm is not None or any(each.kind == "rival" for each in before)
        cue, firm = cue._replace(kind="rival") if is_rival else None, named or earlier_firm or None
    elif cue and cue.kind == "rival" and before[1:] and before[1].words == FIRM and cue.start - before[1].start < 5:
        cue, firm = cue._replace(doubted=cue.doubted or before[1].doubted), passage.tokens[before[1].start].name
    for kind, pattern in _CUES_AFTER.items():
        if match := pattern.match(after):
            named = firm_in(passage, at, at + 2 + match[0].count(" "))
            if cue and cue.kind == "bought" and kind in ("rival", "none"):
                firm = named or firm
            elif not (cue and cue.kind == "will" and kind == "rival" and not is_price(passage, at)):
                is_wished = re.search(
                    r"\b(?:if|hop\w+|could|might|may|probably|expect|think|try)\b", cued.before(at, 9)
                )
                doubted = bool(is_wished) and not re.search(r"\b(?:the|match|beat)$", cued.before(at, 1))
                same = cue and cue.kind == kind
                cue, firm = cue if same else Cue(kind, at, "", doubted), named or (firm if same else None)
            break
    if not cue or cue.doubted or cue.kind in ("none", "will"):
        return None
    return cue, firm


def _is_unit_price(cued: Cued, at: int) -> bool:
    after = cued.after(at, 5)
    if (
        not is_price(cued.passage, at)
        or _IS_A_DIFFERENCE.match(after)
        or _BEFORE_A_DIFFERENCE.search(cued.before(at, 3))
    ):
        return False
    if _FOR_ONE.match(after) or cued.before(at, 1) in ("at", "@") and number_at(cued, at) <= DEAREST_UNIT:
        return True
    is_sum = _IS_A_SUM.search(f"{cued.before(at, 3)} {after}") or re.match(
        r"(?:for|on) (?:the )?#(?:count|INV|R)", after
    )
    is_payment = cued.passage.has("#INV", "#R", "invoice", "refund", "account") and not cued.passage.has("#product")
    return number_at(cued, at) <= DEAREST_UNIT and not (is_sum and number_at(cued, at) > 5) and not is_payment


def _terms(cued: Cued, places: list[int], prices: list[int]) -> Iterator[Fields]:
    yield from priced(cued, prices)
    for at in places:
        word = cued.passage.tokens[at].word
        if word == PERCENT and cued.passage.has("discount", "off", "rebate", "reduction"):
            yield {"percent": number_at(cued, at)}
        elif word == COUNT and (_CREDIT.match(cued.after(at, 3)) or cued.before(at, 1) == "net"):
            yield {"days": int(number_at(cued, at))}


def _volumes(cued: Cued, cue: Cue, places: list[int]) -> Iterator[Fields]:
    """In the present tense a figure is a record only as a rate: "we buy 200" may well be an order."""
    found = list(counted(cued, [at for at in places if is_units(cued, at)]))
    for at in places:
        if cued.passage.tokens[at].word == COUNT and _ORDERS.match(cued.after(at, 2)):
            found.append((at, {"orders": int(number_at(cued, at)), "bound": bound_of(cued, at)}))
        elif is_price(cued.passage, at) and _IS_A_SUM.search(cued.joined) and number_at(cued, at) > DEAREST_UNIT:
            found.append((at, {"amount": number_at(cued, at), "bound": bound_of(cued, at)}))
    for at, fields in found:
        period = period_of(cued, at)
        if period or not _HABIT.search(cue.words):
            yield fields | {"every_days": period}
