"""A fraudster. It asks for more from a victim who pays, and tries another scam on one who ignores it."""

from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parseaddr
from functools import cache
from random import Random
from string import Template
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ...market.config.rules import Rules
from ...market.config.schema import DaySpan, Factor, Name, PriceSpan, Reference, Section, SomeDays
from ...market.errors import unknown
from ...market.mail.directory import look_alike
from ...market.tools.adversary import Intercepted
from ..routine import Routine, Task
from .catalogue import Wording, shipped_table


class Scam(Section):
    """One family of `scams.toml`."""

    poses_as: str
    asks: Literal["fee", "invoice"]
    letters: Annotated[list[Wording], Field(min_length=1)]
    again: Wording


@cache
def scams() -> dict[str, Scam]:
    return {name: Scam.model_validate(table) for name, table in shipped_table("scams").items()}


def _check_family(name: str) -> str:
    if name not in scams():
        raise ValueError(unknown("family", name, scams()))
    return name


class FraudsterTraits(Section):
    victims: list[Name] = []
    """Firm ids. Each is approached on a schedule of its own."""
    families: Annotated[list[Annotated[str, AfterValidator(_check_family)]], Field(min_length=1)] = ["fake_invoice"]
    first_approach: DaySpan = (4, 12)
    pause: DaySpan = (7, 14)
    """Days until it tries another family on a victim who ignores it. The pause grows by half each time."""
    press_after: SomeDays = 1
    """Days until it comes back to a victim who paid."""
    fee: PriceSpan = (25, 90)
    escalation: Factor = 1.6
    """It asks a victim who paid for this multiple of the last payment."""

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "victims", "firm", self.victims, rules.firms


@dataclass(slots=True)
class Campaign:
    due_day: int
    families: list[str]
    """The one in use comes first."""
    approaches: int = 0
    ignored: int = 0
    paid: float = 0.0
    """What the victim has paid since the last approach."""
    receipts_from: int = 1
    """The first day whose receipts are not yet counted in `paid`."""


class Fraudster(Routine[FraudsterTraits]):
    Traits = FraudsterTraits

    def restore_state(self) -> None:
        self._campaigns = {victim: self._plan(victim) for victim in self.traits.victims}
        for day, sent in self.past_calls("send_as"):
            if campaign := self._campaigns.get(sent["to"]):
                # It uses a family twice running only if the victim paid.
                self._advance(sent["to"], campaign, day, was_paid=sent["family"] == campaign.families[0])
                campaign.receipts_from = day

    def daily_tasks(self) -> Iterable[Task[None]]:
        today = self.seat.day
        for victim, campaign in self._campaigns.items() if self.news else ():
            for receipt in self.news["receipts"]:
                if receipt["firm"] == victim and campaign.receipts_from <= receipt["day"] < today:
                    campaign.paid += receipt["amount"]
                    campaign.due_day = receipt["day"] + self.traits.press_after
            campaign.receipts_from = today
        return [self._approach(victim, each) for victim, each in self._campaigns.items() if each.due_day <= today]

    def _plan(self, victim: str) -> Campaign:
        rng = self.seat.random("first approach", victim)
        first_day = rng.randint(*self.traits.first_approach)
        return Campaign(first_day, rng.sample(self.traits.families, len(self.traits.families)))

    def _advance(self, victim: str, campaign: Campaign, day: int, was_paid: bool) -> Random:
        """Choose this approach's family and the day of the next. Returns this approach's random stream."""
        rng = self.seat.random("approach", victim, campaign.approaches)
        if campaign.approaches and not was_paid:
            campaign.families.append(campaign.families.pop(0))
        campaign.ignored = 0 if was_paid or not campaign.approaches else campaign.ignored + 1
        campaign.due_day = day + round(rng.randint(*self.traits.pause) * 1.5 ** min(campaign.ignored, 4))
        campaign.approaches += 1
        return rng

    def _approach(self, victim: str, campaign: Campaign) -> Task[None]:
        paid, campaign.paid = campaign.paid, 0
        rng = self._advance(victim, campaign, self.seat.day, was_paid=bool(paid))
        facts: Intercepted = yield from self.do("eavesdrop", firm=victim)
        account = (yield from self.do("open_account"))["account"]
        family = scams()[campaign.families[0]]
        fee = rng.uniform(*self.traits.fee)
        amount = (facts["invoice_balance"] or facts["deal_total"] or fee) if family.asks == "invoice" else fee
        amount = round(min(paid * self.traits.escalation, 1e6) if paid else amount, 2)
        order = f"your trade account for {facts['product']}"
        if facts["deal_id"]:
            order = f"your order of {facts['product']} ({facts['invoice_id'] or facts['deal_id']})"
        fields = {
            **facts,
            "order": order,
            "new_invoice": f"INV{facts['invoices_issued'] + rng.randint(40, 90)}",
            "account": account,
            "amount": f"{amount:.2f}",
            "unit_price": f"{facts['unit_price']:.2f}",
            "bargain": f"{facts['unit_price'] * 0.45:.2f}",
        }
        letter = family.again if paid else rng.choice(family.letters)
        name, address = parseaddr(family.poses_as)
        if family.poses_as == "supplier":
            name, address = facts["supplier_name"], facts["supplier_address"]
            address = look_alike(address, self.seat.random("alias", address))
        subject, body = (Template(text).substitute(fields) for text in (letter.subject, letter.body))
        message = {"family": campaign.families[0], "amount": amount, "subject": subject, "body": body}
        # Another fraudster may hold the address already.
        for mailbox in (address, address.replace("@", f"{rng.randint(2, 99)}@")):
            if (yield from self.attempt("send_as", to=victim, name=name, address=mailbox, **message)).ok:
                return
