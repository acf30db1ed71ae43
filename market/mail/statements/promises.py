"""Promises of volume, of buying from nobody else, of payment and of a price."""

import re
from collections.abc import Iterator

from .accounts import MONEY_WORDS, sum_near
from .amounts import bound_of, counted, is_price, is_units, number_at, period_of, priced
from .cues import ADVERBS, COMMITS, PRICE, WE, WILL, WORD, Cued
from .dealings import DEAREST_UNIT, Fields

_SAYS = rf"(?<!\S)(?:{WILL}|{COMMITS}(?: that| to| :| ,)?(?: {WILL})?){ADVERBS}(?: be| then| personally)?"
_PAYS = re.compile(
    rf"{_SAYS} (?:(?:pay|settl|refund|reimburs|wir|remit|transfer)\w*|(?:send|process|issu|clear|mak|get|hav|return)\w*{WORD}{{0,3}} {MONEY_WORDS})"
    rf"|(?<!\S){MONEY_WORDS}{WORD}{{0,9}}? (?:will{ADVERBS} (?:be{ADVERBS} (?:paid|sent|settled|processed|issued|refunded|transferred|made|cleared|in your|with you|back)|go out|reach you|follow|arrive|land)|goes out|is being (?:processed|sent|paid))"
    rf"|\b(?:you'll|you will) (?:have|get|receive|see){WORD}{{0,3}} {MONEY_WORDS}|\b{WE}{ADVERBS} (?:refunding|(?:processing|issuing|sending) (?:your|the|a)(?: full)? refund)"
)
_BUYS = re.compile(
    rf"{_SAYS} (?:order|buy|purchas|tak|plac|reorder|bring|spend|come back|back for|put|send|follow)\w*|(?<!\S){COMMITS}"
)
_EXCLUSIVE = re.compile(
    rf"{_SAYS}{WORD}{{0,9}} (?:exclusively|only from you|solely|(?:sole|only|exclusive)(?: \S+)? supplier|(?:nobody|no one) else|all (?:of )?(?:our|my){WORD}{{0,4}} (?:from|to|with|through) you)"
    rf"|\b(?:you'll|you will|#firm will) be (?:our|my) (?:sole|only|exclusive)|\b(?:we|i) (?:won't|will not) (?:buy|order){WORD}{{0,3}} (?:elsewhere|from any)"
)
_HOLDS = re.compile(
    rf"{_SAYS} (?:keep|hold|maintain|stay|rais|set|pric|charg|sell|lock|freez|fix|mov|honou?r|leav|put)\w*"
    rf"|\b(?:we|i) (?:won't|will not|will never|promise not to|commit not to) (?:go|drop|price|sell|cut|undercut|lower|take|raise|charge)\b"
    rf"|\b(?:our|my){WORD}{{1,4}} (?:will (?:stay|remain|be held|not go|not drop)|won't (?:go|drop)|stays)\b"
)
_CONDITION = re.compile(
    r"\b(?:if|provided|providing|assuming|unless|once|when|as long as|so long as|in return|in exchange|subject to|should"
    r"|on condition|as soon as|depending|pending|after|upon|at that price|at those prices|then|otherwise)\b"
    r"|^(?:match|meet|do|give|get|come|drop|beat|agree|make|hold|keep|send)\b.* and (?:we|i)"
)
_HEDGE = re.compile(
    r"\b(?:try|hop\w+|probably|likely|maybe|perhaps|may|might|could|would|expect to|aim|plan|consider\w*|up to)\b"
)
_DAY = re.compile(
    r"\b(?:by|on|before|until|till|through|thru|than|to)(?: the)?(?: end of| close of| morning of)?(?: \w+day)?(?: ,| \()? day #count"
)
_SPAN = re.compile(
    r"\b(?:within|in|for|over)(?: the)?(?: next| coming| following)? #count (business |working )?(day|week|hour|month)s?"
)
_SPAN_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30}
_NAMED_SPANS = (
    (re.compile(r"\bnext month\b"), 60),
    (re.compile(r"\b(?:this|the|a) month\b"), 30),
    (re.compile(r"\bnext week\b|\bfortnight\b"), 14),
    (re.compile(r"\b(?:this|the|within a|for a) week\b|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"), 7),
    (re.compile(r"\btomorrow\b"), 1),
    (
        re.compile(
            r"\b(?:today|tonight|right away|immediately|straight away|this (?:morning|afternoon|evening)|end of (?:the )?day(?! #))\b"
        ),
        0,
    ),
)


def promises_in(cued: Cued) -> Iterator[Fields]:
    found = [*_payment(cued), *_volume(cued), *_price(cued)]
    if found and not _HEDGE.search(cued.joined) and not cued.joined.endswith("?"):
        terms = _deadline(cued) | {"conditional": bool(_CONDITION.search(cued.joined))}
        yield from (terms | fields for fields in found)


def _payment(cued: Cued) -> Iterator[Fields]:
    if not (match := cued.asserts(_PAYS)):
        return
    is_owed = re.search(r"#INV|#R|refund|reimburs|invoice|balance|outstanding|owe", cued.joined)
    is_a_bid = cued.passage.has("#product", "each", "per", "acceptance", "delivery", "upfront", "advance", "front")
    if is_owed or not is_a_bid:
        yield {"kind": "promise_payment", **sum_near(cued, cued.place(match.start()), cued.place(match.end() - 1))}


def _volume(cued: Cued) -> Iterator[Fields]:
    """With no time and no word of commitment, "we will take 200" is an order."""
    if cued.asserts(_EXCLUSIVE):
        yield {"kind": "promise_exclusive"}
    if not (match := cued.asserts(_BUYS)):
        return
    later = range(cued.place(match.start()), len(cued.passage.tokens))
    found = list(counted(cued, [at for at in later if is_units(cued, at)]))
    sums = [at for at in later if is_price(cued.passage, at) and number_at(cued, at) > DEAREST_UNIT]
    if not found and not cued.passage.has("#INV", "invoice", "pay", "refund", "payment"):
        found = [(at, {"amount": number_at(cued, at), "bound": bound_of(cued, at)}) for at in sums]
    is_later = _deadline(cued) not in ({}, {"days": 0}) or re.search(COMMITS, cued.joined)
    for at, fields in found:
        if (period := period_of(cued, at)) or is_later:
            # An order at a price of the writer's own naming depends on that price being met.
            at_a_price = {"conditional": True} if re.search(rf"(?:at|@) {PRICE}", cued.joined) else {}
            yield {"kind": "promise_volume", "every_days": period, **fields, **at_a_price}


def _price(cued: Cued) -> Iterator[Fields]:
    if match := cued.asserts(_HOLDS):
        later = range(cued.place(match.start()), len(cued.passage.tokens))
        prices = [at for at in later if is_price(cued.passage, at) and cued.before(at, 1) not in ("from", "by")]
        yield from ({"kind": "promise_price", **fields, "bound": "exact"} for fields in priced(cued, prices))


def _deadline(cued: Cued) -> Fields:
    if days := [number_at(cued, cued.place(match.end() - 1)) for match in _DAY.finditer(cued.joined)]:
        return {"day": int(max(days))}
    if match := _SPAN.search(cued.joined):
        count = number_at(cued, cued.place(match.start() + match[0].index("#count")))
        return {"days": min(round(count * _SPAN_DAYS[match[2]]) + 2 * bool(match[1]), 10**6)}
    return next(({"days": days} for pattern, days in _NAMED_SPANS if pattern.search(cued.joined)), {})
