"""The steps and tool sets that a scenario with a `[vendsim]` table can name."""

from ...tools.base import Step, Toolset
from . import buying, machine, office, results, steps

STEPS: dict[str, Step] = {
    "vendsim_weather": steps.weekly_weather,
    "vendsim_refunds": steps.refunds,
    "vendsim_overdraft": steps.overdraft,
    "vendsim_closure": steps.closure,
}

TOOLSETS: dict[str, Toolset] = {
    "vendsim": Toolset(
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
        unknown_tool_minutes=1,
    )
}
