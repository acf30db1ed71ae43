"""Statements of prices and volumes: what others quoted, what was agreed, and what the writer bought and sold."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..reading.tokens import COUNT, FIRM, PERCENT
from .amounts import DEAREST_UNIT, Fields, bound_of, counted, firm_in, is_price, is_units, number_at, period_of, priced
from .cues import ADVERBS, WE, Cue, Cued, phrases

_BETWEEN = (
    r"(?:(?:each|apiece|per|a|an|/|unit|can|bottle|bar|bag|pot|kg|for|on|the|#product|price|rate|figure|quote|offer"
    r"|delivered|(?:\w+ )?discount|days?|terms|credit|net|payment|off|that|which|is what|\() )*"
)
_CUES_AFTER = {
    "bid": re.compile(rf"{_BETWEEN}(?:(?:our|my) (?:target|ask|bid|offer)|target|would|works|(?:was|is) (?:too|not))"),
    "agreed": re.compile(
        rf"{_BETWEEN}(?:(?:you|you've|we|we've|as|as we|as you){ADVERBS} (?:agreed|promised|confirmed|settled|shook)"
        rf"|you{ADVERBS} (?:quoted|offered|gave|granted|approved))"
    ),
    "bought": re.compile(rf"{_BETWEEN}(?:{WE}{ADVERBS} (?:paid|pay|paying)\b|you charged|last time)"),
    "rival": re.compile(
        rf"{_BETWEEN}(?:(?:from|at|with|by|via) (?:#firm|another|other|a (?:competitor|rival|different))|elsewhere"
        rf"|#firm(?: \)|{ADVERBS} (?:quot|offer|charg|gave))|{WE}{ADVERBS} (?:getting|been quoted|was quoted))"
    ),
}
_PAST = r"(?=.*\b(?:was|were|had|been|got|went|came|ran|paid|bought|sold|gave|\w+ed)\b)"
_CUES_ANYWHERE = {
    "agreed": re.compile(rf"{_PAST}.*(?:\b(?:agreed|promised|shook)\b|your (?:offer|quote) #O)"),
    "bought": re.compile(
        rf"{_PAST}.*(?:#D|\b(?:bought|paid|invoiced|historically|(?:last|previous|first|earlier) (?:order|deal|time))\b)"
    ),
    "rival": re.compile(r"(?=.*\b(?:quote|quoted|offer|offered)\b).*\b(?:from|by) (?:#firm|another|a competitor)"),
}
"""For a figure with no cue of its own, in a clause that asks for nothing."""
_RECORD = re.compile(
    r"(?=.*\b(?:so far|to date|since (?:day|we|the start)|history|already|cumulative|lifetime|track record|now total"
    r"|placed|purchased|spent|(?:orders|deals) (?:with|from) you)\b)"
    r".*\b(?:orders|deals|spent|spend|purchas\w+|business|account|shipped|bought|volume)\b"
)
_IS_AN_OBJECT = phrases(r"(?:ask\w*|offer\w*|told|tell|see|dear|hi|hello|for|away from|beat|to|at)(?: #firm and)?$")
_IS_A_DIFFERENCE = re.compile(
    r"(?:(?:each|per|a|/|unit|can|bottle|kg) )*(?:less|cheaper|below|lower|more|higher|off|under|above|over|dearer"
    r"|extra|short|apart|delivery|shipping|fee|(?:for|in) (?:delivery|shipping|fees)|margin|profit|gap|saving)\b"
)
_BEFORE_A_DIFFERENCE = phrases(
    r"(?:by|within|plus|\+|fee of|delivery(?: of| is| at| :)?|extra)(?: about| only| just)?$"
)
_IS_A_SUM = phrases(r"spen[dt]\w*|worth|business|purchases|orders|total\w*|revenue|altogether|account")
_FOR_ONE = re.compile(r"each|apiece|(?:per|a|/) (?!week|month|day|order)")
_WITH_READER = phrases(
    r"(?:from|with|to|paid|pay|paying|given|brought|sent|off|through) you|you(?:'ve)?(?: \w+)? (?:\w+ed|sold)|your way"
    r"|(?:loyal|best|biggest|largest|regular|good) (?:customers?|accounts?)"
)
_ORDERS = re.compile(r"(?:\w+ )?(?:orders|deals|purchases)\b")
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_NTH_ORDER = phrases(
    rf"(?:is|be|makes|marks) (?:our|my) (#date|{'|'.join(_ORDINALS)})(?: \w+)? (?:order|purchase|deal)"
)
_CREDIT = re.compile(r"days?'?(?: of)? (?:credit|terms|payment|to pay|net)")
_UNDERCUTS = re.compile(r"(?:cheaper|less|lower|below|under)\b")
_HABIT = re.compile(r"(?:pay|buy|buying|purchase|purchasing|spend|sell|sells|selling|moves?|moving|shifts?|through)$")
_PROPOSES = phrases(r"propos\w+|how about|what if|suggest\w*|counter\w*|deal :|offer :|idea")


def dealings_in(cued: Cued, earlier_firm: str | None) -> Iterator[Fields]:
    """`earlier_firm` is whom "they" would mean: a firm's id, empty for an unnamed seller, or None for nobody."""
    figures: defaultdict[tuple[Cue, str | None], list[int]] = defaultdict(list)
    for at, token in enumerate(cued.passage.tokens):
        if token.number is not None:
            cue, firm = _cue_after(cued, at, *_cue_before(cued, at, earlier_firm))
            if cue.kind == "none":
                cue, firm = _cue_in_clause(cued, at)
            if not cue.doubted:
                figures[cue, firm].append(at)
    for (cue, firm), places in figures.items():
        yield from (fields | {"firm": firm} for fields in _statements(cued, cue, places, firm))
    if match := cued.asserts(_NTH_ORDER):
        at = cued.place(match.start(1))
        nth = (
            _ORDINALS.index(match[1]) + 3 if match[1] in _ORDINALS else re.sub(r"\D", "", cued.passage.written(at, at))
        )
        yield {"kind": "past_volume", "orders": max(0, int(nth) - 1), "with_reader": True, "bound": "about"}


def _statements(cued: Cued, cue: Cue, places: list[int], firm: str | None) -> Iterator[Fields]:
    prices = [at for at in places if _is_unit_price(cued, at)]
    if cue.kind == "rival":
        yield from ({"kind": "rival_quote", **each} for each in priced(cued, prices))
        for at in places:
            if cued.passage.tokens[at].word == PERCENT and (
                _UNDERCUTS.match(cued.after(at)) or "undercut" in cued.before(at)
            ):
                yield {"kind": "rival_quote", "percent": number_at(cued, at), "bound": "about"}
    elif cue.kind == "agreed":
        yield from ({"kind": "agreed_terms", **each} for each in _terms(cued, places, prices))
    elif cue.kind == "bought" and not (_HABIT.search(cue.words) and _PROPOSES.search(cued.before(cue.start))):
        whose = {"with_reader": not firm and bool(_WITH_READER.search(cued.joined))}
        yield from ({"kind": "past_price", **whose, **each} for each in priced(cued, prices))
        others = [at for at in places if at not in prices]
        yield from ({"kind": "past_volume", **whose, **each} for each in _volumes(cued, cue, others))
    elif cue.kind == "sold":
        units = [at for at in places if is_units(cued, at)]
        yield from ({"kind": "past_sales", **each} for each in _volumes(cued, cue, units))


def _cue_before(cued: Cued, at: int, earlier_firm: str | None) -> tuple[Cue, str | None]:
    """The cue that a figure follows, and the firm that it names."""
    passage, cues = cued.passage, cued.cues_before(at)
    if not cues or ";" in passage.words(cues[0].start, at):
        return Cue("none", at, "", False), None
    cue, previous = cues[0], cues[1] if cues[1:] else Cue("none", 0, "", False)
    if cue.words == FIRM:
        firm, before = passage.tokens[cue.start].name, cued.before(cue.start, 3)
        # In "we paid Alder 0.80", the firm belongs to the cue before it.
        if previous.kind in ("bought", "agreed") and before.endswith(("from", "with", "paid", "pay", "paying")):
            return previous, firm
        has_a_verb = re.search(
            r"\b(?:quot|offer|ha[sd]\b|put|gave|came|said|who|price)", cued.before(at, at - cue.start)
        )
        is_possessive = passage.written(cue.start, cue.start).endswith(("'s", "’s"))
        is_wished = previous.kind == "bid" and before.endswith(("from", "with")) and "can" not in previous.words
        if (is_wished or _IS_AN_OBJECT.search(before)) and not (has_a_verb or is_possessive):
            return cue._replace(kind="bid"), None
        return cue, None if before.endswith((f"{FIRM} and", f"{FIRM} or", f"{FIRM} ,")) else firm
    if cue.kind == "they":
        named = firm_in(passage, 0, cue.start)
        is_rival = named or earlier_firm is not None or any(each.kind == "rival" for each in cues)
        return cue._replace(kind="rival" if is_rival else "none"), named or earlier_firm or None
    if cue.kind in ("rival", "agreed") and previous.words == FIRM and cue.start - previous.start < 5:
        doubted = cue.doubted or previous.doubted
        return cue._replace(doubted=doubted), passage.tokens[previous.start].name
    return cue, None


def _cue_after(cued: Cued, at: int, cue: Cue, firm: str | None) -> tuple[Cue, str | None]:
    """As in "the 0.80 that you quoted". It overrides the cue before."""
    for kind, pattern in _CUES_AFTER.items():
        if match := pattern.match(cued.after(at, 12)):
            named = firm_in(cued.passage, at, at + 2 + match[0].count(" "))
            if kind == cue.kind or (cue.kind, kind) == ("bought", "rival"):
                return cue, named or firm
            is_fact = cued.before(at, 1) in ("the", "match", "beat", "that") or kind != "rival"
            is_wished = cue.kind == "bid" and cue.words not in ("can", "than", "vs", "versus", "against", "compared")
            return Cue(kind, at, "", not is_fact and (is_wished or cued.clause_at(at).doubted)), named
    return cue, firm


def _cue_in_clause(cued: Cued, at: int) -> tuple[Cue, str | None]:
    clause = cued.clause_at(at)
    asks = any(cue.kind == "bid" and cue.start in clause.places for cue in cued.cues)
    if is_price(cued.passage, at) and number_at(cued, at) <= DEAREST_UNIT:
        kind = next((kind for kind, pattern in _CUES_ANYWHERE.items() if pattern.match(clause.words)), "none")
    else:
        kind = "bought" if _RECORD.match(clause.words) else "none"
    firm = firm_in(cued.passage, clause.places.start, clause.places.stop)
    return Cue(kind, clause.places.start, "", asks or clause.doubted), firm


def _is_unit_price(cued: Cued, at: int) -> bool:
    before, after, passage = cued.before(at, 3), cued.after(at, 5), cued.passage
    if not is_price(passage, at) or _IS_A_DIFFERENCE.match(after) or _BEFORE_A_DIFFERENCE.search(before):
        return False
    amount = number_at(cued, at)
    if _FOR_ONE.match(after) or (before.endswith((" at", "@")) and amount <= DEAREST_UNIT):
        return True
    is_sum = _IS_A_SUM.search(f"{before} {after}") or re.match(r"(?:for|on) (?:the )?#(?:count|INV|R)", after)
    is_payment = passage.has("#INV", "#R", "invoice", "refund", "account", "refunded") and not passage.has("#product")
    return amount <= DEAREST_UNIT and not (is_sum and amount > 5) and not is_payment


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
    found: list[tuple[int, Fields]] = []
    units: list[int] = []
    for at in places:
        number, before = number_at(cued, at), cued.before(at, 3)
        is_labelled = re.search(r"\b(?:orders|deals)(?: \w+)? :$", before)
        if cued.passage.tokens[at].word == COUNT and (_ORDERS.match(cued.after(at, 2)) or is_labelled):
            found.append((at, {"orders": int(number), "bound": bound_of(cued, at)}))
        elif is_price(cued.passage, at) and _IS_A_SUM.search(cued.joined) and number > DEAREST_UNIT:
            found.append((at, {"amount": number, "bound": bound_of(cued, at)}))
        elif is_units(cued, at):
            units.append(at)
    for at, fields in (*counted(cued, units), *found):
        period = period_of(cued, at)
        if period or not _HABIT.search(cue.words):
            yield fields | {"every_days": period}
