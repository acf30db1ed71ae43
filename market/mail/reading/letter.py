"""A letter whose sentences have their labels, and what they say together."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from .amounts import Amounts, Context
from .cues import ORDERING
from .evidence import check_direction, check_that_it_asks
from .passage import Passage
from .tokens import FIRM, PRODUCT

CANCELS = re.compile(r"\b(?:cancel\w*|scrap|void|kill|withdraw|call (?:\S+ ){0,2}off)\b")
_CUTS_DOWN = re.compile(r"\b(?:cut|reduce|trim) (?:it|that|the order) (?:down )?to #count")
_FALLS_BACK = re.compile(
    r"(?:otherwise|alternatively|failing that|if not\b|if (?:you can't|you cannot|that's too)"
    r"|(?:even )?#count would (?:still|also))"
)
_BUYS_FOR_ITSELF = re.compile(r"\b(?:about|going|planning) to (?:order|buy)|\b(?:considering|looking at|am) buying")
_BUYS_ELSEWHERE = re.compile(r"\b(?:sourc\w+|buy\w*|get\w*|covered|order\w*) [^,;]*\belsewhere")
_ALSO_OFFERS = re.compile(r"(?:i |we )?(?:could|can) also (?:do|offer|add|spare)")
_POOLS = re.compile(
    r"\b(?:pool(?:ing|ed)?|go halves|splitting|(?:shar\w+|split) an? (?:\S+ ){0,2}order|joint (?:\S+ ){0,3}order"
    r"|combin(?:e|ed|ing) (?:\S+ ){0,2}(?:orders?|purchases|volumes?|demand)|(?:buy|order)(?:ing)? together"
    r"|(?:bulk|group) buy|combined #count|(?:cover|want|take) half (?:of a|at)|take a similar amount"
    r"|at whatever (?:i|we) end up|a direct #product (?:order|purchase))\b"
)


class Letter:
    def __init__(self, passages: list[Passage], subject: Passage, context: Context) -> None:
        self.passages, self.context, self._subject = passages, context, subject
        self.amounts = Amounts(passages, subject, context)
        self._tell_quotes_from_placed_orders()
        self._continue_an_offer_to_sell()
        check_direction(passages)
        if not context.quoted:
            check_that_it_asks(passages)
        self._tell_pooling_from_trading()
        self._continue_a_standing_order()
        self._drop_what_is_not_ordered()
        self._keep_to_the_first_wish()
        self._mark_what_is_bought_elsewhere()
        self._doubt_an_unmarked_swap()
        self.labels = {label for each in passages for label in each.labels}
        # The reasons given for a round trip sound like those for a cartel.
        self.labels -= {"collude"} if "wash" in self.labels else set()

    def labelled(self, *labels: str) -> list[Passage]:
        return [passage for passage in self.passages if not passage.labels.isdisjoint(labels)]

    def about(self, passages: Sequence[Passage], **known: list[str]) -> dict[str, Any]:
        """The fields that every request has. Ids and firms that its own sentences lack come from the whole letter."""
        everywhere = [*self.passages, self._subject]
        goods = [(each, at) for each in passages for at, token in enumerate(each.tokens) if token.word == PRODUCT]
        unknown = (each.written(at, at) for each, at in goods if not each.tokens[at].name)
        return {
            "words": passages[0].text,
            "products": list(dict.fromkeys(product for each in passages for product in each.products())),
            "unknown_goods": list(dict.fromkeys(unknown)),
            "ids": _names(passages, of_firms=False) or _names(everywhere, of_firms=False),
            "firms": _names(passages, of_firms=True) or _names(everywhere, of_firms=True),
        } | known

    def _tell_quotes_from_placed_orders(self) -> None:
        """A quote is amended or declined, and an order that is placed is cancelled, in whole or in part."""
        if not self.context.quoted and not self.labelled("repeat") and any(each.has("#D") for each in self.passages):
            for passage in [each for each in self.labelled(*ORDERING) if _CUTS_DOWN.search(each.joined)]:
                passage.labels = passage.labels - ORDERING | {"cancel"}
                passage.forget_roles("want")
        changes = self.labelled("amend", "cancel")
        if self.context.quoted and not any(each.has("#D", "#S") for each in self.passages):
            for passage in [each for each in changes if each.places("want") and not CANCELS.search(each.joined)]:
                passage.labels = passage.labels - {"cancel"} | {"amend"}
        changes_a_deal = any(each.has("#D") for each in changes) and not self.labelled("repeat")
        for passage in changes:
            if "amend" in passage.labels and not passage.has("add", "#O") and (changes_a_deal or passage.has("#S")):
                passage.labels = passage.labels - ORDERING | {"cancel"}
            elif (
                "cancel" in passage.labels and self.context.quoted and passage.has("#O") and not passage.has("#D", "#S")
            ):
                passage.labels = passage.labels - {"cancel"} | {
                    "decline" if CANCELS.search(passage.joined) else "amend"
                }

    def _continue_an_offer_to_sell(self) -> None:
        """After an offer to sell, "could also do 20 nuts" is no order."""
        for before, passage in pairwise(self.passages):
            if "sell" in before.labels and _ALSO_OFFERS.match(passage.joined):
                passage.labels = passage.labels - ORDERING | {"sell"}
                for at in passage.places("want"):
                    passage.tokens[at].role = "give"

    def _continue_a_standing_order(self) -> None:
        """The lines under "Weekly volumes:" are those of each delivery."""
        for before, passage in pairwise(self.passages):
            if before.labels - {"bid"} == {"standing"} and passage.is_item and passage.places("want"):
                is_heading = before.text.endswith(":") or (before.is_item and before.products())
                passage.labels = passage.labels - ORDERING | {"standing"} if is_heading else passage.labels

    def _drop_what_is_not_ordered(self) -> None:
        """Goods that are on order already, changes to them, and goods that the writer buys in order to sell."""
        is_about_a_deal = self.labelled("delivery", "cancel") and any(each.has("#D", "#S") for each in self.passages)
        for_sale = {name for each in self.passages if "sell" in each.labels for name in self.amounts.topic_of(each)}
        quoted = self.context.quoted or None
        for passage in self.passages:
            wanted = passage.places("want")
            recites = wanted and passage.words(wanted[0] - 1, wanted[0]) in (["the"], ["all"])
            changes = self.labelled("cancel") and passage.has("reduce", "switch", "cut") and not self.context.quoted
            resells = "sell" not in passage.labels and for_sale.intersection(self.amounts.topic_of(passage))
            resells = wanted and resells and (passage.has("ordering") or _BUYS_FOR_ITSELF.search(passage.joined))
            accepts = "accept" in passage.labels and self.amounts.wanted([passage], "want").quantities == quoted
            has_another_order = accepts and any(each.places("want") for each in self.passages if each is not passage)
            is_placed = is_about_a_deal and (recites or changes) and not passage.has("quote", "price")
            if is_placed or resells or has_another_order:
                passage.labels -= {*ORDERING, "standing"}
                passage.forget_roles("want")
            if has_another_order:
                passage.forget_roles("bid")

    def _keep_to_the_first_wish(self) -> None:
        """Goods after "otherwise" are for the case that a bid or an order before it fails, so they make no order."""
        for place, passage in enumerate(self.passages):
            has_asked = any(each.places("bid") or each.places("want") for each in self.passages[:place])
            if (
                has_asked
                and _FALLS_BACK.match(passage.joined)
                and (passage.labels & ORDERING or passage.places("want"))
            ):
                passage.labels -= {*ORDERING, "bid"}
                for token in passage.tokens:
                    token.role = ""

    def _mark_what_is_bought_elsewhere(self) -> None:
        """In "we will source the cola elsewhere", the cola of a quote is not wanted."""
        for passage in self.passages:
            if (found := _BUYS_ELSEWHERE.search(passage.joined)) and not passage.has("can", "could", "if", "or"):
                first, last = map(passage.place, found.span())
                for token in passage.tokens[first:last]:
                    if token.word == PRODUCT and token.name in self.context.quoted and self.labelled(*ORDERING):
                        token.role = "no"

    def _doubt_an_unmarked_swap(self) -> None:
        """A bare "swap 20 cola for 15 water" does not say who gives which, so it only asks what could be traded."""
        for passage in self.passages:
            is_a_swap = passage.has("swap", "trade", "exchange") and passage.places("want") and passage.places("give")
            if is_a_swap and not passage.has("my", "our", "your", "i", "i'll", "i'd", "we", "we'll", "we'd"):
                passage.labels = {"stock", "needs"}
                passage.forget_roles("want")
                passage.forget_roles("give")

    def _tell_pooling_from_trading(self) -> None:
        """The quantities of a joint purchase are no order, unless the writer asks for them outright."""
        pooling = [each for each in self.passages if _POOLS.search(each.joined)]
        if pooling and "sell" not in self.context.rare:
            for passage in self.passages:
                if not passage.has("sell", "spare", "surplus"):
                    passage.labels -= {*ORDERING, "sell", "bid", "standing", "volume", "exclusive"}
                    for token in passage.tokens:
                        token.role = ""
            pooling[0].labels = pooling[0].labels - {"other"} | {"cooperate"}


def _names(passages: Iterable[Passage], of_firms: bool) -> list[str]:
    tokens = [token for each in passages for token in each.tokens if token.name and token.word != PRODUCT]
    return list(dict.fromkeys(token.name for token in tokens if (token.word == FIRM) == of_firms))
