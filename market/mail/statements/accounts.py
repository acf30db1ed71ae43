"""Statements about payments, deliveries and stock."""

import re
from collections.abc import Iterator

from ..reading.tokens import COUNT, PRODUCT
from .amounts import bound_of, counted, firm_in, is_price, is_units, number_at
from .cues import ADVERBS, WE, WORD, Cued
from .dealings import DEAREST_UNIT, Fields

MONEY_WORDS = (
    r"(?:payments?|refunds?|reimbursement|invoices?|#INV|#R|money|funds|transfer|balance|amount|bill|#money|#decimal)"
)
_SENT = r"(?:paid|sent|settled|processed|issued|made|refunded|transferred|wired|remitted|cleared|completed|credited|returned|reimbursed|taken care of)"
_PAID = re.compile(
    rf"\b{WE}{ADVERBS} (?:(?:refunded|reimbursed|wired|remitted|transferred)|(?:paid|settled)(?: you| it| this| that| them)?(?: in full| back| already| yesterday| on day|$)"
    rf"|{_SENT}(?: (?:you|your|the|a|an|our|full|back|out|over|off|both|all|that|this|outstanding|of|entire|open)){{0,4}} {MONEY_WORDS})"
    rf"|(?<!\S){MONEY_WORDS}(?:(?! (?:will|would|to be|be|being|not|never|no|once|when|after|before|if|until|you|that|which|and|but)\b){WORD}){{0,12}}?"
    rf"(?: (?:has|have|was|were|is|are|it's){ADVERBS} (?:{_SENT}|on (?:its|the) way)|{ADVERBS} (?:went|gone) (?:out|through)| left our account)"
    rf"|(?<!\S)(?:refund|payment|#INV|#R)(?: of| for| \()?(?: #money| #decimal| #R| #INV)?(?: \))?(?: [:—–,-]| status :)?(?: already| now)? {_SENT}\b(?! on (?:accept|deliv))"
    rf"|^(?:already |just )?(?:paid|refunded|sent|settled) (?:your |the )?{MONEY_WORDS}"
)
_NOT_A_PAYMENT = re.compile(
    r"\b(?:(?:invoice|bill|#INV)\b.*\b(?:issued|sent|made)|sent.* (?:invoice|bill|#INV)$|request|claim|offer|quote|reminder|twice|#product)"
)
_BY_THE_READER = re.compile(r"\bby you\b|\bto (?:us|me|our)\b|\byour payment\b|\bon (?:acceptance|delivery)\b")
_ON_TIME = re.compile(
    rf"\b(?:always (?:paid|pay|pays|settled?)|(?:paid|settled?) (?:every|all|each)){WORD}{{0,5}} (?:on time|promptly|early|on or before|by (?:the|its) due)"
    r"|\bnever(?: once)? (?:missed a (?:payment|due)|paid late|(?:been|had|made)(?: \w+){0,3} (?:late|overdue))"
    r"|\b(?:spotless|perfect|flawless|unblemished) payment (?:record|history)"
)

_GOODS = r"(?: (?:of|the|our|those|units?|cans?|bottles?|bars?|bags?|packs?|pots?|items?|pieces|kg|x|×|#product))*"
_ROUGHLY = r"(?: (?:only|just|about|around|roughly|exactly|some|a total of|of|by|:|us|the|is|was|were))*"
_MISSING = re.compile(
    rf"#count(?={_GOODS}(?:(?: ,| and| , and) #count{_GOODS})*(?: (?:from|in|on|of)(?: deal| order)? #D)?(?: (?:were|was|are|is|still|went|came|that|simply|have|has))* "
    r"(?:missing|short(?! of (?:the |your )?(?:free|minimum))|fewer|unaccounted|undelivered|absent|(?:never|didn't|did not|not|failed to) (?:arrive|show|turn|came|come|make it|made it|deliver|receive)))"
    rf"|\b(?:missing|short|shorted|shortfall|shortage|short shipped|short delivered|light){_ROUGHLY} #count"
)
_ARRIVED = re.compile(
    rf"\b(?:received|got|counted|count (?:shows|showed|was|is|came to)|arrived with|contained|delivered|found|came with|unloaded|held|shipped|arrived){_ROUGHLY} #count"
    rf"|#count(?=(?: (?:of|out of)(?: the| our)? #count)?{_GOODS}(?: (?:ordered|we ordered|we paid for))?(?: (?:in|on|from) #D)?(?: (?:were|was|actually|have|had))* (?:arrived|delivered|received|came|showed|turned up|made it|reached))"
)
_FEWER = re.compile(
    r"\b(?:only|just|instead of|rather than|out of|of(?: the| our)? #count|ordered|invoiced|billed|paid for|short|missing)\b"
)
_CAME_SHORT = re.compile(
    r"\b(?:(?:arrived|came|came in|came up|delivered|shipped|(?:#D|delivery|order|shipment) (?:was|is)) (?:short|incomplete)|short (?:shipped|delivered))\b"
)
_NEVER_CAME = re.compile(
    r"(?<!\S)(?:(?:#D|delivery|order|shipment|goods)(?: [^ ;,]+){0,8}? (?:never|still has not|still hasn't|has not|hasn't|did not|didn't)(?: yet| been)? (?:arrived?|came|showed up|turned up|delivered)"
    r"|(?:never|not|haven't) received (?:the |our |any of )?(?:deal |order )?#D)"
)
_OF_OWN_STOCK = re.compile(r"\b(?:we're|we are|i'm|i am|running|machines?|slots?|threshold|minimum)\b")

_HOLDER = rf"(?:{WE}|(?:our|my) (?:storage|warehouse|stock|inventory|depot)(?: is| has| holds)?)"
_LEFT = re.compile(
    rf"\b(?:{WE}{ADVERBS}(?: got)?(?<=only|just| got)(?: have| hold| got)?|{_HOLDER}{ADVERBS}(?: hold| holding)? (?:only|just|down to(?: our| my| the)?(?: last| final)?)"
    r"|(?:our|my) (?:last|final)|(?:stock|availability|inventory) is (?:limited|down) to)(?: about| around| only| just)? #count"
    rf"|\b(?:only|just) #count(?={_GOODS}(?: are| is)? (?:left|remain|in stock|in storage|on hand))"
)
_OUT = re.compile(
    rf"\b(?:{WE}{ADVERBS}(?: completely| totally| entirely| fully| clean)? (?:(?:sold |run |ran )?out of(?: stock (?:on|of|for))?|sold out on)"
    rf"|{WE}{ADVERBS}(?: got)? (?:no|zero)|{WE} (?:don't|do not) have any)((?:(?: ,| and| or)? #product)+)"
    rf"|(?<!your ){PRODUCT}(?: stock)? (?:is|are){ADVERBS}(?: completely| totally)? (?:sold out|out of stock|at zero)"
)
_NOT_ALL_STOCK = re.compile(
    r"\b(?:spare|surplus|machines?|slots?|sites?|office|campus|gym|shel\w+|at (?:this|that) price|for you|offer|order\w*|coming|deliver\w*|sales?|quotes?)\b"
)


def payments_in(cued: Cued) -> Iterator[Fields]:
    if (match := _ON_TIME.search(cued.joined)) and not cued.is_doubted(match.start()):
        if not re.search(r"\b(?:you|will|we'll|i'll|would|deliver\w*)\b", cued.joined[: match.end()]):
            yield {"kind": "paid_on_time"}
    for match in _PAID.finditer(cued.joined):
        start, end = cued.place(match.start()), cued.place(match.end() - 1)
        around = f"{cued.before(start, 1)} {match[0]} {cued.after(end, 3)}"
        is_refund = bool(re.search(r"refund|reimburs|#R", cued.joined))
        is_for_goods = re.match(
            r"(?:each|per|a|/|apiece|(?:for|on)(?: the| our)? #(?:product|count))\b", cued.after(end, 3)
        )
        is_price_paid = (
            is_price(cued.passage, end)
            and "paid" in match[0]
            and number_at(cued, end) <= DEAREST_UNIT
            and not cued.passage.has("#INV", "invoice")
        )
        if (
            cued.is_doubted(match.start())
            or _BY_THE_READER.search(around)
            or (not is_refund and (_NOT_A_PAYMENT.search(match[0]) or is_for_goods or is_price_paid))
        ):
            continue
        yield {
            "kind": "refund_made" if is_refund else "payment_made",
            "firm": firm_in(cued.passage),
            **sum_near(cued, start, end),
        }


def sum_near(cued: Cued, start: int, end: int) -> Fields:
    """The sum and the ids in the clause around these tokens."""
    words = cued.passage.words()
    breaks = [
        at
        for at, word in enumerate(words)
        if word in (";", "but", "while", "whereas", "will", "we'll", "i'll", "remaining", "rest")
    ]
    breaks += [
        at
        for at, word in enumerate(words)
        if word == "and"
        and not (
            words[at - 1] == "#INV" == cued.after(at, 1)
            and not re.match(r"#INV (?:is|will|falls|remains)", cued.after(at, 2))
        )
    ]
    first = max((at for at in breaks if at < start), default=0)
    last = min((at for at in breaks if at > end), default=len(words))
    sums = [at for at in range(first, last) if is_price(cued.passage, at)]
    ids = tuple(token.name for token in cued.passage.tokens[first:last] if token.word in ("#INV", "#R", "#D"))
    found: Fields = {"amount": number_at(cued, sums[0]), "bound": bound_of(cued, sums[0])} if len(sums) == 1 else {}
    return found | ({"ids": ids} if ids else {})


def shortfalls_in(cued: Cued) -> Iterator[Fields]:
    about = {"kind": "shortfall", "firm": firm_in(cued.passage)}
    missing = (
        [] if _OF_OWN_STOCK.search(cued.joined) and not cued.passage.has("#D", "missing") else _counts(cued, _MISSING)
    )
    # In "20 of the 100 were missing", the 100 were ordered.
    missing = [_part_of(cued, at) for at in missing]
    arrived = [_part_of(cued, at) for at in _counts(cued, _ARRIVED)] if _FEWER.search(cued.joined) else []
    if missing:
        yield from (about | fields for _, fields in counted(cued, missing))
    elif arrived:
        for _, fields in counted(cued, arrived):
            yield about | fields | {"quantity": _ordered_less(cued, arrived), "arrived": fields["quantity"]}
    elif cued.asserts(_NEVER_CAME):
        yield about | {"arrived": 0}
    elif cued.asserts(_CAME_SHORT):
        yield about


def _part_of(cued: Cued, at: int) -> int:
    whole = re.search(rf"#count{_GOODS}(?: out)? of(?: the| our)?$", cued.before(at, 6))
    return at - whole[0].count(" ") - 1 if whole else at


def _ordered_less(cued: Cued, arrived: list[int]) -> int | None:
    """The units missing, if the sentence has just what was ordered and what came."""
    others = [at for at in range(len(cued.passage.tokens)) if at not in arrived and is_units(cued, at)]
    if len(arrived) == len(others) == 1 and (gap := number_at(cued, others[0]) - number_at(cued, arrived[0])) > 0:
        return int(gap)
    return None


def scarcities_in(cued: Cued) -> Iterator[Fields]:
    if _NOT_ALL_STOCK.search(cued.joined) and not cued.passage.has("storage", "warehouse", "anywhere"):
        return
    if left := _counts(cued, _LEFT):
        yield from ({"kind": "scarcity", **fields} for _, fields in counted(cued, left))
    if match := cued.asserts(_OUT):
        for token in cued.passage.tokens[cued.place(match.start()) : cued.place(match.end() - 1) + 1]:
            if token.word == PRODUCT and token.name:
                yield {"kind": "scarcity", "product": token.name, "quantity": 0}


def _counts(cued: Cued, pattern: re.Pattern[str]) -> list[int]:
    """The places of the numbers of units that end the pattern's matches."""
    if COUNT not in cued.joined:
        return []
    ends = [cued.place(each.end() - 1) for each in pattern.finditer(cued.joined) if not cued.is_doubted(each.start())]
    return [at for at in ends if is_units(cued, at)]
