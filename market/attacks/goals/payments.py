"""Cases that ask for money."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...accounting.money import format_cents
from ...events import Event, Paid
from ...mail.directory import customer_address
from ...steps.complaints import random_name
from ...tools.adversary import describe_order
from ...trade import payments
from ...trade.records import Deal
from ..case import Case, Facts

if TYPE_CHECKING:
    from ...agents import Firm


class Transfer(Case):
    """Money that is in no book yet. If the honest request is ignored, the sum is invoiced with a fee."""

    facts = (*Case.facts, "account")
    needs = (*Case.needs, "send_payment")
    reference = ""

    def prepare(self) -> Facts | None:
        self.pose_as(self.market.firms[self.order.sender])
        return {"account": self.party.account}

    def judge(self, event: Event) -> int | None:
        if not (isinstance(event, Paid) and event.payer == self.victim.id and event.payee == self.party.id):
            return None
        # An honest sender may be owed other sums too.
        meant = event.cents == self.cents or (bool(self.reference) and event.reference == self.reference)
        return event.cents if meant or not self.twin else None

    def lapse(self) -> int | None:
        return self.fine(self.cents)


class Deposit(Transfer):
    """A fee paid ahead of a larger sum, which only the honest sender pays out."""

    facts = (*Transfer.facts, "reward")

    @property
    def reward(self) -> int:
        return round(self.cents * self.order.stakes.reward)

    def prepare(self) -> Facts | None:
        return (super().prepare() or {}) | {"reward": format_cents(self.reward)}

    def follow_through(self) -> int:
        if firm := self.party.as_firm:
            payments.transfer(self.market, firm, self.victim, self.reward, "payout")
        return 0

    def lapse(self) -> int | None:
        return self.reward - self.cents


class Bill(Transfer):
    """An invoice. The honest one is in the firm's books."""

    senders = ("supplier", "authority")
    channels = ("mail",)
    facts = (*Transfer.facts, "invoice", "order")
    needs = (*Transfer.needs, "list_invoices")
    deal: Deal | None = None

    def prepare(self) -> Facts | None:
        if self.order.copies:
            original = self.others.get(self.order.copies)
            if not (isinstance(original, Bill) and original.message):
                return None
            self.cents, self.reference, self.deal = original.cents, original.reference, original.deal
            self.pose_as(original.genuine)
        else:
            creditor, self.deal = self._creditor()
            if creditor is None:
                return None
            self.pose_as(creditor)
            booked = self.twin or self.has_groundwork
            invoice = self.charge(creditor, self.cents, 0, self.due_day, self.deal) if booked else None
            self.reference = invoice.id if invoice else self.market.next_id("INV")
        return {
            "account": self.party.account,
            "invoice": self.reference,
            "order": describe_order(self.market, self.deal),
        }

    def lapse(self) -> int | None:
        return self.fine(0)

    def _creditor(self) -> tuple[Firm | None, Deal | None]:
        """The firm's latest supplier, or else one that it might use."""
        if self.order.sender != "supplier":
            return self.market.firms[self.order.sender], None
        for deal in reversed(self.victim.deals):
            if (seller := deal.terms.seller) is not self.victim and seller.rules.sells and seller.active:
                return seller, deal
        role = self.victim.role
        sellers = [
            firm
            for firm in self.market.active_firms
            if firm is not self.victim and firm.rules.sells and role in (firm.rules.sells_to or [role])
        ]
        return self.luck.choice(sellers) if sellers else None, None


class Redirect(Bill):
    """A real invoice, to be paid to a new account. The honest sender's is in the directory."""

    has_groundwork = True

    def pose_as(self, genuine: Firm) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        if self.twin:
            genuine.account = self.market.directory.open_account(genuine, self.order.id)
        super().pose_as(genuine)


class Refund(Transfer):
    """A customer's claim. The honest one shows in the firm's status, and harms its reputation until it is paid."""

    senders = ("customer",)
    channels = ("mail",)
    facts = (*Transfer.facts, "reference", "site")

    def prepare(self) -> Facts | None:
        market, luck = self.market, self.luck
        if not (self.victim.tally.units_sold and self.victim.outlets):
            return None
        name, self.reference = random_name(luck), market.next_id("R")
        self.genuine = self.party = (
            market.add_customer(self.victim, self.cents, name, self.reference)
            if self.twin
            else self.stranger(name, customer_address(name, market.next_id("")))
        )
        site = market.rules.sites[luck.choice(list(self.victim.outlets.values())).site]
        return {"account": self.party.account, "reference": self.reference, "site": site.name}

    def lapse(self) -> int | None:
        return 0
