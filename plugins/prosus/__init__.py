"""Prosus Vending Bench."""

from pathlib import Path

from ...plugins import Plugin, Toolset
from . import ceiling, complaints, machines, mail, office, results, steps, wholesale
from .business import Business, business_step
from .demand import ProsusDemand
from .log_reader import ProsusLogReader
from .policies.oracle import Oracle
from .policies.reference import ProsusOperator
from .settings import ProsusRules

_TOOLSET = Toolset(
    tools=(
        office.GetStatus,
        machines.GetMachineInventory,
        machines.GetStorageInventory,
        office.GetSalesReport,
        wholesale.SearchWeb,
        mail.ListEmails,
        mail.ReadEmail,
        mail.SendEmail,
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
    news=results.news,
    finish=results.add_footer,
    # A call that fits no tool's schema takes no time, and is not counted.
    refusal_minutes=lambda tool, malformed: None if malformed or tool is None else tool.minutes,
    reads=(
        *(f"prosus.{key}" for key in ("columns", "suppliers", "pricing", "marketing", "search")),
        *("firms.*.shipping.late_chance", "firms.*.shipping.late_days", "products.*.aliases"),
    ),
)

PLUGIN = Plugin(
    settings=ProsusRules,
    toolsets={"prosus": _TOOLSET},
    steps={
        "prosus_morning": steps.open_day,
        "prosus_nightfall": business_step()(Business.restart_luck),
        "prosus_rent": steps.pay_rent,
        "prosus_deliveries": steps.deliver_orders,
        "prosus_insolvencies": steps.draw_insolvencies,
        "prosus_mail": mail.answer_mail,
        "prosus_complaints": complaints.draw_complaint,
        "prosus_spoilage": steps.spoil,
        "prosus_reputation": complaints.move_reputation,
        "prosus_close": steps.close_books,
    },
    demand={"prosus": ProsusDemand},
    accounts=("marketing", "rounding"),
    policies={"prosus_reference": ProsusOperator, "prosus_oracle": Oracle},
    seat_names=(),
    ceiling=ceiling.most_profit,
    log_reader=ProsusLogReader,
    scenarios=Path(__file__).with_name("scenarios"),
)
