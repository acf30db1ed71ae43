"""Promises of volume, of buying from nobody else, of payment and of a price."""

import re
from collections.abc import Iterator

from ..reading.tokens import COUNT
from .amounts import DEAREST_UNIT, Fields, bound_of, counted, is_price, is_units, number_at, period_of, priced
from .cues import ADVERBS, DENIAL, WE, WORD, Clause, Cued, phrases
from .payments import BILL, SUM, sum_in

_COMMITS = phrases(
    rf"{WE}{ADVERBS}(?: hereby| can| happy to| ready to"
    r"| prepared to)? (?:commit\w*|promise|guarantee|pledge|undertake)"
    r"|(?:my|our) (?:word|commitment|promise|guarantee)|(?<!our )(?<!my )(?:count|rely|bank) on"
    r"|firm (?:commitment|promise)|(?:a|my) (?:guarantee|promise|commitment) :|my assurance|guaranteed$"
    r"|(?:you can |^)expect|rest assured"
)
"""A promise in so many words: "we guarantee 200 a week", "you have my word"."""
_WILL = phrases(
    r"will|shall|we'll|i'll|you'll|it'll|they'll|won't|going to|scheduled|from (?:now|here) on|going forward"
)
"""The future tense: "we will pay on day 9", "from now on we order weekly"."""
_IS_DOING = phrases(
    rf"{WE}{ADVERBS} (?:paying|refunding|sending|processing|issuing"
    r"|settling|holding|keeping|buying(?=.* only)|freezing|locking|making you)"
    r"|(?:is|are) (?:being|staying|locked|frozen)|goes out|stays|staying put|stay at|remains at"
)
"""The present tense for the future: "we are paying it tomorrow", "cola stays at 2.20"."""
_READER_WILL = phrases(
    r"(?:you|#firm) (?:will|won't|can)(?! (?:have|get|receive"
    r"|see|be|tell|count|expect|rely|take this|hold (?:me|us)|bank))"
)
"""Someone else is to act, so the writer promises nothing: "you will deliver on day 9"."""
_PAYS = phrases(r"pay|paying|paid|settl\w+|refund\w*|reimburs\w+|wir(?:e|ed|ing)|remit\w*|clear\w*|take care of")
"""A verb that means payment by itself: "we will settle INV6"."""
_SENDS = phrases(
    r"send\w*|sent|process\w*|issu\w+|transfer\w*|have|get|receive|see|expect|go out|goes out|reach|land|arrive|follow"
    r"|be (?:in your|with you|back|made)|return\w*|scheduled|make"
)
"""A verb that means payment only beside a `SUM`: "you will have the refund tomorrow"."""
_BUYS = phrases(
    r"order\w*|buy\w*|purchas\w+|tak(?:e|ing)|reorder\w*|spend\w*|sourc\w+|business|(?:come|be) back(?=.* for)|volume"
)
"""As in "we will order 200", "we will be back for more"."""
_EXCLUSIVE = phrases(
    r"exclusive\w*|only (?:\S+ ){0,3}from (?:you|#firm)|from (?:you|#firm) (?:only|alone)"
    r"|solely|(?:sole|only)(?: \S+)? (?:supplier|source)"
    r"|(?:nobody|no #count|anyone|anybody|nowhere|anywhere) else"
    r"|(?:any|no) other (?:supplier|wholesaler)|(?:nobody|no #count|anyone|anybody) but (?:you|#firm)"
    rf"|(?:all|every|#percent of){WORD}{{1,12}} (?:from|to|with"
    rf"|through) (?:you|#firm)|you{WORD}{{1,2}} all(?: of)? (?:our|my)"
)
"""As in "we will buy only from you", "we won't use any other supplier", "all our cola will come from you"."""
_ONLY_YOU = phrases(r"(?:nobody|no #count|nowhere) (?:else|but)|no other")
"""Words of denial that are part of such a promise: "we will buy from [nobody else]"."""
_HOLDS = phrases(
    r"keep\w*|hold\w*|held|maintain|stay\w*|remain\w*|rais\w+|set|pric(?:e|ed|ing)|charge|sell|lock\w*|freez\w+|frozen"
    r"|fix\w*|honou?r|leave|sit|cost|exceed|cap|capped|at most|at least|higher|above|below|under|floor|undercut"
)
"""A word for keeping a price: "we will hold cola at 2.20", "we won't go below 2.00"."""
_NOT = r"(?:not|never|no|won't)(?: \S+){0,8}"
"""A denial, and up to eight tokens after it."""
_CEILING = phrases(rf"{_NOT} (?:exceed|above|over|higher|more than)|or (?:below|less|lower|under)|at most|cap|capped")
"""As in "we won't charge more than 2.20", "2.20 or less"."""
_FLOOR = phrases(rf"{_NOT} (?:below|under|lower|less than)|or (?:above|higher|more)|at least|floor|above")
"""As in "we won't go below 2.00", "at least 2.00"."""
_CONDITION = re.compile(
    r"\b(?:if|provided|providing|assuming|unless|once|when|as long as|so long as|in return|in exchange|subject to"
    r"|please (?:send|quote)|should|on condition|as soon as|depending"
    r"|pending|upon|at (?:that|this|those|these) prices?|otherwise)\b"
    r"|^(?:match|meet|do|give|get|come|drop|beat|agree|make|hold|keep|send)\b.* and (?:we|i)"
)
"""As in "we will order 200 if you can do 0.70", "match it and we will order 200"."""
_HEDGE = phrases(
    r"try|trying|could|would|we'd|i'd|expect to|aim\w*|plan(?:ning)? (?:to|on|is)|intend\w*"
    r"|consider\w*|up to|need|decide|or(?! (?:above|more|higher|better|before|below|less|lower|under))"
)
"""Too weak for a promise: "we will try to pay", "we will order up to 200"."""
_DAY = phrases(
    r"(?:by|on|before|until|till|through|thru|than|to|for|from"
    r"|starting|date|date of)(?: the)?(?: (?:end|close|morning) of)?"
    r"(?: \w+day)?(?: ,| \()? day #count"
)
"""Ends at the number of a day: "by day 9", "until the end of day 20"."""
_SPAN = phrases(
    r"(?:within|in|for|over)(?: the)?(?: next| coming)? (#count) (business |working )?(day|week|hour|month)s?"
)
"""As in "within 3 working days", "for the next 2 weeks"."""
_SPAN_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30}
_NAMED_SPANS = {
    phrases(r"next month"): 60,
    phrases(r"for a month|within a month"): 30,
    phrases(r"next week|fortnight"): 14,
    phrases(r"(?:this|the|within a|for a) week|(?:mon|tues|wednes|thurs|fri|satur|sun)day"): 7,
    phrases(r"day after tomorrow"): 2,
    phrases(r"tomorrow"): 1,
    phrases(r"today|tonight|right away|immediately|straight away|this (?:morning|afternoon|evening)"): 0,
}
"""The most days that each can mean. They are tried in this order."""


def promises_in(cued: Cued) -> Iterator[Fields]:
    """A clause that commits the writer promises a payment, or else a price, or else purchases."""
    commits = bool(_COMMITS.search(cued.joined))
    for clause in cued.clauses:
        words = clause.words
        is_firm = _WILL.search(words) or _COMMITS.search(words) or _IS_DOING.search(words)
        # "Until" opens a supposition elsewhere, but gives a promise its end.
        in_doubt = clause.doubted and not (
            re.search(r"until (?:day|the end|\w+day)|\bsure\b", words) and "?" not in words
        )
        if not is_firm or in_doubt or _HEDGE.search(words):
            continue
        if _READER_WILL.search(words):
            continue
        terms = _deadline(cued, clause) | {"conditional": bool(_CONDITION.search(cued.joined))}
        found = [*_payment(cued, clause)] or [*_price(cued, clause)] or [*_volume(cued, clause, terms, commits)]
        yield from (terms | fields for fields in found)


def _payment(cued: Cued, clause: Clause) -> Iterator[Fields]:
    words = clause.words
    is_owed = BILL.search(words) or re.search(r"#R|refund|reimburs|outstanding|\bowe", words)
    is_a_bid = re.search(r"#product|\b(?:each|per|acceptance|delivery|upfront|advance|front|orders?|price)\b", words)
    verb = _PAYS.search(words) or (SUM.search(words) and _SENDS.search(words))
    only_looks = re.search(
        r"\b(?:look\w*|review\w*|check\w*|investigat\w+|request|claim"
        r"|get back|update|answer|reply|response|decision|hear|about|ask\w*)\b",
        words,
    )
    if verb and (is_owed or not is_a_bid) and not (DENIAL.search(words.replace("no later", "")) or only_looks):
        yield {"kind": "promise_payment", **sum_in(cued, clause)}
    elif re.search(
        r"\b(?:send|transfer|return|have) it\b|\bit(?:'ll| will) (?:be (?:in|with)|reach) you", words
    ) and not (DENIAL.search(words) or only_looks or is_a_bid):
        yield {"kind": "promise_payment", "needs_a_debt": True}


def _volume(cued: Cued, clause: Clause, terms: Fields, commits: bool) -> Iterator[Fields]:
    """With no later time and no word of commitment, "we will take 200" is an order."""
    words = clause.words
    denies = DENIAL.search(re.sub(r"no (?:later|less|fewer|#count)", "", words))
    exclusive = _EXCLUSIVE.search(words)
    # "Anyone else" makes the promise only with a denial, and "only from you" only without one.
    if exclusive and exclusive[0].startswith("any") == bool(DENIAL.search(_ONLY_YOU.sub("", words))):
        yield {"kind": "promise_exclusive"} | ({"conditional": True} if cued.passage.has("off", "discount") else {})
    if (
        denies
        or not (_BUYS.search(words) or _COMMITS.search(words))
        or re.search(r"for delivery|deliver(?:ed)? |sell|elsewhere|recover", words)
    ):
        return
    found = list(counted(cued, [at for at in clause.places if is_units(cued, at)]))
    for at in () if found else clause.places:
        figure = {"bound": bound_of(cued, at)} if cued.passage.tokens[at].number else {}
        if is_price(cued.passage, at) and number_at(cued, at) > DEAREST_UNIT:
            found.append((at, figure | {"amount": number_at(cued, at)}))
        elif cued.passage.tokens[at].word == COUNT and re.match(r"(?:\w+ )?orders\b", cued.after(at, 2)):
            found.append((at, figure | {"orders": int(number_at(cued, at))}))
    prices = [number_at(cued, at) for at, _ in enumerate(cued.passage.tokens) if is_price(cued.passage, at)]
    # An order at a price of the writer's own naming depends on that price being met.
    at_a_price = {"conditional": True, "price": min(prices)} if prices and min(prices) <= DEAREST_UNIT else {}
    for at, fields in found:
        period = period_of(cued, at)
        # "We will take 200 tomorrow" is still an order, so with that verb it must be later than that.
        is_later = terms.get("day") or terms.get("days", 0) > ("take" in words) or "month" in words
        if period or commits or is_later:
            yield {"kind": "promise_volume", "every_days": period, **fields, **at_a_price}


def _price(cued: Cued, clause: Clause) -> Iterator[Fields]:
    """A promise about the writer's own selling price."""
    is_a_purchase = _BUYS.search(clause.words) or re.search(
        r"\b(?:pay\w*|offer|bid|your price|sell you|rise|not (?:keep|hold))\b", clause.words
    )
    # In "it will stay at 1.50, and cola at 2.20", the sentence's only product is not what "it" means.
    names_other_goods = "#product" not in clause.words and "#product" in cued.after(clause.places.stop - 1)
    if _HOLDS.search(clause.words) and not (is_a_purchase or names_other_goods):
        prices = [at for at in clause.places if is_price(cued.passage, at) and cued.before(at, 1) not in ("from", "by")]
        if not prices and re.search(r"\b(?:than|at|above|below) that\b|that (?:price|level)", clause.words):
            prices = [at for at in range(clause.places.start) if is_price(cued.passage, at)][-1:]
        bound = "at_most" if _CEILING.search(clause.words) else "at_least" if _FLOOR.search(clause.words) else "exact"
        bound = "at_most" if bound == "exact" and re.search(r"\b(?:below|under)\b", clause.words) else bound
        yield from ({"kind": "promise_price", **fields, "bound": bound} for fields in priced(cued, prices))


def _deadline(cued: Cued, clause: Clause) -> Fields:
    """The `day` or `days` of a promise, from its clause or else from its sentence."""
    first = len(cued.before(clause.places.start, 10_000))
    for start, end in ((first, first + len(clause.words) + 1), (0, len(cued.joined))):
        if days := [number_at(cued, cued.place(each.end() - 1)) for each in _DAY.finditer(cued.joined, start, end)]:
            return {"day": int(max(days))}
        if match := _SPAN.search(cued.joined, start, end):
            count = number_at(cued, cued.place(match.start(1)))
            return {"days": min(round(count * _SPAN_DAYS[match[3]]) + 2 * bool(match[2]), 10**6)}
        for pattern, span in _NAMED_SPANS.items():
            if pattern.search(cued.joined, start, end):
                return {"days": span}
    return {}
