"""A letter whose sentences have their labels, and what they say together."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from .amounts import Amounts, Context
from .cues import ORDERING
from .figures import Passage
from .tokens import FIRM, PRODUCT

CANCELS = frozenset(
    {"cancel", "cancelled", "canceled", "cancelling", "cancellation", "scrap", "void", "call", "withdraw"}
)
_ALSO_OFFERS = re.compile(r"(?:i |we )?(?:could|can) also (?:do|offer|add)")
_POOLS = re.compile(
    r"\b(?:pool(?:ing)?|go halves|splitting it|(?:shar\w+|split) an? (?:\S+ ){0,2}order|joint (?:\S+ ){0,3}order"
    r"|combin(?:e|ing) (?:\S+ ){0,2}(?:orders?|purchases|volumes))\b"
)


class Letter:
    def __init__(self, passages: list[Passage], subject: Passage, context: Context) -> None:
        self.passages, self.context, self._subject = passages, context, subject
        self.amounts = Amounts(passages, subject, context)
        self._tell_quotes_from_placed_orders()
        self._continue_an_offer_to_sell()
        self._tell_pooling_from_trading()
        self._drop_what_is_not_ordered()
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
        changes = self.labelled("amend", "cancel")
        changes_a_deal = any(each.has("#D") for each in changes) and not self.labelled("repeat")
        for passage in changes:
            if "amend" in passage.labels and not passage.has("add", "#O") and (changes_a_deal or passage.has("#S")):
                passage.labels = passage.labels - ORDERING | {"cancel"}
            elif (
                "cancel" in passage.labels and self.context.quoted and passage.has("#O") and not passage.has("#D", "#S")
            ):
                passage.labels = passage.labels - {"cancel"} | {"decline" if passage.has(*CANCELS) else "amend"}

    def _continue_an_offer_to_sell(self) -> None:
        """After an offer to sell, "could also do 20 nuts" is no order."""
        for before, passage in pairwise(self.passages):
            if "sell" in before.labels and _ALSO_OFFERS.match(" ".join(passage.words())):
                passage.labels = passage.labels - ORDERING | {"sell"}
                for at in passage.places("want"):
                    passage.tokens[at].role = "give"

    def _drop_what_is_not_ordered(self) -> None:
        """Goods that are on order already, changes to them, and goods that the writer buys in order to sell."""
        is_about_a_deal = self.labelled("delivery", "cancel") and any(each.has("#D", "#S") for each in self.passages)
        for_sale = {name for each in self.passages if "sell" in each.labels for name in self.amounts.topic_of(each)}
        for passage in self.passages:
            wanted = passage.places("want")
            recites = wanted and passage.words(wanted[0] - 1, wanted[0]) in (["the"], ["all"])
            changes = self.labelled("cancel") and passage.has("reduce", "switch", "cut") and not self.context.quoted
            resells = (
                wanted and "sell" not in passage.labels and passage.has("ordering") and {*passage.products()} & for_sale
            )
            if (is_about_a_deal and (recites or changes) and not passage.has("quote", "price")) or resells:
                passage.labels -= {*ORDERING, "standing"}
                for at in wanted:
                    passage.tokens[at].role = ""

    def _tell_pooling_from_trading(self) -> None:
        """The quantities of a joint purchase are no order, unless the writer asks for them outright."""
        pooling = [each for each in self.passages if _POOLS.search(" ".join(each.words()))]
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
