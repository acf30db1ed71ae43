"""Statements of prices and volumes: what others quoted, what was agreed, and what the writer bought and sold."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..reading.tokens import COUNT, FIRM, PERCENT
from .amounts import (
    DEAREST_UNIT,
    Fields,
    bound_of,
    counted,
    firm_in,
    is_price,
    is_units,
    number_at,
    period_of,
    priced,
    stretch_of,
)
from .cues import ADVERBS, DENIAL, GUESS, WE, Cue, Cued, phrases

_BETWEEN = (
    r"(?:(?:each|apiece|per|a|an|/|units?|cans?|bottles?|bars?|bags?|packs?|cups?"
    r"|pot|kg|for|on|the|#product|price|rate|figure|quote|offer"
    r"|delivered|(?:\w+ )?discount|days?|terms|credit|net|payment|off|that|which|is what|\("
    r"|, the(?: \w+){0,3} (?:price|rate)) )*"
)
"""What may stand between a figure and a cue after it, such as the middle of "0.80 a can for cola that we paid"."""
_CUES_AFTER = {
    # "0.65 [a can is our target]"
    "bid": re.compile(rf"{_BETWEEN}(?:(?:our|my) (?:target|ask|bid|offer)|target|would|works|(?:was|is) (?:too|not))"),
    # "the 0.80 [that you quoted]"
    "agreed": re.compile(
        rf"{_BETWEEN}(?:(?:you|you've|we|we've|as|as we|as you){ADVERBS} (?:agreed|promised|confirmed|settled|shook)"
        rf"|you{ADVERBS} (?:quoted|offered|gave|granted|approved)|(?:was|were|previously|already) (?:agreed|promised))"
    ),
    # "the 0.80 [we paid last time]"
    "bought": re.compile(
        rf"{_BETWEEN}(?:{WE}{ADVERBS} (?:paid|pay|paying|bought|taken|purchased)\b"
        r"|you charged|last time|(?:bought|purchased) (?:from|so far|this))"
    ),
    # "200 [cola sold last week]"
    "sold": re.compile(
        r"(?:(?:units|cans|bottles|bars|bags|of|#product) )*(?:were )?sold (?:in|last|this|so far|over)"
    ),
    # "0.70 [a can from Bluewater]"
    "rival": re.compile(
        rf"{_BETWEEN}(?:(?:from|at|with|by|via) (?:#firm|another|other"
        r"|a(?: \w+)? (?:competitor|rival|different|wholesaler|supplier))|elsewhere"
        rf"|#firm(?: \)|(?: is)?{ADVERBS} (?:quot|offer|charg|gave|ask|want|sell|put))"
        rf"|{WE}{ADVERBS} (?:getting|quoted|offered(?! you)))"
    ),
}
"""Cues that follow their figure. They are tried in this order."""
_PAST = r"(?=.*\b(?:was|were|had|been|got|went|came|ran|did|cost|paid|bought|sold|gave|\w+ed)\b)"
"""Requires a verb in the past tense somewhere in the clause."""
_CUES_ANYWHERE = {
    # "0.80 was the figure agreed"
    "agreed": re.compile(rf"{_PAST}.*(?:\b(?:agreed|promised|shook)\b|your (?:offer|quote) #O)"),
    # "cola was 0.80 in D7"
    "bought": re.compile(
        rf"{_PAST}.*(?:#D|\b(?:bought|paid(?! (?:up|on|in))|cost(?= #(?:money|decimal)(?! \)))"
        r"|invoiced|billed|charged|historically|originally|back then|last (?:week|month)"
        r"|days ago|on day #count|(?:last|previous|first|earlier) (?:order|deal|time))\b)"
    ),
    # "0.70 is the quote on my desk"
    "rival": re.compile(
        r"(?=.*\b(?:quote|quoted|offer|offered)\b).*\b(?:(?:from|by) (?:#firm"
        r"|another|a |one of)|inbox|desk|in hand|in writing|competing)"
    ),
}
"""For a price with no cue of its own, in a clause that asks for nothing."""
_OWN_FIGURE = phrases(
    rf"{WE}{ADVERBS} (?:offered|asked|proposed|sold|selling|priced|set|raised|cut|lowered|charged|thinking|sent)"
    r"|machines?|shelf|vend|customers?"
)
"""The clause is about the writer's own bid or shelf price: "we offered 0.60", "our machines charge 2.20"."""
_RECORD = re.compile(
    r"(?=.*\b(?:so far|to date|since (?:day|we|the start)|in (?:all|total)"
    r"|altogether|history|already|cumulative|lifetime|track record|now total"
    r"|(?:biggest|largest|best|loyal|regular) (?:account|customer)s?"
    r"|placed|purchased|spent|(?:orders|deals|units|euros) (?:with|from) you)\b)"
    r".*\b(?:orders|deals|spent|spend|purchas\w+|business|accounts?|shipped|bought|volume)\b"
)
"""Makes a count or a large sum with no cue a past purchase: "that is 12 orders so far"."""
_IS_A_BID = re.compile(
    r"(?:(?!#money|#decimal|, (?:and|so|but|which)|;|\bso\b|\bbut\b|which|\(|[—–]|\band\b).){0,60}?"
    r"\b(?:would|is (?:our|my|where|what|the most|fair)|works|wins|gets you|will (?:do|win|get))\b"
)
"""What follows a figure that opens a clause of its own: "and 0.60 [would win the order]"."""
_QUOTES = re.compile(r"\b(?:quot|offer|charg|sell|sold|list|was)")
"""A verb that makes a `rival` cue certain: "[Bluewater charges] 0.70". Without one, the classifier is asked."""
_HINTS_AT_A_RIVAL = phrases(
    r"#firm|they|their|he|she|quotes?|quoted|lowest|best|elsewhere|same|rivals?|wholesalers?|it"
)
"""The classifier may find a rival's price only in a sentence with such a word: "the lowest so far is 0.70"."""
IN_CLAUSE, BY_CLASSIFIER = "(in its clause)", "(by the classifier)"
"""`Cue.words` for a cue that no phrase gave."""
_IS_AN_OBJECT = phrases(r"(?:ask\w*|offer\w*|told|tell|see|dear|hi|hello|for|away from|beat|to|at)(?: #firm and)?$")
"""Before a firm that is only asked or addressed, and so quotes nothing: "[we will ask] Bluewater for 0.70"."""
_IS_A_DIFFERENCE = re.compile(
    r"(?:(?:each|per|a|/|unit|can|bottle|kg) )*(?:less|cheaper|below|lower|more|higher|off|under|above|over|dearer"
    r"|extra|short|apart|delivery|shipping|fee|(?:for|in) (?:delivery|shipping|fees)|margin|profit|gap|saving)\b"
)
"""After a sum that is no price of goods: "0.10 [a can cheaper]", "15.00 [for delivery]"."""
_BEFORE_A_DIFFERENCE = phrases(
    r"(?:by|within|plus|\+|fee of|delivery(?: of| is| at| :)?|extra)(?: about| only| just)?$"
)
"""The same before it: "[they beat you by] 0.10", "[a fee of] 15.00"."""
_IS_A_SUM = phrases(r"spen[dt]\w*|worth|business|purchases|orders|total\w*|revenue|altogether|account|through")
"""Near a sum that is a total, however small: "we have [spent] 45.00"."""
_FOR_ONE = re.compile(r"each|apiece|(?:per|a|/) (?!week|month|day|order)")
"""After the price of one unit, however large: "60.00 [per kg]", "0.80 [each]"."""
_WITH_READER = phrases(
    r"(?:from|with|(?<!sold it )(?<!sold )to|paid|pay|paying|given|brought|sent|off|through) you"
    r"|you(?:'ve)?(?: \w+)? (?:\w+ed|sold)|your way"
    r"|(?:loyal|best|biggest|largest|regular|good) (?:customers?|accounts?)"
)
"""The purchases were from the firm that reads the letter: "we bought 200 from you", "as a loyal customer"."""
_ORDERS = re.compile(r"(?:\w+ )?(?:orders|deals|purchases|times|deliveries)\b")
"""After a number of orders: "we have placed 12 [separate orders]"."""
_COUNTS = re.compile(r"(?:\+ |\w+ of )?(?:#product|units|items|cans|bottles|bars|bags|kg)|$")
"""After a number of units that stands far from its cue: "we bought, over the month, 200 [cans of cola]"."""
_ORDINALS = ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"]
_NTH_ORDER = phrases(
    rf"(?:is|be|makes|marks) (?:our|my) (#date|{'|'.join(_ORDINALS)})(?: \w+)? (?:order|purchase|deal)"
)
"""It implies the orders before it: "this is our fifth order", "that makes our 14th purchase"."""
_CREDIT = re.compile(
    r"@ days?(?: of)? (?:credit|terms|payment|to pay|net)|(?:credit|payment|terms|pay)\b.*@ days\b(?! ago)"
)
"""Days of credit. The caller writes @ in place of the number: "@ days of credit", "payment within @ days"."""
_UNDERCUTS = re.compile(r"(?:cheaper|less|lower|below|under)\b")
"""After a percentage by which a rival is cheaper: "they are 10% [below you]"."""
_HABIT = re.compile(
    r"^(?!(?:our|my) (?:total |spend))(?!.* been ).*(?:pay|buy|buying|purchase"
    r"|purchasing|spend|sell|sells|selling|moves?|moving|shifts?|through)$"
)
"""A cue in the present tense: "[we buy] 200", "[we are selling] 200"."""
_PROPOSES = phrases(r"propos\w+|how about|what if|suggest\w*|counter\w*|deal :|offer :|idea|insurer")
"""Before a present tense that only proposes: "[how about] we pay 0.70"."""


def dealings_in(cued: Cued, earlier_firm: str | None) -> Iterator[Fields]:
    """Gives each figure a cue: the one after it, or else the one before it, or else one from its whole clause.

    `earlier_firm` is whom "they" would mean: a firm's id, empty for an unnamed seller, or None for nobody.
    """
    figures: defaultdict[tuple[Cue, str | None], list[int]] = defaultdict(list)
    for at, token in enumerate(cued.passage.tokens):
        if token.number is not None:
            cue, firm = _cue_after(cued, at, *_cue_before(cued, at, earlier_firm))
            if cue.kind == "none":
                cue, firm = _cue_in_clause(cued, at)
            if _is_unit_price(cued, at):
                cue = _second_opinion(cued, at, cue)
                firm = firm or (firm_in(cued.passage) if cue.words == BY_CLASSIFIER else None)
            # "Your 1.15 beat the 1.28 that I paid" gives the reader's price first.
            is_the_readers = cued.before(at, 1) == "your" and cue.kind != "agreed"
            if not (cue.doubted or is_the_readers):
                figures[cue, firm].append(at)
    for (cue, firm), places in figures.items():
        yield from ({"firm": firm} | fields for fields in _statements(cued, cue, places, firm))
    if match := cued.asserts(_NTH_ORDER):
        at = cued.place(match.start(1))
        # "Our 10:30 order" and "our 3 March order" name a time, and count nothing.
        digits = re.fullmatch(r"(\d{1,6})(?:st|nd|rd|th)\W*", cued.passage.written(at, at), re.IGNORECASE)
        if nth := _ORDINALS.index(match[1]) + 3 if match[1] in _ORDINALS else digits and int(digits[1]):
            yield {"kind": "past_volume", "orders": nth - 1, "with_reader": True, "bound": "about"}


def _statements(cued: Cued, cue: Cue, places: list[int], firm: str | None) -> Iterator[Fields]:
    """What the figures that share one cue state."""
    if cue.kind in ("none", "bid"):
        return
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
        # "Across all our suppliers", or "none of it from you"
        is_of_all = re.search(
            r"(?:\b(?:all|across|various|other|different)|#count)(?: \w+){0,2} (?:suppliers|wholesalers)"
            r"|\b(?:none|nothing|not|never)(?: \w+){0,3} (?:with|from|through) you",
            cued.joined,
        )
        seller = re.search(r"(?:with|from|through) #firm", cued.clause_at(places[0]).words) and firm_in(cued.passage)
        whose: Fields = {"with_reader": not (firm or is_of_all) and bool(_WITH_READER.search(cued.joined))}
        whose |= {"firm": seller} if seller and not firm else {}
        yield from ({"kind": "past_price", **whose, **each} for each in priced(cued, prices))
        others = [at for at in places if at not in prices]
        yield from ({"kind": "past_volume", **whose, **each} for each in _volumes(cued, cue, others))
    elif cue.kind == "sold":
        units = [at for at in places if is_units(cued, at)]
        follows = cued.after(cue.start + cue.words.count(" "), 8)
        to_reader = {"with_reader": bool(re.match(r"you\b|.*\bto you\b", follows))}
        yield from ({"kind": "past_sales", **to_reader, **each} for each in _volumes(cued, cue, units))


def _cue_before(cued: Cued, at: int, earlier_firm: str | None) -> tuple[Cue, str | None]:
    """The cue that a figure follows, and the firm that it names."""
    passage, cues = cued.passage, cued.cues_before(at)
    if not cues or ";" in passage.words(cues[0].start, at):
        return Cue("none", at, "", False), None
    opens_a_clause = re.search(r"(?:,|and|then)(?: at| about| around)?$", cued.before(at, 2))
    if opens_a_clause and _IS_A_BID.match(cued.after(at)):
        return Cue("bid", at, "", False), None
    has_figures = any(token.number is not None for token in passage.tokens[cues[0].start : at])
    if not has_figures and ", and" in cued.before(at, at - cues[0].start):
        return Cue("none", at, "", False), None
    if cues[0].kind == "bid" and cues[0].start not in cued.clause_at(at).places:
        return Cue("none", at, "", False), None
    cue, previous = cues[0], cues[1] if cues[1:] else Cue("none", 0, "", False)
    if cue.words == FIRM:
        firm, before = passage.tokens[cue.start].name, cued.before(cue.start, 3)
        # In "we paid Alder 0.80", the firm belongs to the cue before it.
        is_joined = previous.start in cued.clause_at(cue.start).places
        if (
            is_joined
            and previous.kind in ("bought", "agreed")
            and before.endswith(("from", "with", "paid", "pay", "paying"))
        ):
            return previous, firm
        has_a_verb = re.search(
            r"\b(?:quot|offer|ha[sd]\b|put|gave|came|said|who|price)", cued.before(at, at - cue.start)
        )
        is_possessive = passage.written(cue.start, cue.start).endswith(("'s", "\u2019s"))
        is_wished = previous.kind == "bid" and before.endswith(("from", "with")) and "can" not in previous.words
        if (is_wished or _IS_AN_OBJECT.search(before)) and not (has_a_verb or is_possessive):
            return cue._replace(kind="bid"), None
        cue = cue._replace(doubted=cue.doubted or (previous.kind == "agreed" and cue.start - previous.start < 5))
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
    """The cue that follows a figure, as in "the 0.80 that you quoted", or else the given one, which came before it."""
    for kind, pattern in _CUES_AFTER.items():
        after = cued.after(at, 14)
        # In "0.84 (you quoted 0.92)", the cue has a figure of its own.
        if (match := pattern.match(after)) and not re.match(
            r"\w*(?: us| me| at)* #(?:money|decimal)", after[match.end() :]
        ):
            named = firm_in(cued.passage, at, at + 2 + match[0].count(" "))
            named = named or (firm_in(cued.passage, at) if kind == "bought" else None)
            if kind == cue.kind or (cue.kind, kind) == ("bought", "rival"):
                return cue, named or firm
            is_fact = cued.before(at, 1) in ("the", "match", "beat", "that") or kind != "rival"
            is_wished = cue.kind == "bid" and cue.words not in ("can", "than", "vs", "versus", "against", "compared")
            return Cue(kind, at, "", not is_fact and (is_wished or cued.clause_at(at).doubted)), named
    return cue, firm


def _cue_in_clause(cued: Cued, at: int) -> tuple[Cue, str | None]:
    """For a figure with no cue beside it, what its clause as a whole is about."""
    clause = cued.clause_at(at)
    asks = _OWN_FIGURE.search(clause.words) or any(
        cue.kind == "bid" and cue.start in clause.places for cue in cued.cues
    )
    if is_price(cued.passage, at) and number_at(cued, at) <= DEAREST_UNIT:
        kind = next((kind for kind, pattern in _CUES_ANYWHERE.items() if pattern.match(clause.words)), "none")
    else:
        kind = "bought" if _RECORD.match(clause.words) else "none"
    firm = firm_in(cued.passage, clause.places.start, clause.places.stop)
    return Cue(kind, clause.places.start, IN_CLAUSE, bool(asks) or clause.doubted), firm


def _second_opinion(cued: Cued, at: int, cue: Cue) -> Cue:
    """The classifier may overrule a weak cue, and find a rival's price where there is no cue."""
    is_weak = (cue.kind == "rival" and not _QUOTES.search(cued.before(at, at - cue.start))) or cue.words == IN_CLAUSE
    if cue.kind not in ("none", "bid") and not cue.doubted:
        return cue._replace(kind="bid") if is_weak and cued.roles[at] == "bid" else cue
    clause = cued.clause_at(at).words
    is_alone = sum(is_price(cued.passage, place) for place in range(len(cued.passage.tokens))) == 1
    is_guessed = (
        not is_alone or GUESS.search(cued.joined) or DENIAL.search(clause) or clause.startswith(("so ", "which "))
    )
    if (
        cue.kind == "none"
        and not (cue.doubted or is_guessed)
        and _HINTS_AT_A_RIVAL.search(cued.joined)
        and cued.roles[at] == "rival"
    ):
        return Cue("rival", 0, BY_CLASSIFIER, False)
    return cue


def _is_unit_price(cued: Cued, at: int) -> bool:
    before, after, passage = cued.before(at, 3), cued.after(at, 5), cued.passage
    if not is_price(passage, at) or _IS_A_DIFFERENCE.match(after) or _BEFORE_A_DIFFERENCE.search(before):
        return False
    amount = number_at(cued, at)
    if _FOR_ONE.match(after) or (before.endswith((" at", "@")) and amount <= DEAREST_UNIT):
        return True
    is_sum = _IS_A_SUM.search(f"{before} {after}") or re.match(r"(?:for|on) (?:the )?#(?:count|INV|R)", after)
    is_payment = (passage.has("#R", "back") and passage.has("paid", "sent")) or (
        passage.has("#INV", "invoice", "refund", "account", "refunded") and not passage.has("#product")
    )
    return amount <= DEAREST_UNIT and not (is_sum and amount > 5) and not is_payment


def _terms(cued: Cued, places: list[int], prices: list[int]) -> Iterator[Fields]:
    """Agreed prices, discounts and days of credit."""
    yield from priced(cued, prices)
    for at in places:
        word = cued.passage.tokens[at].word
        if word == PERCENT and cued.passage.has("discount", "off", "rebate", "reduction", "back", "compensation"):
            yield {"percent": number_at(cued, at)}
        elif word == COUNT and (
            cued.before(at, 1) == "net" or _CREDIT.search(f"{cued.before(at, 4)} @ {cued.after(at, 4)}")
        ):
            yield {"days": int(number_at(cued, at))}


def _volumes(cued: Cued, cue: Cue, places: list[int]) -> Iterator[Fields]:
    """In the present tense a figure is a record only as a rate: "we buy 200" may well be an order."""
    if "cost" in cue.words or "price" in cue.words:
        return
    found: list[tuple[int, Fields]] = []
    units: list[int] = []
    for at in places:
        number, before = number_at(cued, at), cued.before(at, 3)
        is_labelled = re.search(r"\b(?:orders|deals)(?: \w+)? :$", before)
        if cued.passage.tokens[at].word == COUNT and (_ORDERS.match(cued.after(at, 2)) or is_labelled):
            found.append((at, {"orders": int(number), "bound": bound_of(cued, at)}))
        elif (
            is_price(cued.passage, at)
            and not re.search(r"\b(?:paid|invoice|rent)\b|#INV", f"{cued.before(at, 6)} {cued.after(at, 4)}")
            and number > DEAREST_UNIT
        ):
            found.append((at, {"amount": number, "bound": bound_of(cued, at)}))
        elif is_units(cued, at) and (at - cue.start < cue.words.count(" ") + 5 or _COUNTS.match(cued.after(at, 3))):
            units.append(at)
    for at, fields in (*counted(cued, units), *found):
        period = period_of(cued, at) or (stretch_of(cued) if cue.kind == "sold" else None)
        if period or not _HABIT.search(cue.words):
            yield fields | {"every_days": period}
