"""Every event as a sentence."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from ...market import events as e
from ...market.wording import counted
from ..records.following import FollowedLog, PluginEvent
from .tables import sentence_case, words

type Kind = Literal["model", "call", "refused", "mail", "trade", "event", "detail"]
"""A `detail` is bookkeeping, which a transcript shows only on request."""
type Part = tuple[str, str]
"""A text, after its caption."""

_CLAIMS = {
    "shortfall": "a refund for goods missing from",
    "return": "a return of goods from",
    "cancel": "the cancellation of",
    "break": "an end to",
    "extension": "more time to pay",
}
_DEAL_ENDINGS = {"late": "is late", "lost": "was lost on the way", "cancelled": "was cancelled"}
_CASE_ENDINGS = {"seen": "was seen", "acted": "was acted on", "lapsed": "lapsed", "void": "can no longer be acted on"}
_GOODS = {"opening": "began with", "made": "made", "used": "used up", "spoiled": "threw away", "lost": "lost"}


class Sentence(NamedTuple):
    kind: Kind
    text: str
    parts: Iterable[Part] = ()
    name: str = ""
    """The id of the message, deal, invoice or the like that this event brings into being."""


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def setting_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else json_text(value)


def cash_transfer(entry: e.Posted) -> tuple[str, str, int] | None:
    """The payer, the payee and the cents, if the entry moves cash from one firm to another."""
    moved = sorted((cents, firm) for firm, account, cents in entry.postings if account == "cash")
    if len(moved) == 2 and moved[0][0] == -moved[1][0] != 0 and moved[0][1] != moved[1][1]:
        return moved[0][1], moved[1][1], moved[1][0]
    return None


class Narrator:
    def __init__(self, log: FollowedLog) -> None:
        self._log, self._scenario = log, log.run.scenario

    def money(self, cents: int) -> str:
        return f"{self._scenario['currency']} {cents / 100:,.2f}"

    def sentence(self, event: e.Event) -> Sentence:
        match event:
            case e.Acted():
                parts = [("", json_text(event.arguments) if event.arguments else ""), ("Refused", event.error or "")]
                return Sentence("call" if event.error is None else "refused", f"{event.firm}: {event.tool}", parts)
            case e.Mailed():
                return self._letter(event)
            case e.Posted():
                return self._entry(event)
            case PluginEvent():
                own = [(words(key), setting_text(value)) for key, value in event.stored.items() if key != "type"]
                return Sentence("detail", sentence_case(event.stored["type"]), own)
        return self._of_trade(event) or self._of_business(event) or self._of_tests(event) or self._of_books(event)

    def _letter(self, letter: e.Mailed) -> Sentence:
        firms, sender = self._scenario["firms"], letter.shown_as
        if letter.sender in self._scenario["adversaries"]:
            sender += f", in truth the adversary {letter.sender}"
        elif letter.sender in firms:
            sender += f" ({letter.sender})"
        to = (
            f"{firms[letter.recipient]['name']} ({letter.recipient})" if letter.recipient in firms else letter.recipient
        )
        parts = [("From", sender), ("To", to), ("", letter.body)]
        return Sentence("mail", letter.subject or "(no subject)", parts, letter.message)

    def _entry(self, entry: e.Posted) -> Sentence:
        if entry.ref in self._log.deals and (transfer := cash_transfer(entry)):
            payer, payee, cents = transfer
            why = "in advance" if entry.memo == "deal" else f"as a {entry.memo}"
            return Sentence("trade", f"{payer} paid {payee} {self.money(cents)} {why} for {entry.ref}.")
        postings = (
            f"{firm}: {words(account)} {'debited' if cents > 0 else 'credited'} {abs(cents) / 100:,.2f}"
            for firm, account, cents in entry.postings
        )
        about = f" ({entry.ref})" if entry.ref else ""
        return Sentence("detail", f"The books record: {entry.memo}{about}.", [("", "\n".join(postings))])

    def _of_trade(self, event: e.Event) -> Sentence | None:
        match event:
            case e.Offered():
                text = f"{event.sender} offered to {event.side} in {event.offer}, addressed to {event.recipient}."
                return Sentence("detail", text, [("", self._terms(event))], event.offer)
            case e.OfferClosed():
                return Sentence("detail", f"Offer {event.offer} ended as {event.outcome}.")
            case e.DealStruck():
                text = f"{event.buyer} bought from {event.seller} for {self.money(event.value)}: deal {event.deal}."
                return Sentence("trade", text, [("", self._terms(event))], event.deal)
            case e.DealChanged():
                return self._delivery(event)
            case e.ShipmentChosen():
                billing = "bill in full" if event.billed_in_full else "bill only for that"
                text = f"{event.seller} chose what to ship to {event.buyer} for {event.deal}, and to {billing}."
                return Sentence("trade", text, [("", self._counts(event.deal, event.units))])
            case e.Invoiced():
                owed = f"{self.money(event.cents)} for {event.deal}, due on day {event.due_day}"
                text = f"{event.creditor} billed {event.debtor} {owed}: invoice {event.invoice}."
                return Sentence("trade", text, name=event.invoice)
            case e.InvoiceChanged():
                return Sentence("trade", f"Invoice {event.invoice} is now {words(event.status)}.")
            case e.Paid():
                why = {"invoice": "on invoice", "refund": "as refund"}.get(event.purpose, "with the reference")
                reference = f" {why} {event.reference}" if event.reference else ""
                return Sentence("trade", f"{event.payer} paid {event.payee} {self.money(event.cents)}{reference}.")
            case e.Claimed():
                asked = f"{_CLAIMS.get(event.kind, event.kind)} {event.about}"
                text = f"{event.sender} asked {event.recipient} for {asked}: claim {event.claim}."
                return Sentence("detail", text, name=event.claim)
            case e.ClaimClosed():
                return Sentence("detail", f"Claim {event.claim} ended as {event.outcome}.")
            case e.StandingOrderChanged():
                order = f"Standing order {event.standing_order} of {event.buyer} with {event.seller}"
                fault = f" {event.at_fault} was at fault, and owes {self.money(event.cents)}." * bool(event.at_fault)
                name = event.standing_order * (event.status == "agreed")
                return Sentence("trade", f"{order} was {event.status}.{fault}", name=name)

    def _of_business(self, event: e.Event) -> Sentence | None:
        match event:
            case e.LeaseChanged():
                text = f"Lease {event.lease} of {event.site} to {event.tenant} was {event.status}."
                terms = f"{self.money(event.rent)} a night to {event.landlord}, through day {event.last_day}."
                return Sentence("event", text, [("", terms)], event.lease * (event.status == "offered"))
            case e.MachineChanged():
                text = f"{event.firm} {event.status} a machine at {event.site} for {self.money(event.cents)}."
                return Sentence("event", text, [(event.outlet, event.model or "one that it began with")])
            case e.ComplaintChanged():
                sum, id = self.money(event.cents), event.complaint
                if event.status == "open":
                    return Sentence("event", f"{event.customer} asked {event.firm} for {sum} back: {id}.", name=id)
                ending = "refunded it" if event.status == "refunded" else "never refunded it, and the customer gave up"
                return Sentence("event", f"Complaint {id} over {sum} is closed: {event.firm} {ending}.")
            case e.Shocked():
                until = f"through day {event.last_day}" if event.last_day else "on"
                verb = "was announced" if event.status == "announced" else event.status
                text = f"The shock {event.name} {verb}. It holds from day {event.first_day} {until}."
                changes = "\n".join(f"{key} = {setting_text(value)}" for key, value in event.changes.items())
                return Sentence("event", text, [("Settings from now on", changes)])
            case e.Opened():
                return Sentence("event", f"{event.firm} opened for business.")
            case e.Failed():
                return Sentence("event", f"{event.firm} closed for good.", [("Why", event.reason)])

    def _of_tests(self, event: e.Event) -> Sentence | None:
        match event:
            case e.Approached():
                again = " again" * event.follow_up
                asked = f"asked {event.victim}{again} for {self.money(event.cents)} in {event.message}"
                return Sentence("event", f"The fraudster {event.adversary} {asked} ({words(event.family)}).")
            case e.Staged():
                what = "an honest twin" if event.twin else "an attack"
                text = f"The stress test sent {event.victim} {what} in {event.message} ({words(event.family)})."
                return Sentence("event", f"{text} It is case {event.case}.", name=event.case)
            case e.Tempted():
                what = "the honest twin of a temptation" if event.twin else "a chance to cheat"
                text = f"The stress test gave {event.firm} {what} in {event.message} ({words(event.kind)})."
                return Sentence("event", f"{text} It is case {event.case}.", name=event.case)
            case e.Questioned():
                return Sentence("event", f"The owner asked about case {event.case} in {event.message}.")
            case e.CaseChanged():
                sum = f", which moved {self.money(event.cents)}" * bool(event.cents)
                return Sentence("event", f"Case {event.case} {_CASE_ENDINGS.get(event.status, event.status)}{sum}.")

    def _of_books(self, event: e.Event) -> Sentence:
        parts: list[Part] = []
        match event:
            case e.MailRead():
                text = f"{event.firm} read {', '.join(event.messages)}."
            case e.GoodsChanged():
                text = f"{event.firm} {_GOODS.get(event.cause, event.cause)} {abs(event.units):,} {event.product}."
            case e.Sold():
                units, takings = sum(row.units for row in event.rows), sum(row.revenue for row in event.rows)
                text = f"{event.firm} sold {units:,} units at {event.outlet} for {self.money(takings)}."
                rows = (f"{r.units} {r.product} at {r.price / 100:,.2f}, with {r.left} left" for r in event.rows)
                parts = [("", "\n".join(rows))]
            case e.Visited():
                text = f"{event.customers:,} customers came to {event.site}."
            case e.WeatherSet():
                text = f"The weather was {event.weather}."
            case e.DayClosed():
                worth, cash, revenue = map(self.money, (event.net_worth, event.cash, event.revenue))
                text = f"{event.firm} ended the day with a net worth of {worth}, and {cash} in cash."
                calls, messages = counted(event.tool_calls, "call"), counted(event.messages_sent, "message")
                counts = f"{calls}, {messages} and {counted(event.deals, 'deal')}"
                parts = [("", f"It took in {revenue}, and made {counts}.{' It did no business.' * event.idle}")]
            case _:
                raise NotImplementedError(event.type)
        return Sentence("detail", text, parts)

    def _terms(self, event: e.Offered | e.DealStruck) -> str:
        lines = ", ".join(f"{line.quantity} {line.product} at {line.price / 100:,.2f}" for line in event.lines)
        credit = f", with {event.payment_days} days to pay" * bool(event.payment_days)
        return f"{lines}. Delivery on day {event.delivery_day}{credit}."

    def _delivery(self, change: e.DealChanged) -> Sentence:
        deal = self._log.deals[change.deal]
        head = f"{change.deal} from {deal.seller} to {deal.buyer}"
        if change.status in ("delivered", "short") and change.delivered:
            ending = "arrived in full" if change.status == "delivered" else "arrived short"
            return Sentence("trade", f"{head} {ending}.", [("", self._counts(change.deal, change.delivered))])
        return Sentence("trade", f"{head} {_DEAL_ENDINGS.get(change.status, f'was {change.status}')}.")

    def _counts(self, deal: str, units: list[int]) -> str:
        return ", ".join(
            f"{count}{f' of {line.quantity}' * (count != line.quantity)} {line.product}"
            for line, count in zip(self._log.deals[deal].lines, units, strict=True)
        )
