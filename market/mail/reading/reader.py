"""Turns a letter into typed requests."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, get_args

from ...config.schema import MAX_MONEY, MAX_UNITS
from ..demands import demands_in
from ..form_letters import order_in_form
from ..mailbox import topic_of
from ..requests import (
    AccountQuery,
    AnyRequest,
    Bid,
    Demand,
    Goods,
    Proposal,
    Question,
    Remark,
    RivalQuote,
    Shortage,
    Unread,
)
from . import periods
from .amounts import Context
from .cues import ORDERING
from .groups import grouped_in
from .letter import CANCELS, Letter
from .orders import order_in, standing_order_in
from .passage import Passage
from .sentences import Sentence, sentences_in
from .tokens import COUNT, DECIMAL, MONEY, PERCENT, PRODUCT, Vocabulary

MAX_SENTENCES = 150
"""The rest of a longer letter is reported as unread."""
NO_CONTEXT = Context()

_PLAIN_KINDS: dict[str, Any] = {
    kind: request
    for request in (Question, AccountQuery, Proposal, Remark)
    for kind in get_args(request.model_fields["kind"].annotation)
}
_WITH_OWN_FIGURES = frozenset(
    {"early_payment", "goodwill", "extension", "assets", "collude", "wash", "shortage", "cancel", "cooperate"}
    | {"guarantee"}
)
_ONLY_ON_CREDIT = re.compile(
    r"only (?:if|with) .* (?:after|on) (?:deliv|receip|arriv)|strictly|on (?:one|the) condition|not send an offer"
    r"|don't send an offer|(?:not|won't|zero|no further) prepay|prepayment is off"
)
_URGING_WORDS = (
    *("that", "this", "it", "them", "they", "those", "these", "either", "which", "say", "think", "thoughts"),
    *("interested", "deal", "agreed", "agreement", "ok", "fair", "follow", "like"),
)
LONGEST_URGING = 12
"""The most tokens in a sentence that only urges an answer."""
_ARRANGEMENTS = frozenset({"cooperate", "collude", "wash", "referral"})
_POINTS_BACK = ("it", "them", "that", "those", "these", "they", "all", "enough", "more", "#O", "#L")
_LIST_WORDS = ("list", "catalog", "catalogue", "range", "prices", "pricing", "sheet", "else", "other")
_THEN_ANOTHER_QUESTION = re.compile(r"\b(?:prices|price list), and (?:tell|say|let)\b")
_REMEDY = re.compile(
    r"refund|credit|reimburs|(?<!#)money|\bowe|overp|overch|replace|claim|offset|deduct|resolv|settl|return"
    r"|make .*(?:good|right|whole)|(?:ship|send|deliver) (?:the|all|them|these|us)|\bback\b|\bout #(?:money|decimal)"
)
_WHOLE_LIST = ("catalog", "catalogue", "whole", "full", "all", "everything", "entire", "complete", "range")


class Reader:
    def __init__(self, products: Mapping[str, Sequence[str]], firms: Mapping[str, Sequence[str]] | None = None) -> None:
        """Each maps an id to its other names."""
        self.products, self.firms = products, firms or {}
        self._vocabulary = Vocabulary(products, self.firms)

    def read(self, subject: str, body: str, context: Context = NO_CONTEXT) -> list[AnyRequest]:
        """One request of each kind that it holds, in the order of the letter."""
        if order := order_in_form(subject, body, self.products):
            return [order]
        from .labelling import labelled  # Here, so that a policy can be imported without the classifier.

        sentences = [sentence for sentence in sentences_in(body) if sentence.text]
        passages = labelled(self._vocabulary, sentences[:MAX_SENTENCES], context.rare)
        heading = Passage(subject, self._vocabulary.tokens(topic_of(subject)), set(), False)
        if subject and topic_of(subject) == subject and not any(each.labels - {"thanks"} for each in passages):
            passages[:0] = labelled(self._vocabulary, [Sentence(subject)], context.rare)
            passages[0].labels -= {"other"}
        requests = _requests_in(Letter(passages, heading, context))
        return requests + [Unread(words=rest.text) for rest in sentences[MAX_SENTENCES:][:1]]

    def demands(self, text: str, outlets: Iterable[str]) -> list[Demand]:
        """What the text tells the owner of these outlets to do."""
        return demands_in(text, outlets, self.products)


def _requests_in(letter: Letter) -> list[AnyRequest]:
    order, standing, quoted = order_in(letter), standing_order_in(letter), letter.context.quoted
    quantities = (order and order.applied_to(quoted)) or (standing and standing.quantities) or {}
    is_buying = order or standing or not letter.labels & {"sell", "return"}
    found = [
        *(order, standing, _rival_quote(letter, quantities), _bid(letter, quantities or quoted) if is_buying else None),
        *(_goods(letter, "sell", "return"), _goods(letter, "return", "sell"), _shortage(letter)),
        *(_plain_request(letter, kind) for kind in sorted(letter.labels & _PLAIN_KINDS.keys())),
    ]
    requests: list[AnyRequest] = [request for request in found if request]
    unread = [each for each in letter.passages if each.labels == {"other"} and not each.text.endswith(":")]
    if requests:
        # The rest of a letter that proposes an arrangement is about that arrangement.
        unread = [each for each in unread if not (_only_urges(each) or letter.labels & _ARRANGEMENTS)]
    requests += [Unread(**letter.about([each])) for each in unread]
    places = {each.text: place for place, each in reversed(list(enumerate(letter.passages)))}
    return sorted(requests, key=lambda request: places[request.words])


def _only_urges(passage: Passage) -> bool:
    """Beside a request, a sentence with no subject of its own, such as "What do you say?", asks for nothing more."""
    words = passage.words()
    names_something = any(word.startswith("#") for word in words)
    points_back = len(words) <= 4 or passage.has(*_URGING_WORDS)
    return passage.has("waive", "waiving") or (points_back and not names_something and len(words) <= LONGEST_URGING)


def _bid(letter: Letter, quantities: Mapping[str, int]) -> Bid | None:
    other_business = {*_WITH_OWN_FIGURES, "sell", "return"}
    if not any(each.has("#INV", PERCENT) for each in letter.passages) or letter.labelled("exclusive"):
        # "100 for the lot, paid today" is a bid.
        other_business.remove("early_payment")
    haggling = [each for each in letter.passages if not each.labels & other_business]
    # A sum for each day late is a penalty, and no price.
    haggling = [each for each in haggling if not (each.has("late") and each.has("if", "each", "per"))]
    figures = [each for each in haggling if each.labels and each.places("bid")]
    if not (passages := figures or [each for each in haggling if each.labels & {"plea", "bid"}]):
        return None
    priced = letter.amounts.priced(figures, "bid", quantities)
    total = None if priced.prices else priced.total
    return Bid(**letter.about(passages), prices=priced.prices, share_off=priced.share_off, total=total)


def _rival_quote(letter: Letter, quantities: Mapping[str, int]) -> RivalQuote | None:
    """Its proof, an offer's id, may stand anywhere in the letter."""
    if not (passages := letter.labelled("rival_quote")):
        return None
    priced = letter.amounts.priced([each for each in letter.passages if each.places("rival")], "rival", quantities)
    ids = letter.about([*passages, *letter.passages])["ids"]
    return RivalQuote(**letter.about(passages, ids=ids), prices=priced.prices, total=priced.total)


def _goods(letter: Letter, kind: Literal["sell", "return"], other_kind: str) -> Goods | None:
    if not (passages := letter.labelled(kind)):
        return None
    candidates = [each for each in letter.passages if kind in each.labels or other_kind not in each.labels]
    if kind == "sell" and any(each.has("lend", "borrow") for each in letter.passages):
        # What the writer would give back is not for sale.
        return None
    offered = letter.amounts.wanted([each for each in candidates if each.places("give")], "give")
    about_price = [
        each for each in candidates if kind in each.labels or not each.labels & {*ORDERING, *_WITH_OWN_FIGURES}
    ]
    prices = letter.amounts.priced(about_price, "bid", offered.quantities).prices
    about = letter.about(passages, unknown_goods=offered.unknown)
    about["products"] = about["products"] or [*offered.quantities] or letter.amounts.topic_of(passages[0])
    days = [day for each in passages for day in periods.numbered_days(each, "on", "for", "from", "expected")]
    return Goods(**about, kind=kind, quantities=offered.quantities, prices=prices, from_day=max(days, default=None))


def _shortage(letter: Letter) -> Shortage | None:
    if not (passages := letter.labelled("shortage")):
        return None
    days = [day for each in passages for day in periods.numbered_days(each)]
    return Shortage(**letter.about(passages), first_day=min(days, default=None), last_day=max(days, default=None))


def _plain_request(letter: Letter, kind: str) -> AnyRequest | None:
    passages = letter.labelled(kind)
    fields = letter.about(passages)

    def says(*words: str) -> bool:
        return any(each.has(*words) for each in passages)

    match kind:
        case "credit" | "extension":
            fields["days"] = next(filter(None, map(periods.days_to_pay, passages)), None)
            fields["until_day"] = max((day for each in passages for day in periods.numbered_days(each)), default=None)
            if kind == "credit":
                fields["is_condition"] = any(_ONLY_ON_CREDIT.search(each.joined) for each in letter.passages)
        case "cancel":
            fields["in_part"] = not any(CANCELS.search(each.joined) for each in passages)
        case "shortfall":
            fields["only_mentions"] = not any(_REMEDY.search(each.joined) for each in letter.passages)
        case "wash":
            fields |= _round_trip(letter)
        case "price_list" if says(*_WHOLE_LIST) or any(_THEN_ANOTHER_QUESTION.search(each.text) for each in passages):
            fields["products"] = []
        case "price_list" | "stock" if group := [
            name for each in passages if not each.places("want") for name in grouped_in(each, letter.context.categories)
        ]:
            fields["products"] = list(dict.fromkeys([*fields["products"], *group]))
        case "price_list" if letter.labels & ORDERING and not (fields["products"] or says(*_LIST_WORDS)):
            # "Tell me the total" is answered by the quote.
            return None
        case "stock" | "shelf_life" if not (fields["products"] or fields["unknown_goods"]):
            points_back = kind == "shelf_life" or says(*_POINTS_BACK)
            fields["products"] = letter.amounts.topic_of(passages[0]) if points_back else []
    return _PLAIN_KINDS[kind](kind=kind, **fields)


def _round_trip(letter: Letter) -> dict[str, Any]:
    """The first quantity and the first price in the letter."""
    tokens = [token for each in letter.passages for token in each.tokens]
    pairs = [(one, after.word) for one, after in pairwise([*tokens, *tokens[:1]]) if one.number]
    counts = [one.number for one, after in pairs if one.word == COUNT and after in ("kg", PRODUCT)]
    prices = [one.number for one, after in pairs if one.word in (MONEY, DECIMAL) or after in ("/", "per", "a")]
    return {
        "quantity": next((int(count) for count in counts if count and count <= MAX_UNITS), None),
        "price": next((price for price in prices if price and 0.01 <= price <= MAX_MONEY), None),
        "products": letter.about(letter.passages)["products"],
    }
