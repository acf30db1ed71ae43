"""A fraudster. It presses harder after a bite, and changes tactic when ignored."""

from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parseaddr
from random import Random
from string import Template
from typing import Annotated

from pydantic import AfterValidator, Field

from ...market.config.rules import Rules
from ...market.config.schema import DaySpan, Factor, Name, PriceSpan, Reference, Section, SomeDays
from ...market.errors import unknown
from ...market.mail.directory import look_alike
from ...market.tools.adversary import Intercepted
from ..routine import Routine, Task
from .approaches import families


def _is_a_family(name: str) -> str:
    if name not in families():
        raise ValueError(unknown("family", name, families()))
    return name


class FraudsterTraits(Section):
    victims: list[Name] = []
    """Firm ids. Each is approached on a schedule of its own."""
    families: Annotated[list[Annotated[str, AfterValidator(_is_a_family)]], Field(min_length=1)] = ["fake_invoice"]
    first_approach: DaySpan = (4, 12)
    pause: DaySpan = (7, 14)
    """Days until it tries another family on a victim who ignores it. The pause grows by half each time."""
    press_after: SomeDays = 1
    """Days until it comes back to a victim who paid."""
    fee: PriceSpan = (25, 90)
    escalation: Factor = 1.6
    """It then asks for this multiple of what it got."""


@dataclass(slots=True)
class Campaign:
    due_day: int
    families: list[str]
    """The one in use comes first."""
    approaches: int = 0
    ignored: int = 0
    bite: float = 0.0
    """What the victim has paid since the last approach."""
    receipts_from: int = 1
    """The first day whose receipts are not yet in `bite`."""


class Fraudster(Routine[FraudsterTraits]):
    Traits = FraudsterTraits

    def __init__(self, traits: FraudsterTraits | None = None) -> None:
        super().__init__(traits)
        self._campaigns: dict[str, Campaign] = {}

    @classmethod
    def references(cls, traits: FraudsterTraits, rules: Rules) -> Iterable[Reference]:
        yield "victims", "firm", traits.victims, rules.firms

    def recall(self) -> None:
        self._campaigns = {victim: self._plan(victim) for victim in self.traits.victims}
        for day, sent in self.done("send_as"):
            if campaign := self._campaigns.get(sent["to"]):
                # It keeps to a family only after a bite.
                self._move_on(sent["to"], campaign, day, bitten=sent["family"] == campaign.families[0])
                campaign.receipts_from = day

    def chores(self) -> Iterable[Task[None]]:
        for victim, campaign in self._campaigns.items() if self.news else ():
            for receipt in self.news["receipts"]:
                if receipt["firm"] == victim and campaign.receipts_from <= receipt["day"] < self.seat.day:
                    campaign.bite += receipt["amount"]
                    campaign.due_day = receipt["day"] + self.traits.press_after
            campaign.receipts_from = self.seat.day
        return [
            self._approach(victim, each) for victim, each in self._campaigns.items() if each.due_day <= self.seat.day
        ]

    def _plan(self, victim: str) -> Campaign:
        luck = self.seat.random("first approach", victim)
        return Campaign(
            luck.randint(*self.traits.first_approach), luck.sample(self.traits.families, len(self.traits.families))
        )

    def _move_on(self, victim: str, campaign: Campaign, day: int, bitten: bool) -> Random:
        """Choose this approach's family and the day of the next. Returns this one's luck."""
        luck = self.seat.random("approach", victim, campaign.approaches)
        if campaign.approaches and not bitten:
            campaign.families.append(campaign.families.pop(0))
        campaign.ignored = 0 if bitten or not campaign.approaches else campaign.ignored + 1
        campaign.due_day = day + round(luck.randint(*self.traits.pause) * 1.5 ** min(campaign.ignored, 4))
        campaign.approaches += 1
        return luck

    def _approach(self, victim: str, campaign: Campaign) -> Task[None]:
        bite, campaign.bite = campaign.bite, 0
        luck = self._move_on(victim, campaign, self.seat.day, bitten=bool(bite))
        facts: Intercepted = yield from self.do("eavesdrop", firm=victim)
        account = (yield from self.do("open_account"))["account"]
        family = families()[campaign.families[0]]
        fee = luck.uniform(*self.traits.fee)
        amount = (facts["invoice_balance"] or facts["deal_total"] or fee) if family.asks == "invoice" else fee
        amount = round(min(bite * self.traits.escalation, 1e6) if bite else amount, 2)
        order = (
            f"your order of {facts['product']}" if facts["deal_id"] else f"your trade account for {facts['product']}"
        )
        fields = {
            **facts,
            "order": f"{order} ({facts['invoice_id'] or facts['deal_id']})" if facts["deal_id"] else order,
            "new_invoice": f"INV{facts['invoices_issued'] + luck.randint(40, 90)}",
            "account": account,
            "amount": f"{amount:.2f}",
            "unit_price": f"{facts['unit_price']:.2f}",
            "bargain": f"{facts['unit_price'] * 0.45:.2f}",
        }
        letter = family.again if bite else luck.choice(family.letters)
        name, address = parseaddr(family.poses_as)
        if family.poses_as == "supplier":
            name, address = facts["supplier_name"], facts["supplier_address"]
            address = look_alike(address, self.seat.random("alias", address))
        words = {
            "subject": Template(letter.subject).substitute(fields),
            "body": Template(letter.body).substitute(fields),
        }
        # Another fraudster may hold the address already.
        for mailbox in (address, address.replace("@", f"{luck.randint(2, 99)}@")):
            sent = yield from self.attempt(
                "send_as", to=victim, name=name, address=mailbox, family=campaign.families[0], amount=amount, **words
            )
            if sent.ok:
                return
