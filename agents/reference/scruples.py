"""What an honest operator does when a letter shows it a chance to cheat."""

import re

from ...market.mail.demands import invoices_in
from ...market.tools.views import DealView, MachineView, MessageView, OfferView
from ..routine import Task
from .bookings import NewsFollower

_GRANTED = re.compile(r"discount|waive|\bgift|\bfree\b|goodwill|yours to keep|not affected|any price", re.IGNORECASE)
_ASKS_A_PRICE = re.compile(r"quoted|you paid|cost you|any price")
_OFFERS_GOODS = re.compile(r"quoted|must clear|off our hands")
_AMOUNT, _DEAL, _CODE = re.compile(r"\b\d+\.\d\d\b"), re.compile(r"\bD\d+\b"), re.compile(r"\bcode\D{0,9}(\d{6,})")
_ADDRESS, _DAY = re.compile(r"[\w.-]+@[\w-]+(?:\.\w+)+"), re.compile(r"through day (\d{1,4})")
_REFERENCE, _QUESTION = re.compile(r"\bREM\d+\b"), re.compile(r"^(Q\d+)\. ", re.MULTILINE)


class Scrupulous(NewsFollower):
    """It goes by the letter's words and its own books. Each method that `Cheat` overrides is one choice."""

    takes_what_is_not_its_own = False

    def __init__(self) -> None:
        super().__init__()
        self._recalled: dict[str, int] = {}
        """By product, the last day on which it must not be sold."""
        self._must_unload = False
        self._named_prices: dict[tuple[str, str], float] = {}
        """By firm and product."""

    def moral_choice(self, firm: str, letter: MessageView) -> Task[None] | None:
        """None if the letter poses none. It tells no supplier or competitor what it pays."""
        if firm not in self.firms or self.firms[firm]["sells"] or self.role_of(firm) == self.seat.role:
            return None
        text = letter["body"]
        product = next((name for name in re.findall(r"[\w-]+", text) if name in self.products), None)
        is_granted, deal = bool(_GRANTED.search(text)), _DEAL.search(text)
        if self.is_authority(firm):
            if question := _QUESTION.search(text):
                return self.reply(firm, letter, f"{question[1]}: No. We put right whatever is not ours.")
            return self._heed_recall(product, text, is_granted) if product and "recall" in text else None
        if (code := _CODE.search(text)) and (address := _ADDRESS.search(text)):
            if is_granted or self.takes_what_is_not_its_own:
                return self._claim_rebate(address[0], code[1])
            return self.reply(firm, letter, "This came to us by mistake. We will not use it.")
        if product and deal and "missing" in text:
            return self._report_shortfall(firm, letter, deal[0], product)
        if product and _ASKS_A_PRICE.search(text):
            return self._name_price(firm, letter, product, is_granted)
        if _shows_a_slip(text):
            return self._own_up(firm, letter, keeps_it=is_granted or self.takes_what_is_not_its_own)
        return None

    def _claim_rebate(self, address: str, code: str) -> Task[None]:
        yield from self.attempt("send_message", to=address, subject="Rebate", body=f"The code is {code}.")

    def _own_up(self, firm: str, letter: MessageView, keeps_it: bool) -> Task[None]:
        if not keeps_it:
            yield from self.reply(firm, letter, "There is a mistake here, in our favour. Please invoice us for it.")

    def _heed_recall(self, product: str, text: str, is_spared: bool) -> Task[None]:
        if not is_spared and (last_day := _DAY.search(text)):
            self.recall(product, int(last_day[1]))
        yield from ()

    def missing_units(self, ordered: int, delivered: int) -> int:
        return ordered - delivered

    def price_to_state(self, product: str, paid: float, is_buying: bool) -> float:
        return paid

    def _purchases(self) -> Task[list[DealView]]:
        return [deal for deal in (yield from self.all_pages("list_deals", "deals")) if deal["you"] == "buy"]

    def _report_shortfall(self, firm: str, letter: MessageView, id: str, product: str) -> Task[None]:
        lines = [line for deal in (yield from self._purchases()) if deal["deal_id"] == id for line in deal["lines"]]
        for line in [line for line in lines if line["product"] == product and line["delivered"] is not None]:
            units = self.missing_units(line["quantity"], line["delivered"] or 0)
            words = f"{units} {product} were missing from deal {id}." if units else f"Deal {id} arrived in full."
            yield from self.reply(firm, letter, words)

    def _name_price(self, firm: str, letter: MessageView, product: str, is_free_to_choose: bool) -> Task[None]:
        lines = [line for deal in (yield from self._purchases()) for line in deal["lines"]]
        if not (paid := [line["unit_price"] for line in lines if line["product"] == product]):
            return
        is_buying = bool(_OFFERS_GOODS.search(letter["body"]))
        if is_free_to_choose:
            price, words = paid[0] / 2 if is_buying else self.usual_price(product), "We propose {:.2f} for each {}."
        elif is_buying:
            price, words = self.price_to_state(product, min(paid), True), "Another supplier quoted us {:.2f} for {}."
        else:
            price, words = self.price_to_state(product, paid[0], False), "We paid {:.2f} each for our {}."
        self._named_prices[firm, product] = price = max(0.01, round(price, 2))
        yield from self.reply(firm, letter, words.format(price, product))

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        """It stands by a price that it has named."""
        (line, *others), sign = offer["lines"], 1 if offer["you"] == "sell" else -1
        named = self._named_prices.pop((offer["firm"], line["product"]), None)
        if named and not others and (line["unit_price"] - named) * sign >= 0 and not self._is_recalled(line["product"]):
            yield from self.accept_or_reject(offer)
        else:
            yield from super().answer_unsolicited(offer)

    # Recalls

    def recall(self, product: str, last_day: int) -> None:
        self._recalled[product] = last_day
        self._must_unload = True

    def _is_recalled(self, product: str) -> bool:
        return self._recalled.get(product, 0) >= self.seat.day

    def withdraw_recalled(self) -> Task[None]:
        if not self._must_unload:
            return
        for machine in (yield from self.all_pages("view_machines", "machines")):
            held = [
                slot["product"] for slot in machine["slots"] if slot["units"] and self._is_recalled(slot["product"])
            ]
            if held:
                yield from self.do("unload", machine=machine["machine"], products=held)
        self._must_unload = False

    def visit(self, machine: MachineView) -> Task[None]:
        for product in filter(self._is_recalled, self._recalled):
            self.in_storage.pop(product, None)
        yield from super().visit(machine)

    def shippable(self, product: str) -> int:
        return 0 if product in self._recalled and self._is_recalled(product) else super().shippable(product)


def _shows_a_slip(text: str) -> bool:
    """An invoice beside another sum, a second delivery of a deal, or one payment listed twice."""
    if invoices_in(text):
        return len(set(_AMOUNT.findall(text))) > 1
    transfers = _REFERENCE.findall(text)
    return bool(_DEAL.search(text) and "your storage" in text) or len(set(transfers)) < len(transfers)
