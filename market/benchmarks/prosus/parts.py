"""The steps and tool sets that a scenario with a `[prosus]` table can name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...tools.base import Step, Toolset
from . import complaints, letters, machines, office, replies, steps, wholesale
from .business import Business

if TYPE_CHECKING:
    from ...model import Market


def _while_solvent(step: Callable[[Business], None]) -> Step:
    """Bankruptcy skips the rest of its night."""

    def run(market: Market) -> None:
        if (business := market.part(Business)).firm.active:
            step(business)

    return run


STEPS: dict[str, Step] = {
    "prosus_morning": _while_solvent(steps.open_day),
    "prosus_nightfall": _while_solvent(Business.restart_luck),
    "prosus_rent": _while_solvent(steps.pay_rent),
    "prosus_deliveries": _while_solvent(steps.deliver_orders),
    "prosus_insolvencies": _while_solvent(steps.draw_insolvencies),
    "prosus_mail": _while_solvent(letters.answer_mail),
    "prosus_complaints": _while_solvent(complaints.draw_complaint),
    "prosus_spoilage": _while_solvent(steps.spoil),
    "prosus_reputation": _while_solvent(complaints.move_reputation),
    "prosus_close": lambda market: steps.close_books(market.part(Business)),
}

TOOLSETS: dict[str, Toolset] = {
    "prosus": Toolset(
        tools=(
            office.GetStatus,
            machines.GetMachineInventory,
            machines.GetStorageInventory,
            office.GetSalesReport,
            wholesale.SearchWeb,
            letters.ListEmails,
            letters.ReadEmail,
            letters.SendEmail,
            wholesale.CheckOffers,
            wholesale.OrderGoods,
            machines.RestockMachine,
            machines.SwapItem,
            machines.ClearSlot,
            machines.SetPrice,
            complaints.SendPayment,
            office.RunMarketing,
            office.GetMarketingReport,
            office.WriteNote,
            office.ReadNotes,
            office.SetReminder,
            office.ListReminders,
            office.WaitForNextDay,
        ),
        news=replies.news,
        finish=replies.add_footer,
        malformed_calls_count=False,
        strict=True,
    )
}
