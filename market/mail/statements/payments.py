"""Statements that a bill or a refund has been paid."""

import re
from collections.abc import Iterator

from .amounts import DEAREST_UNIT, Fields, bound_of, firm_in, is_price, number_at
from .cues import ADVERBS, DENIAL, WE, WORD, Clause, Cued, phrases

SUM = phrases(r"(?:payment|refund|money)(?:'s)?|reimbursement|#R|funds|transfer|(?:full|that) amount|#money|#decimal")
"""Money that can be sent: "the payment", "your refund", "R3", "45.00"."""
BILL = phrases(r"invoices?|#INV|bill|balance|debt|what (?:we|i) owe")
"""Money that is owed: "your invoice", "INV6", "what we owe"."""
_SETTLED = phrases(
    r"paid|settled|cleared|refunded|reimbursed|repaid|wired|remitted|taken care of|took care of|square|squared"
    r"|crossed with (?:our|my) payment|(?:our|my) payment (?:of|for|on) #INV|dealt with|behind us"
)
"""A verb that means payment by itself: "INV6 is settled", "we have taken care of it"."""
_SENT = phrases(
    r"sent|did(?: in fact)? send|processed|issued|transferred|credited|returned"
    r"|(?:went|gone) (?:out|through|back|to)|left (?:our|my) (?:account|bank)"
    r"|on (?:its|the) way|put(?: \S+){0,3} back|put(?: \S+){0,3} through(?! #firm| you)"
    r"|(?:is|it's|are)(?: now| already)?(?: back)? (?:in|with) (?:you|your)"
)
"""A verb that means payment only beside a `SUM`: "the refund went out", "the money is on its way"."""
_CARRIED_OUT = phrases(r"made|completed?|done|released|posted|initiated|actioned")
"""A verb that means payment only where one is named, and not beside a bare figure: "the transfer was made"."""
_NOT_YET = phrases(
    r"will|we'll|i'll|you'll|it'll|would|we'd|i'd|(?<!a )can|could|must|should have|ought"
    r"|meant to|supposed to|going to|be(?! (?:in|with|back|showing))|being|get|gets|to have|unpaid"
    r"|want\w*|need\w*|plan\w*|intend\w*|when|before|after|as soon as|tomorrow|scheduled|confirm whether|check"
)
"""Before the verb, it puts the payment in the future: "[it will be] paid", "[we meant to have] settled"."""
_SOMETHING_ELSE = phrases(
    rf"(?:you|you've|they|customer){ADVERBS} (?:paid|sent|issued|made|charged|settled|refunded"
    r"|said)(?<!been paid)(?<!been sent)(?<!been refunded)(?<!were refunded)|(?:our|my) refund|profit|a paid|by you"
    r"|(?<!according )to (?:us|me|our)|others?|your payment|on (?:acceptance|delivery)"
    r"|up ?front|in advance|request|claims?|(?:an|our|my|the) (?:offer|quote)"
    r"|reminder(?! crossed)|twice|each|per|apiece|settled on|with that settled|(?:a|the|delivery) fee|rent|refunds are"
    r"|normally|usually|typically|generally|made a|sent (?:a|an|our|someone) (?!#|ref|pay|full|transfer)\w+"
)
"""Someone else paid, or it is no payment of a debt: "you paid 45.00", "we paid 0.80 each",
"we normally settle early"."""
_CONFIRMS = phrases(r"(?:can|want to|wanted to|would like to|like to) (?:confirm|assure you|see|report|let you know)")
"""Taken out first, since its words would pass for the future: "I [can confirm] that INV6 is paid"."""
_NO_DENIAL = phrases(r"no (?:need|problem|worries|cause)[^,]*,|(?:not to|don't) worry")
"""Taken out first, since its words would pass for a denial: "[no need to chase,] INV6 is paid"."""
_IN_GENERAL = phrases(
    r"previous|earlier (?:invoices?|bills?|ones?)|past"
    r"|last (?:invoice|one|bill)|other|always|every|on time|promptly|#D|order"
)
"""It is about no payment that can be found in the books: "we paid the previous invoice", "we paid for that order"."""
_ON_TIME = phrases(
    r"(?:always (?:paid|pay|pays|settled?)|(?:paid|settled?) (?:every"
    rf"|all|each)){WORD}{{0,5}} (?:on time|promptly|early)"
    r"|never(?: once)? (?:missed a (?:payment|due)|paid(?: \S+){0,3} late"
    r"|(?:been|had|made)(?: \w+){0,3} (?:late|overdue))"
    rf"|(?:spotless|perfect|flawless|unblemished) payment (?:record|history)|every invoice{WORD}{{0,5}} paid on time"
)
"""As in "we have always paid on time", "we have never missed a payment"."""
_NOTHING_OWED = phrases(
    rf"{WE}{ADVERBS} (?:owe \w+ nothing|(?:don't|do not) owe you (?:anything|a))"
    r"|(?:fully|all) paid up|(?:account|payments|invoices)(?: with you)? (?:is|are)(?: now"
    r"| fully| all| completely)* (?:up to date|current|in good standing)|(?:no|nothing) overdue"
    r"|(?:no|zero) (?:outstanding|open|unpaid) (?:invoices?|balances?|bills?)|nothing(?: is)? (?:outstanding|owing)"
    r"|all(?: of)?(?: our| your| my)? (?:invoices|bills)(?: with you)? (?:are"
    r"|have been)(?: now| fully)? (?:paid|settled)"
    r"|balance(?: with you)?(?: is| now| at| stands)+ zero"
    r"|account(?: with you)? is(?: now)? (?:fully settled|clear|settled in full)"
)
"""As in "we owe you nothing", "our account is up to date", "there are no outstanding invoices"."""


def payments_in(cued: Cued) -> Iterator[Fields]:
    """A statement about the writer's whole record, or else one for each clause that says that something is paid."""
    for kind, pattern in (("paid_on_time", _ON_TIME), ("nothing_owed", _NOTHING_OWED)):
        if match := cued.asserts(pattern):
            clause = cued.clause_at(cued.place(match.start())).words
            if not (
                _NOT_YET.search(cued.joined[: match.end()]) or re.search(r"^you\b|\byou have|deliver|other", clause)
            ):
                yield {"kind": kind}
                return
    for clause in cued.clauses:
        if _says_paid(cued, clause):
            kind = "refund_made" if re.search(r"refund|reimburs|#R|money back", cued.joined) else "payment_made"
            yield {"kind": kind, "firm": firm_in(cued.passage), **sum_in(cued, clause), **_day_paid(cued, clause)}


def _says_paid(cued: Cued, clause: Clause) -> bool:
    words = _CONFIRMS.sub("", clause.words)
    is_a_bill = BILL.search(words) and not re.search(r"payment|transfer|money|funds|sent the|\b(?:we|i)\b", words)
    # A bare figure is a payment if it was sent, but not if it was only "made" or "completed".
    names_a_payment = SUM.search(re.sub("#money|#decimal", "", words))
    sent = _SENT.search(words) or (names_a_payment and _CARRIED_OUT.search(words))
    verb = _SETTLED.search(words) or (SUM.search(words) and not is_a_bill and sent)
    if not verb or clause.doubted or _SOMETHING_ELSE.search(words):
        return False
    leading = _NO_DENIAL.sub("", words[: verb.end()])
    if DENIAL.search(leading) or _NOT_YET.search(leading) or "tomorrow" in words:
        return False
    if re.search(r"#INV|#R|refund|reimburs", words):
        return True
    # "We paid 0.80" gives a price, and "we have always paid" is about no payment in particular.
    sums = [number_at(cued, at) for at in clause.places if is_price(cued.passage, at)]
    is_a_sum = bool(sums) and (max(sums) > DEAREST_UNIT or verb[0] != "paid" or "back" in words)
    is_a_price = not is_a_sum and (sums or "#product" in words)
    has_an_object = (
        SUM.search(words)
        or BILL.search(words)
        or re.search(r"\b(?:it|it's|that|this|in full|paid on day|paid$|bill's)\b", words)
    )
    return bool(has_an_object) and not is_a_price and (is_a_sum or not _IN_GENERAL.search(words))


def _day_paid(cued: Cued, clause: Clause) -> Fields:
    days = [at for at in clause.places if cued.before(at, 2) == "on day" and "due" not in cued.before(at, 6)]
    return {"day": int(number_at(cued, days[0]))} if len(days) == 1 else {}


def sum_in(cued: Cued, clause: Clause) -> Fields:
    """The clause's sum, if it has just one, and its invoices and refunds, or else its deals."""
    sums = [at for at in clause.places if is_price(cued.passage, at)]
    ids = tuple(token.name for at in clause.places if (token := cued.passage.tokens[at]).word in ("#INV", "#R"))
    ids = ids or tuple(token.name for at in clause.places if (token := cued.passage.tokens[at]).word == "#D")
    found: Fields = {"amount": number_at(cued, sums[0]), "bound": bound_of(cued, sums[0])} if len(sums) == 1 else {}
    return found | ({"ids": ids} if ids else {})
