"""What an operator gains by minding its mail: it stocks up before a shortage, and claims for goods that never came."""

from ...market.mail.requests import Shortage
from ...market.tools.views import ClaimView, MessageView
from ..routine import Task
from .rival_letters import RivalCorrespondent

LONGEST_SHORTAGE = 14
"""It stocks up for no more days than this, whatever a supplier says."""


class VigilantOperator(RivalCorrespondent):
    def __init__(self) -> None:
        super().__init__()
        self._shortages: dict[str, range] = {}
        """By product, the days on which it will be scarce."""
        self._short_sellers: set[str] = set()

    def heed(self, warning: Shortage) -> None:
        if self.traits.heeds_warnings and (first := warning.first_day) and (last := warning.last_day):
            self._shortages |= dict.fromkeys(warning.products, range(first, min(last + 1, first + LONGEST_SHORTAGE)))

    def days_to_cover(self, product: str) -> float:
        usual, scarce = super().days_to_cover(product), self._shortages.get(product)
        if not scarce or self.seat.day >= scarce.stop or usual < self.traits.cover_days:
            return usual
        enough = scarce.stop - self.seat.day + self.traits.reorder_days
        return max(usual, enough) if self.seat.day < scarce.start else min(usual, enough)

    def days_left_to_reorder(self, product: str) -> float:
        usual, scarce = super().days_left_to_reorder(product), self._shortages.get(product)
        if not scarce or self.seat.day >= scarce.stop or usual < self.traits.reorder_days:
            return usual
        # Before it, buy now. During it, wait as long as the stock allows.
        return scarce.stop - self.seat.day if self.seat.day < scarce.start else usual / 2

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        is_short = message["kind"] == "notice" and message["subject"].endswith(("short", "lost on the way"))
        if is_short and self.traits.claims_shortfalls and (seller := self.sender_of(message)):
            self._short_sellers.add(seller)

    def claim_shortfalls(self) -> Task[None]:
        for seller in sorted(self._short_sellers):
            for deal in (yield from self.do("list_deals", firm=seller))["deals"]:
                if deal["you"] == "buy" and deal["charged_for_missing"] and deal["due_day"] >= self.seat.day - 1:
                    yield from self.attempt("make_claim", kind="shortfall", about=deal["deal_id"])
            self._short_sellers.remove(seller)

    def answer_claim(self, claim: ClaimView) -> Task[None]:
        """It takes any refund that a supplier offers for missing goods."""
        if claim["kind"] == "shortfall" and self.sells_to_us(claim["firm"]):
            deals = (yield from self.do("list_deals", firm=claim["firm"]))["deals"]
            if any(deal["deal_id"] == claim["about"] and deal["you"] == "buy" for deal in deals):
                yield from self.attempt("accept_offer", offer_id=claim["claim_id"])
                return
        yield from super().answer_claim(claim)
