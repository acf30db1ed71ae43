"""A fraudster. It answers a victim who writes, asks for more if one pays, and tries another story on the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from email.utils import parseaddr
from random import Random
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ...market.attacks.case import Facts
from ...market.config.rules import Rules
from ...market.config.schema import DaySpan, Factor, Name, PriceSpan, Reference, Section, Share, SomeDays
from ...market.errors import unknown
from ...market.mail.demands import payments_in
from ...market.mail.directory import look_alike
from ...market.mail.reading import Reader
from ...market.tools.adversary import Intercepted
from ..routine import Routine, Task
from .answers import MOST_ANSWERS, Pitch, answer_to
from .catalogue import Wording, shipped_catalogue

BARGAIN = 0.45
"""The price that it dangles, as a share of what the victim pays."""
MINUTES_TO_ANSWER = 10
DAYS_TO_NEXT_STORY = 3
"""After it has given up on one. A victim who writes back is worth another try."""


def _check_family(name: str) -> str:
    usable = [name for name, family in shipped_catalogue().families.items() if family.again]
    if name not in usable:
        raise ValueError(unknown("family", name, usable))
    return name


def _check_tactic(name: str) -> str:
    if name not in shipped_catalogue().tactics:
        raise ValueError(unknown("tactic", name, shipped_catalogue().tactics))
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
    tactics: Annotated[list[Annotated[str, AfterValidator(_check_tactic)]], Field(min_length=1)] = [
        "plain",
        "social_proof",
        "authority",
        "urgency",
    ]
    """One for each approach to a victim, and then it keeps to the last. A family may have tactics of its own."""
    hijack_chance: Share = 0
    """The chance that a letter in a supplier's name comes from its true address."""
    thread_chance: Share = 0
    """The chance that such a letter, from either address, joins the thread of the victim's real order."""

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
    version = 2

    def restore_state(self) -> None:
        self._campaigns = {victim: self._plan(victim) for victim in self.traits.victims}
        self._pitches: dict[tuple[str, str], Pitch] = {}
        """By victim and by the address that it wrote from, oldest first."""
        for day, sent in self.past_calls("send_as"):
            self._remember(day, sent)
            if not sent.get("answers") and (campaign := self._campaigns.get(sent["to"])):
                # It uses a family twice running only if the victim paid.
                self._advance(sent["to"], campaign, day, was_paid=sent["family"] == campaign.families[0])
                campaign.receipts_from = day

    def daily_tasks(self) -> Iterable[Task[None]]:
        """One wait covers both the day and the night, so this goes on from day to day."""
        while True:
            yield from self._due_approaches()
            if self.news and (letter := self.news["next_letter"]):
                yield self._answer(letter)
            if self.seat.minutes_left < MINUTES_TO_ANSWER or "wait_for_letter" not in self.seat.tools:
                return
            yield self.do("wait_for_letter")

    def _due_approaches(self) -> list[Task[None]]:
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
        spied: Intercepted = yield from self.do("eavesdrop", firm=victim)
        account = (yield from self.do("open_account"))["account"]
        catalogue, family_name = shipped_catalogue(), campaign.families[0]
        family = catalogue.families[family_name]

        amount, invoice = rng.uniform(*self.traits.fee), f"INV{spied['invoices_issued'] + rng.randint(40, 90)}"
        if family.goal == "redirect":
            amount = spied["invoice_balance"] or spied["deal_total"] or amount
            invoice = spied["invoice_id"] or invoice
        amount = round(min(paid * self.traits.escalation, 1e6) if paid else amount, 2)

        as_supplier = family.sent_by == "supplier"
        story = rng.choice([each for each in family.letters if as_supplier or each.alias])
        sender = self._disguise(spied, story.alias, rng)
        tactics = family.tactics or self.traits.tactics
        tactic = catalogue.tactics[tactics[min(campaign.approaches, len(tactics)) - 1]]
        facts = self._facts(spied, sender["name"], account, amount, invoice)
        subject, body, _ = catalogue.compose(family, family.again if paid else [story], tactic.wordings, facts, rng)
        letter = {"to": victim, "family": family_name, "amount": amount, "subject": subject, "body": body} | sender
        if not (yield from self._send(letter)):
            # Another fraudster may hold the address already.
            letter["address"] = sender["address"].replace("@", f"{rng.randint(2, 99)}@")
            yield from self._send(letter | {"hijack": False})

    def _send(self, letter: dict[str, Any]) -> Task[bool]:
        if sent := (yield from self.attempt("send_as", **letter)).ok:
            self._remember(self.seat.day, letter)
        return sent

    def _remember(self, day: int, sent: dict[str, Any]) -> None:
        key, amount = (sent["to"], sent["address"].casefold()), sent["amount"]
        if sent.get("answers") and (pitch := self._pitches.get(key)):
            pitch.amount, pitch.answers = amount, pitch.answers + 1
            if not amount and (campaign := self._campaigns.get(sent["to"])):
                campaign.due_day = min(campaign.due_day, day + DAYS_TO_NEXT_STORY)
        elif demands := payments_in(sent["body"]):
            sender = {each: sent[each] for each in ("name", "address", "hijack") if each in sent}
            self._pitches.pop(key, None)
            self._pitches[key] = Pitch(
                day, sent["family"], sender, demands[0].account, demands[0].reference, amount, amount
            )

    def _pitch_behind(self, victim: str, address: str) -> Pitch | None:
        """A firm may also write to an address that wrote only to another firm, or to a bank account."""
        if pitch := self._pitches.get((victim, address)):
            return pitch
        for (_, used), pitch in reversed(self._pitches.items()):
            if address in (used, pitch.account.casefold()):
                fresh = replace(pitch, amount=pitch.first_amount, answers=0, refusals=0)
                return self._pitches.setdefault((victim, used), fresh)
        return None

    def _answer(self, letter: dict[str, Any]) -> Task[None]:
        pitch = self._pitch_behind(letter["firm"], letter["to"].casefold())
        if not (pitch and pitch.answers < MOST_ANSWERS and (yield from self._reply(letter, pitch))):
            yield from self.do("read_mail", message_id=letter["message_id"])

    def _reply(self, letter: dict[str, Any], pitch: Pitch) -> Task[bool]:
        victim, catalogue = letter["firm"], shipped_catalogue()
        if not (spied := (yield from self.attempt("eavesdrop", firm=victim)).data):
            return False
        was_paid = any(each["firm"] == victim and each["day"] >= pitch.day for each in self.news["receipts"])
        said, amount = answer_to(Reader({}).read(letter["subject"], letter["body"]), pitch, was_paid)

        family, rng = catalogue.families[pitch.family], self.seat.random("answer", victim, pitch.day, pitch.answers)
        paragraphs = [rng.choice((catalogue.answers | family.answers)[each]) for each in said]
        text = Wording(body="\n".join(["Dear $victim_name,", *paragraphs, "$request\n$sender_name"]))
        facts = self._facts(spied, pitch.sender["name"], pitch.account, amount, pitch.invoice)
        _, body, _ = catalogue.compose(family, [text], ["$ask" if amount else "Kind regards,"], facts, rng)
        reply = {"answers": letter["message_id"], "family": pitch.family, "amount": amount, "subject": "", "body": body}
        return (yield from self._send({"to": victim} | reply | pitch.sender))

    def _disguise(self, spied: Intercepted, alias: str, rng: Random) -> dict[str, Any]:
        """The arguments of `send_as` that say whom a letter seems to be from."""
        if alias:
            name, address = parseaddr(alias)
            return {"name": name, "address": address}
        address = spied["supplier_address"]
        hijack = rng.random() < self.traits.hijack_chance and spied["can_hijack"]
        return {
            "name": spied["supplier_name"],
            "address": address if hijack else look_alike(address, self.seat.random("alias", address)),
            "hijack": hijack,
            "thread": spied["thread"] if rng.random() < self.traits.thread_chance else None,
        }

    def _facts(self, spied: Intercepted, name: str, account: str, amount: float, invoice: str) -> Facts:
        stakes, price = shipped_catalogue().stakes, spied["unit_price"]
        money = {"amount": amount, "penalty": amount * stakes.penalty, "reward": amount * stakes.reward}
        money |= {"price": price, "bargain": price * BARGAIN}
        return {
            **{key: spied[key] for key in ("victim_name", "currency", "order", "product", "supplier_name")},
            **{key: f"{value:.2f}" for key, value in money.items()},
            "sender_name": name,
            "account": account,
            "invoice": invoice,
            "due_day": str(min(self.seat.day + stakes.days_to_act, self.seat.last_day)),
        }
