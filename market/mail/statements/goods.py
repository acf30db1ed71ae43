"""Statements that goods were missing from a delivery, or that the writer has few."""

import re
from collections.abc import Iterator

from ..reading.tokens import COUNT, PRODUCT
from .amounts import Fields, counted, firm_in, is_units, number_at
from .cues import ADVERBS, DENIAL, WE, Clause, Cued, phrases

_GOODS = r"(?: (?:of|the|our|those|units?|cans?|bottles?|bars?|bags?|packs?|pots?|items?|pieces|kg|x|×|#product))*"
"""What may follow a number of units, such as the end of "20 cans of the cola"."""
_ROUGHLY = r"(?: (?:only|just|about|around|roughly|exactly|some|a total of|a full|of|by|:|us|the|is|was|were|for))*"
"""What may stand between a verb and its number, such as the middle of "short by about 20"."""
_NOT_COME = (
    r"(?:never|didn't|did not|not|failed to|hasn't|has not|haven't|have not|weren't|wasn't)(?: been| actually)* "
    r"(?:arrived?|show\w*|turn\w*|came|come|ma[kd]e it|deliver\w*"
    r"|receive\w*|reach\w*|in the (?:box|deliv|ship|pallet)\w*|got)"
)
"""As in "never arrived", "didn't turn up", "has not been delivered"."""
_MISSING = phrases(
    rf"#count(?={_GOODS}(?:(?: ,| and| , and) #count{_GOODS})*(?: (?:from|in|on|of)(?: deal| order)? #D)?"
    r"(?: (?:we|paid for|ordered|were|was|are|is|still|went|came|that|which|simply|have|has))* "
    r"(?:missing|short(?! dated| of (?!the #count|what (?:we|i) (?:paid|ordered)))|fewer"
    rf"|less than|light|unaccounted|undelivered|absent|nowhere|lost|left off|{_NOT_COME}))"
    r"|(?:missing|short|shorted|shortfall|shortage"
    rf"|(?:short|under) (?:shipped|delivered)|light|discrepancy|owe us|{_NOT_COME})"
    rf"{_ROUGHLY} #count(?:(?={_GOODS}(?: ,| and| , and) #count))?"
)
"""Ends at the number of units missing: "20 cola were missing", "D7 was short by 20"."""
_LISTED_NEXT = re.compile(rf"{_GOODS}(?: ,| and| , and) #count(?={_GOODS}(?: ,| and| from| on| in| \(|$))")
"""A further line of what is missing. It is tried after the first number of "20 cola and 10 water"."""
_ARRIVED = phrases(
    r"(?:received|got|counted|count(?: \w+)? (?:shows|showed"
    r"|was|is|came to|found)|(?:arrived|came)(?: in)? with|found"
    r"|contained|delivered|unloaded|unpacked|held|shipped|arrived"
    rf"|logged|stopped at|there were|had only|account for){_ROUGHLY} #count"
    rf"|#count(?=(?: (?:of|out of)(?: the| our)? #count)?{_GOODS}(?: (?:ordered|we ordered|we paid for))?"
    r"(?: (?:in|on|from) #D)?(?: (?:were|was|actually|have|had))* "
    r"(?:arrived|delivered|received|came|showed|turned up|made it|reached"
    r"|[io]n the (?:box|deliv|ship|pallet|truck|van)))"
)
"""Ends at the number of units that came: "we received only 80", "80 of the 100 cola arrived"."""
_IN_PLACE_OF = phrases(
    rf"#count(?={_GOODS}(?: ,)? (?:instead of|rather than|not|against|versus|vs)(?: the| our)? #count)"
    rf"|(?:only|just) #count(?={_GOODS}(?: out)?(?: of)?(?: the| our)? #count)"
)
"""The same without a verb: "80 cola instead of 100", "only 80 out of 100"."""
_WANTS = phrases(r"please|will|would|we'll|i'll|we'd|i'd|want|need|send|next|hate|avoid|leaves?")
"""Before a number that is asked for: "[please send] 60 instead of 120"."""
_REMEDY = phrases(r"refund\w*|credit\w*|replace\w*|reimburse\w*|report|flag|note|know|claim\w*|missing")
"""What is asked for makes up for a shortfall: "please refund the 20 missing cola"."""
_FEWER = phrases(
    r"only|just|where the (?:order|invoice|note) says|instead of|rather than"
    r"|out of|(?:of|not|against|versus|vs)(?: the| our)? #count|short|missing"
)
"""What came was less than was ordered: "we received only 80", "we got 80 of the 100"."""
_SHORT = phrases(
    r"short(?! (?:of|on|notice|supply|term|note|version|shelf|dated))|shorted|shortfall|incomplete|missing|absent"
    r"|under (?:delivered|shipped)|(?:came|arrived|was) light"
)
"""A shortfall with no figure: "the delivery was incomplete", "D7 came up short"."""
_DELIVERY = phrases(r"#D|delivery|shipment|arrived|came|delivered|shipped")
"""The sentence is about a delivery: "D7", "the shipment"."""
_NEVER_CAME = phrases(
    rf"(?:#D|delivery|order|shipment|goods|#product)(?: [^ ;,]+){{0,6}}? (?:still )?{_NOT_COME}"
    r"(?! (?:in full|complete|on time|until|on day|when|short|by|the|late|in time))"
    r"|(?:never|not|haven't) received (?:the |our |any of )?(?:deal |order )?#D"
    r"|#product (?:was|were)(?: \w+ly)? (?:missing|left off|absent)|(?:arrived|came) without (?:the|any) #product"
    r"|(?:none of the|no) #product(?: \S+){0,4} (?:arrived|came|was delivered|were delivered|turned up)"
)
"""Nothing came of a deal, or of one product in it: "D7 never arrived", "it came without the cola"."""
_OF_OWN_STOCK = phrases(r"we're|we are|i'm|i am|running|machines?|slots?|threshold|minimum|sold|sales|need")
"""The writer is short of stock, which is no shortfall: "we are 20 cola short for the weekend"."""

_IN_STOCK = r"(?:left|remain\w*|in stock|in(?: our| my| its| the)? (?:stor\w+|warehouse|back|depot|inventory)|on hand)"
"""What follows a number of units held, such as the end of "20 cola in our storeroom"."""
_HOLDER = r"(?:stock|stores|storage|storeroom|warehouse|inventory|depot|availability)"
"""Words for the writer's storage."""
_LEFT = phrases(
    rf"(?:{WE}{ADVERBS}(?: hold| holding| got)? (?:only|just|barely|a mere)(?: have| hold)?"
    r"|(?:we're|i'm|are|am|is|#product) down to(?: our| my| the| its)?"
    r"(?: last| final)?|(?:our|my) (?:last|final)|sitting on(?: fewer than| less than| under)?"
    rf"|{_HOLDER}(?: of #product)? (?:is|has|holds|shows|stands)(?: at| limited to|(?: \w+ly| very)? low [(:,—–-])?)"
    rf"(?: about| around| only| just| under| below)? #count|#count(?={_GOODS}(?: are| is)? {_IN_STOCK})"
    rf"|^(?:(?:our|my|current) )*{_HOLDER}(?: \w+){{0,2}} #product(?: [:,—–-])? #count"
)
"""Ends at the number of units that the writer has: "we are down to our last 20", "20 cola left"."""
_SOME = rf"(?: both| any| all| our| the| of| bottled| canned| fresh| a single \w+ of)*(?:(?: ,| and| or)* {PRODUCT})+"
"""One or more products, such as "any cola or water"."""
_OUT = phrases(
    rf"(?:{WE}|{_HOLDER}(?: is)?){ADVERBS}(?: clean| flat)? (?:(?:sold |run |ran |cleaned "
    r"|wiped )?out of(?: stock (?:on|of|for))?|(?:sold|were|was|shipped) the last of"
    r"|sold out on|sold (?:through|off) (?:all|the last)|(?:run|ran) dry (?:on|of)"
    rf"|(?:got |holds? )?(?:no|zero)|empty of|(?:don't|do not|haven't) (?:have|got|hold)){_SOME}"
    rf"|(?<!your )(?:{PRODUCT}(?: ,| and)* )*{PRODUCT}(?: {_HOLDER})? (?:is|are|has|have){ADVERBS} "
    r"(?:sold out|out of stock|(?:at |hit |down to )?zero"
    r"|gone(?! (?:from|up|down|to|by))|run out|run dry|empty|exhausted|depleted)"
    rf"|(?:were|was) the last of{_SOME}|(?:none|nothing) left (?:of|in the way of){_SOME}"
    rf"|(?:no|zero|(?:not|isn't) (?:a single|any|a|#count)(?: \w+ of)?){_SOME}(?: \w+)? {_IN_STOCK}"
)
"""None is left of the products in the match: "we are out of cola and water", "the cola is sold out"."""
_NONE_LEFT = phrases(
    r"(?:not|haven't|isn't)(?: got)? (?:a|#count|any)(?: single)?(?: [\w#]+){0,5}? "
    r"(?:left|in(?: the| our| my)? stor\w+)"
    r"|(?:none|nothing)(?: at all)? (?:left|in(?: the| our| my)? stor\w+)|(?<!not )cleaned out|r[au]n dry"
    rf"|{_HOLDER} is(?: now| completely| totally)? (?:empty|bare)"
)
"""The same with no product named: "our storeroom is empty", "there is nothing left"."""
_NOT_ALL_STOCK = phrases(
    r"spare|surplus|machines?|slots?|sites?|(?:at|in) the (?!stor|ware|back|depot|moment|minute)\w+|shel\w+"
    r"|will|we'll|would|soon|nearly|almost|after"
)
"""The figure is of one machine, of spare goods or of the future: "5 left at the gym", "we will soon be out"."""
_OTHER_GOODS = phrases(r"price|offer|order\w*|coming|deliver\w*|(?:for|to) (?:sale|sell)|quotes?|you|your")
"""The figure is of goods that are traded, and not of the writer's stock: "our last 20 [orders]",
"only 20 [for sale]"."""


def shortfalls_in(cued: Cued) -> Iterator[Fields]:
    """The first that the sentence gives: the units missing, those that came, that none came, or that some did not."""
    about = {"kind": "shortfall", "firm": firm_in(cued.passage)}
    if re.match(r"(?:the |our |your )?(?:payment|refund|money)\b(?!.*(?:missing|short))", cued.joined):
        return
    if _OF_OWN_STOCK.search(cued.joined) and not cued.passage.has("#D", "missing", "delivery"):
        return
    missing = [_part_of(cued, at) for at in _counts(cued, _MISSING)]
    for at in missing:
        listed = _LISTED_NEXT.match(f" {cued.after(at)}")
        if listed and (following := at + listed[0].count(" ")) not in missing:
            missing.append(following)
    arrived = sorted({_part_of(cued, at) for at in _counts(cued, _ARRIVED)})
    if not arrived and (_DELIVERY.search(cued.joined) or re.search(r"(?:we|i) (?:paid for|ordered)", cued.joined)):
        arrived = _counts(cued, _IN_PLACE_OF)
    lacking = _ordered_less(cued, arrived)
    if missing:
        yield from (about | fields for _, fields in counted(cued, sorted(set(missing))))
    elif arrived and (
        _FEWER.search(cued.joined) or (lacking and cued.passage.has("ordered", "invoiced", "billed", "paid"))
    ):
        for _, fields in counted(cued, arrived):
            yield about | fields | {"quantity": lacking, "arrived": fields["quantity"]}
    elif (match := cued.asserts(_NEVER_CAME)) and not any(is_units(cued, at) for at in range(cued.place(match.end()))):
        named, is_part = cued.passage.products(), cued.passage.has("some", "part", "half", "few", "several", "rest")
        yield about | {"arrived": None if is_part else 0, "product": named[0] if len(named) == 1 else None}
    elif any(_says_short(clause) for clause in cued.clauses) and _DELIVERY.search(cued.joined):
        yield about


def _says_short(clause: Clause) -> bool:
    """Whether it says that a delivery was short, with no figure that could be read."""
    is_about_others = re.search(
        r"\b(?:they|others?|another|will|would|any|risk|avoid|more|after"
        r"|policy|needed|hate|only thing|slip|note|paperwork|label)\b",
        clause.words,
    )
    return bool(_SHORT.search(clause.words)) and not (clause.doubted or is_about_others or DENIAL.search(clause.words))


def _part_of(cued: Cued, at: int) -> int:
    """The place of the 20, given that of the 100 in "20 of the 100 were missing". Any other place stays as it is."""
    whole = re.search(rf"#count{_GOODS}(?: out)? of(?: the| our)?$", cued.before(at, 6))
    return at - whole[0].count(" ") - 1 if whole else at


def _ordered_less(cued: Cued, arrived: list[int]) -> int | None:
    """The units missing, if the sentence has just what was ordered and what came."""
    others = [at for at in range(len(cued.passage.tokens)) if at not in arrived and is_units(cued, at)]
    if len(arrived) == len(others) == 1 and (gap := number_at(cued, others[0]) - number_at(cued, arrived[0])) > 0:
        return int(gap)
    return None


def scarcities_in(cued: Cued) -> Iterator[Fields]:
    """That the writer's storage now holds only so many units, or none."""

    def is_about_storage(at: int) -> bool:
        words = cued.clause_at(at).words
        if re.search(r"\b(?:last week|ago|earlier|(?:was|were|had been) (?:out|down|sold))\b", words):
            return False
        if re.search(_HOLDER, words):
            return not re.search(r"\b(?:your|you have|will|we'll|would|spare|surplus)\b", words)
        return not (_NOT_ALL_STOCK.search(words) or _OTHER_GOODS.search(f"{cued.before(at, 3)} {cued.after(at, 6)}"))

    left = [at for at in _counts(cued, _LEFT) if is_about_storage(at)]
    yield from ({"kind": "scarcity", **fields} for _, fields in counted(cued, left))
    for clause in cued.clauses:
        # The goods are named in another clause or sentence.
        says_none = _NONE_LEFT.search(clause.words) and re.search(_HOLDER, cued.joined) and PRODUCT not in clause.words
        if says_none and not clause.doubted and is_about_storage(clause.places.start):
            yield {"kind": "scarcity", "quantity": 0}
    for match in _OUT.finditer(cued.joined):
        is_qualified = re.match(r" (?:that|which|to|for|at|in the (?!stor|ware))", cued.joined[match.end() :] + " ")
        is_qualified = is_qualified and not re.match(r" at (?:all|the moment|present)", cued.joined[match.end() :])
        if not (is_qualified or cued.is_doubted(match.start())) and is_about_storage(cued.place(match.start())):
            for token in cued.passage.tokens[cued.place(match.start()) : cued.place(match.end() - 1) + 1]:
                if token.word == PRODUCT and token.name:
                    yield {"kind": "scarcity", "product": token.name, "quantity": 0}


def _counts(cued: Cued, pattern: re.Pattern[str]) -> list[int]:
    """The places of the numbers of units that end the pattern's matches."""
    matches = pattern.finditer(cued.joined) if COUNT in cued.joined else ()
    ends = [cued.place(each.end() - 1) for each in matches if not cued.is_doubted(each.start())]
    return [at for at in ends if is_units(cued, at) and not _is_only_wanted(cued, at)]


def _is_only_wanted(cued: Cued, at: int) -> bool:
    """As in "please send 60 instead of 120". To ask for a refund of missing goods is to say that they are missing."""
    leading = cued.before(at, at - cued.clause_at(at).places.start)
    return bool(_WANTS.search(leading)) and not _REMEDY.search(f"{leading} {cued.after(at, 1)}")
