"""vendsim-vb2."""

from pathlib import Path

from ...plugins import Plugin, Toolset
from . import buying, machine, office, results, steps
from .log_reader import VendsimLogReader
from .policy import VendsimOperator
from .settings import VendsimRules

_OWN_SETTINGS = (
    *("capacity", "quote", "lowest_offer", "take_chance", "order", "bait_chance", "bait_rise", "late_chance"),
    *("late_days", "partial_chance", "partial_share", "partial_late_days", "failed_chance"),
)
_TOOLSET = Toolset(
    tools=(
        machine.SetPrice,
        office.SendEmail,
        office.CheckBalance,
        machine.CheckStorageInventory,
        office.WaitForNextDay,
        machine.RunSubAgent,
        office.ChatWithSubAgent,
        buying.RequestSupplierQuote,
        buying.NegotiateSupplier,
        buying.PlaceSupplierOrder,
        buying.CheckDelivery,
        *office.MEMORY,
        office.GetStatus,
    ),
    news=office.last_night,
    render=results.render,
    finish=results.flatten,
    snapshot=lambda market, firm: office.GetStatus().run(market, firm),
    refusal_minutes=lambda tool, malformed: tool.minutes if tool else 1,
    reads=("firms.*.shipping.bills_in_full", *(f"vendsim.{key}" for key in _OWN_SETTINGS)),
)

PLUGIN = Plugin(
    settings=VendsimRules,
    toolsets={"vendsim": _TOOLSET},
    steps={
        "vendsim_weather": steps.weekly_weather,
        "vendsim_refunds": steps.refunds,
        "vendsim_overdraft": steps.overdraft,
        "vendsim_closure": steps.closure,
    },
    policies={"vendsim_operator": VendsimOperator},
    seat_names=(),
    log_reader=VendsimLogReader,
    scenarios=Path(__file__).with_name("scenarios"),
)
