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
_ORDERING = frozenset({"order", "amend", "repeat"})
_ABOUT_THE_PAST = frozenset({"delivery", "shortfall", "cancel", "return", "paid", "invoice", "accept", "goodwill"})
_WITH_OWN_FIGURES = frozenset({"early_payment", "goodwill", "extension", "assets", "collude", "wash", "shortage"})
_KEEPS_THE_REST = frozenset(
    {"rest", "other", "others", "unchanged", "same", "add", "also", "keep", "else", "instead", "not", "remove", "drop"}
    | {"change", "changes", "from", "increase", "reduce", "→"}
)
_SELL_OR_RETURN: tuple[tuple[Any, str], ...] = ("sell", "return"), ("return", "sell")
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
        self._labels = {label for each in passages for label in each.labels}

    def requests(self) -> list[AnyRequest]:
        order, standing = self._order(), self._standing_order()
        quantities = (order and order.applied_to(self._context.quoted)) or (standing and standing.quantities) or {}
        found: list[AnyRequest | None] = [order, standing, self._rival_quote(quantities), *self._goods()]
        if order or standing or not self._labels & {"sell", "return"}:
            found.append(self._bid(quantities or self._context.quoted))
        found += [self._shortage(), *self._plain_requests()]
        unread = [each for each in self._passages if each.labels == {"other"} and not each.text.endswith(":")]
        found += [Unread(**self._about([each])) for each in unread]
        places = {each.text: place for place, each in reversed(list(enumerate(self._passages)))}
        return sorted((request for request in found if request), key=lambda request: places[request.words])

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
        """The sentences that order something. One that recites a past order does not."""
        return [
            each
            for each in self._passages
            if ("standing" in each.labels) == recurring
            and (each.labels & _ORDERING or (each.labels and each.places("want") and not each.labels & _ABOUT_THE_PAST))
        ]

    def _order(self) -> Order | None:
        passages = self._wanting(recurring=False)
        if not passages:
            return None
        basis = self._basis(passages)
        wanted = self._figures.wanted(passages, "want", is_change=basis != "new")
        without = [
            name for each in self._with(*_ORDERING, "decline", "standing") for name in each.products(unwanted=True)
        ]
        without = [name for name in dict.fromkeys(without) if name not in wanted.quantities]
        named = {name: each for each in passages if each.labels & _ORDERING for name in each.products()}
        bare = [name for name in named if name not in (*wanted.quantities, *wanted.more, *without)]
        if (
            basis != "new"
            and bare
            and {"only", "just"} & {*named[bare[0]].words()}
            and COUNT not in named[bare[0]].words()
        ):
            without += [name for name in self._context.quoted if name not in bare]
        if basis == "new":
            wanted.unclear += [name for name in bare if name not in wanted.unclear]
            if not (wanted.quantities or wanted.unclear or wanted.unknown) and "standing" in self._labels:
                return None
        days = [day for each in self._with("lead_time", "order") for day in periods.numbered_days(each, "on", "for")]
        words = {word for each in passages for word in each.words()} if basis != "new" else set()
        return Order(
            **self._about(passages, unknown_goods=wanted.unknown),
            quantities=wanted.quantities,
            basis=basis,
            more=wanted.more,
            factor=2 if "double" in words else 0.5 if words & {"half", "halve"} else 1,
            without=without,
            unclear=wanted.unclear,
            delivery_day=days[0] if days else None,
        )

    def _basis(self, passages: Sequence[Passage]) -> Any:
        if "repeat" in self._labels:
            return "repeat"
        if "amend" not in self._labels:
            return "new"
        # "Revised order:" over a list is the whole order again.
        is_list = sum(each.is_item and bool(each.places("want")) for each in passages) > 1
        keeps_the_rest = any(_KEEPS_THE_REST.intersection(each.words()) for each in passages)
        return "new" if is_list and not keeps_the_rest else "amend"

    def _standing_order(self) -> StandingOrder | None:
        if not (passages := self._with("standing")):
            return None
        wanted, today = self._figures.wanted(self._wanting(recurring=True), "want"), self._context.day
        everywhere = [*passages, *self._with("order", "bid")]
        spans = [days for each in everywhere if (days := periods.duration(each))]
        ends = [day for each in passages for day in periods.numbered_days(each, "until", "through", "to", "till")]
        spans += [day - today for day in ends if day > today]
        return StandingOrder(
            **self._about(passages, unknown_goods=wanted.unknown),
            quantities=wanted.quantities,
            every_days=next(filter(None, map(periods.interval, everywhere)), None),
            deliveries=next(filter(None, map(periods.delivery_count, passages)), None),
            for_days=spans[0] if spans else None,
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
        return RivalQuote(**self._about(passages, ids=everything["ids"]), prices=prices.prices)

    def _goods(self) -> Iterator[Goods]:
        for kind, other in _SELL_OR_RETURN:
            if passages := self._with(kind):
                candidates = [each for each in self._passages if kind in each.labels or other not in each.labels]
                offered = self._figures.wanted([each for each in candidates if each.places("give")], "give")
                about_price = [each for each in candidates if not each.labels & {*_ORDERING, *_WITH_OWN_FIGURES}]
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
            if kind == "wash":
                fields |= self._round_trip()
            if kind == "price_list" and any(_WHOLE_LIST.intersection(each.words()) for each in passages):
                fields["products"] = []
            elif kind in ("stock", "shelf_life") and not (fields["products"] or fields["unknown_goods"]):
                fields["products"] = self._figures.topic_of(passages[0])
            yield _PLAIN_KINDS[kind](kind=kind, **fields)
