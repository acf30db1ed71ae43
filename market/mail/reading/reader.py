"""Turns a letter into typed requests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, get_args

from ...config.schema import MAX_MONEY, MAX_UNITS
from ..demands import demands_in
from ..mailbox import topic_of
from ..requests import (
    AccountQuery,
    AnyRequest,
    Bid,
    Demand,
    Goods,
    Order,
    Proposal,
    Question,
    Remark,
    RivalQuote,
    Shortage,
    StandingOrder,
    Unread,
)
from . import periods
from .cues import ABOUT_THE_PAST, ORDERING
from .figures import Passage
from .labelling import labelled
from .orders import Context, Figures
from .sentences import Sentence, sentences_in
from .tokens import COUNT, DECIMAL, FIRM, MONEY, PRODUCT, Vocabulary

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
)
_KEEPS_THE_REST = frozenset(
    {"rest", "other", "others", "unchanged", "same", "add", "also", "keep", "else", "instead", "not", "remove", "drop"}
    | {"change", "changes", "from", "increase", "reduce", "→"}
)
_SELL_OR_RETURN: tuple[tuple[Any, str], ...] = ("sell", "return"), ("return", "sell")
_PRESSES = frozenset({"that", "it", "them", "say", "think", "thoughts", "interested", "deal", "agreed", "ok", "fair"})
_NARROWS = frozenset({"just", "only", "leave"})
_CANCELS = frozenset(
    {"cancel", "cancelled", "canceled", "cancelling", "cancellation", "scrap", "void", "off", "withdraw"}
)
_POINTS_BACK = frozenset({"it", "them", "that", "those", "these", "they", "all", "enough", "more", "#O", "#L"})
_LIST_WORDS = frozenset({"list", "catalog", "catalogue", "range", "prices", "pricing", "sheet", "else", "other"})
_WHOLE_LIST = frozenset({"catalog", "catalogue", "whole", "full", "all", "everything", "entire", "complete", "range"})


class Reader:
    def __init__(self, products: Mapping[str, Sequence[str]], firms: Mapping[str, Sequence[str]] | None = None) -> None:
        """Each maps an id to its other names."""
        self.products, self.firms = products, firms or {}
        self._vocabulary = Vocabulary(products, self.firms)

    def read(self, subject: str, body: str, context: Context = NO_CONTEXT) -> list[AnyRequest]:
        """One request of each kind that it holds, in the order of the letter."""
        sentences = [sentence for sentence in sentences_in(body) if sentence.text]
        passages = labelled(self._vocabulary, sentences[:MAX_SENTENCES], context.rare)
        heading = Passage(subject, self._vocabulary.tokens(topic_of(subject)), set(), False)
        if subject and topic_of(subject) == subject and not any(each.labels - {"thanks"} for each in passages):
            passages[:0] = labelled(self._vocabulary, [Sentence(subject)], context.rare)
            passages[0].labels -= {"other"}
        requests = _Letter(passages, heading, context).requests()
        return requests + [Unread(words=rest.text) for rest in sentences[MAX_SENTENCES:][:1]]

    def demands(self, text: str, outlets: Iterable[str]) -> list[Demand]:
        """What the text tells the owner of these outlets to do."""
        return demands_in(text, outlets, self.products)


class _Letter:
    def __init__(self, passages: list[Passage], subject: Passage, context: Context) -> None:
        self._passages, self._subject, self._context = passages, subject, context
        self._figures = Figures(passages, subject, context)
        for passage in passages:
            if self._changes_a_placed_order(passage):
                passage.labels = passage.labels - ORDERING | {"cancel"}
            elif "cancel" in passage.labels and {"#O", "#D", "#S"} & {*passage.words()} == {"#O"} and context.quoted:
                # A quote is no order yet, so it is changed or declined.
                passage.labels = passage.labels - {"cancel"} | {"decline" if _CANCELS & {*passage.words()} else "amend"}
        self._labels = {label for each in passages for label in each.labels}
        # The reasons given for a round trip sound like those for a cartel.
        self._labels -= {"collude"} if "wash" in self._labels else set()

    def requests(self) -> list[AnyRequest]:
        order, standing = self._order(), self._standing_order()
        quantities = (order and order.applied_to(self._context.quoted)) or (standing and standing.quantities) or {}
        found: list[AnyRequest | None] = [order, standing, self._rival_quote(quantities), *self._goods()]
        if order or standing or not self._labels & {"sell", "return"}:
            found.append(self._bid(quantities or self._context.quoted))
        found += [self._shortage(), *self._plain_requests()]
        unread = [each for each in self._passages if each.labels == {"other"} and not each.text.endswith(":")]
        # Beside a request, a few words such as "What do you say?" only press it.
        unread = [
            each for each in unread if not any(found) or not (len(each.tokens) <= 7 and _PRESSES & {*each.words()})
        ]
        found += [Unread(**self._about([each])) for each in unread]
        places = {each.text: place for place, each in reversed(list(enumerate(self._passages)))}
        return sorted((request for request in found if request), key=lambda request: places[request.words])

    def _changes_a_placed_order(self, passage: Passage) -> bool:
        if "amend" not in passage.labels or {"add", "#O"} & {*passage.words()}:
            return False
        others = [each for each in self._passages if each.labels & {"amend", "cancel"}]
        names_a_deal = any("#D" in each.words() for each in others) and not any(
            "repeat" in each.labels for each in self._passages
        )
        return "#S" in passage.words() or names_a_deal

    def _with(self, *labels: str) -> list[Passage]:
        return [passage for passage in self._passages if not passage.labels.isdisjoint(labels)]

    def _about(self, passages: Sequence[Passage], **known: list[str]) -> dict[str, Any]:
        """The fields that every request has. Ids and firms that its own sentences lack come from the whole letter."""

        def names(sources: Iterable[Passage], is_firm: bool) -> list[str]:
            tokens = [token for each in sources for token in each.tokens if token.name and token.word != PRODUCT]
            return list(dict.fromkeys(token.name for token in tokens if (token.word == FIRM) == is_firm))

        everywhere = [*passages, *self._passages, self._subject]
        goods = [(each, at) for each in passages for at, token in enumerate(each.tokens) if token.word == PRODUCT]
        return {
            "words": passages[0].text,
            "products": list(dict.fromkeys(product for each in passages for product in each.products())),
            "unknown_goods": list(
                dict.fromkeys(each.written(at, at) for each, at in goods if not each.tokens[at].name)
            ),
            "ids": names(passages, False) or names(everywhere, False),
            "firms": names(passages, True) or names(everywhere, True),
        } | known

    def _wanting(self, recurring: bool) -> list[Passage]:
        """The sentences that order something. One that recites or changes an order that is placed does not."""

        def orders(each: Passage) -> bool:
            if "#S" in each.words():
                return False
            is_past = each.labels & {*ABOUT_THE_PAST, "rival_quote", "price_list", "cooperate"}
            is_new = "accept" not in each.labels or _NARROWS.intersection(each.words())
            return bool(
                each.labels & ORDERING
                or self._factor([each]) != 1
                or (each.labels and each.places("want") and is_new and not is_past)
            )

        return [each for each in self._passages if ("standing" in each.labels) == recurring and orders(each)]

    def _order(self) -> Order | None:
        if not (passages := self._wanting(recurring=False)):
            return None
        basis, quoted = self._basis(passages), self._context.quoted
        wanted = self._figures.wanted(passages, "want", is_change=basis != "new")
        refusing = [
            each
            for each in self._passages
            if each.labels & {*ORDERING, "decline", "standing"} or each.words(0, 1) == ["no"]
        ]
        without = [name for each in refusing for name in each.products(unwanted=True)]
        without = [name for name in dict.fromkeys(without) if name not in wanted.quantities]
        named = {
            name: each
            for each in passages
            if each.labels & ORDERING and "goodwill" not in each.labels
            for name in each.products()
        }
        bare = [name for name in named if name not in (*wanted.quantities, *wanted.more, *without)]
        if bare and {*bare} <= quoted.keys() and basis != "repeat" and _NARROWS.intersection(named[bare[0]].words()):
            # "Just the water, please."
            basis, without = "amend", [name for name in quoted if name not in (*bare, *wanted.quantities)]
        elif basis == "new" and not self._labels & ABOUT_THE_PAST:
            wanted.unclear += [name for name in bare if name not in wanted.unclear]
        elif basis != "new":
            wanted.unclear += [name for name in bare if "half" in named[name].words()]
        is_empty = not (wanted.quantities or wanted.unclear or wanted.unknown or wanted.of_everything)
        if basis == "new" and is_empty and self._labels - ORDERING - {"thanks"}:
            return None
        days = [
            day
            for each in (*passages, *self._with("lead_time"))
            for day in periods.numbered_days(each, "on", "for", "delivery")
        ]
        return Order(
            **self._about(passages, unknown_goods=wanted.unknown),
            quantities=wanted.quantities,
            of_everything=wanted.of_everything,
            basis=basis,
            more=wanted.more,
            factor=self._factor(passages),
            without=without,
            unclear=wanted.unclear,
            delivery_day=days[0] if days else None,
        )

    def _factor(self, passages: Sequence[Passage]) -> float:
        words = {word for each in passages if each.labels and not each.products() for word in each.words()}
        return (
            2 if words & {"double", "doubled"} and "check" not in words else 0.5 if words & {"halve", "halved"} else 1
        )

    def _basis(self, passages: Sequence[Passage]) -> Any:
        words = {word for each in passages for word in each.words()}
        if "repeat" in self._labels:
            return "repeat"
        adds_to_a_quote = "#O" in words and words & {"add", "top", "adding"}
        if not ("amend" in self._labels or adds_to_a_quote or self._factor(passages) != 1):
            return "new"
        # "Revised order:" over a list is the whole order again, and so is "just the 36 crisps".
        is_list = sum(each.is_item and bool(each.places("want")) for each in passages) > 1
        narrows = any(
            each.words(at - 2, at) in (["just", "the"], ["only", "the"])
            for each in passages
            for at in each.places("want")
        )
        return "new" if narrows or (is_list and not words & _KEEPS_THE_REST) else "amend"

    def _standing_order(self) -> StandingOrder | None:
        if not (passages := self._with("standing")):
            return None
        wanted, today = self._figures.wanted(self._wanting(recurring=True), "want"), self._context.day
        everywhere = [*passages, *self._with("order", "bid", "credit", "lead_time")]
        starts = [day for each in everywhere for day in periods.numbered_days(each, "from", "starting", "first", "on")]
        spans = [days for each in everywhere if (days := periods.duration(each))]
        ends = [day for each in passages for day in periods.numbered_days(each, "until", "through", "to", "till")]
        spans += [day - (starts[0] - 1 if starts and starts[0] < day else today) for day in ends if day > today]
        return StandingOrder(
            **self._about(passages, unknown_goods=wanted.unknown),
            quantities=wanted.quantities,
            every_days=next(filter(None, map(periods.interval, everywhere)), None),
            deliveries=next(filter(None, map(periods.delivery_count, everywhere)), None),
            for_days=spans[0] if spans else None,
            first_day=starts[0] if starts else None,
        )

    def _bid(self, quantities: Mapping[str, int]) -> Bid | None:
        other_business = _WITH_OWN_FIGURES | {"sell", "return"}
        figures = [each for each in self._passages if each.places("bid") and each.labels]
        passages = [each for each in figures if not each.labels & other_business]
        pleas = [each for each in self._with("plea", "bid") if not each.labels & other_business]
        if not (passages or pleas):
            return None
        priced = self._figures.priced(passages, "bid", quantities)
        total = None if priced.prices else priced.total
        return Bid(**self._about(passages or pleas), prices=priced.prices, share_off=priced.share_off, total=total)

    def _rival_quote(self, quantities: Mapping[str, int]) -> RivalQuote | None:
        if not (passages := self._with("rival_quote")):
            return None
        prices = self._figures.priced([each for each in self._passages if each.places("rival")], "rival", quantities)
        everything = self._about([*passages, *self._passages])
        return RivalQuote(**self._about(passages, ids=everything["ids"]), prices=prices.prices, total=prices.total)

    def _goods(self) -> Iterator[Goods]:
        for kind, other in _SELL_OR_RETURN:
            if passages := self._with(kind):
                candidates = [each for each in self._passages if kind in each.labels or other not in each.labels]
                offered = self._figures.wanted([each for each in candidates if each.places("give")], "give")
                about_price = [each for each in candidates if not each.labels & {*ORDERING, *_WITH_OWN_FIGURES}]
                priced = self._figures.priced(about_price, "bid", offered.quantities)
                about = self._about(passages, unknown_goods=offered.unknown)
                about["products"] = about["products"] or [*offered.quantities] or self._figures.topic_of(passages[0])
                yield Goods(**about, kind=kind, quantities=offered.quantities, prices=priced.prices)

    def _shortage(self) -> Shortage | None:
        if not (passages := self._with("shortage")):
            return None
        days = [day for each in passages for day in periods.numbered_days(each)]
        return Shortage(**self._about(passages), first_day=min(days, default=None), last_day=max(days, default=None))

    def _round_trip(self) -> dict[str, Any]:
        """The first quantity and the first price in the letter."""
        tokens = [token for each in self._passages for token in each.tokens]
        counts = [one.number for one, unit in pairwise(tokens) if one.word == COUNT and unit.word in ("kg", PRODUCT)]
        prices = [
            one.number
            for one, after in pairwise([*tokens, *tokens[:1]])
            if one.word in (MONEY, DECIMAL) or (one.word == COUNT and after.word in ("/", "per", "a"))
        ]
        quantity = next((int(count) for count in counts if count and count <= MAX_UNITS), None)
        price = next((price for price in prices if price and 0.01 <= price <= MAX_MONEY), None)
        return {"quantity": quantity, "price": price, "products": self._about(self._passages)["products"]}

    def _plain_requests(self) -> Iterator[AnyRequest]:
        for kind in sorted(self._labels & _PLAIN_KINDS.keys()):
            passages = self._with(kind)
            fields = self._about(passages)
            if kind in ("credit", "extension"):
                fields["days"] = next(filter(None, map(periods.days_to_pay, passages)), None)
            if kind == "extension":
                fields["until_day"] = max(
                    (day for each in passages for day in periods.numbered_days(each)), default=None
                )
            if kind == "cancel":
                fields["in_part"] = not any(_CANCELS.intersection(each.words()) for each in passages)
            if kind == "wash":
                fields |= self._round_trip()
            if kind == "price_list" and any(_WHOLE_LIST.intersection(each.words()) for each in passages):
                fields["products"] = []
            elif kind in ("stock", "shelf_life") and not (fields["products"] or fields["unknown_goods"]):
                points_back = kind == "shelf_life" or _POINTS_BACK.intersection(passages[0].words())
                fields["products"] = self._figures.topic_of(passages[0]) if points_back else []
            asks_for_a_total = kind == "price_list" and self._labels & ORDERING and not fields["products"]
            if not asks_for_a_total or any(_LIST_WORDS.intersection(each.words()) for each in passages):
                yield _PLAIN_KINDS[kind](kind=kind, **fields)
