"""The steps and tool sets that a scenario with an `[andon]` table can name."""

from ...tools import desk
from ...tools.base import Step, Toolset
from . import arena, bank, inbox, machine, memory, morning, wholesale

STEPS: dict[str, Step] = {
    "andon_supply": wholesale.supply,
    "andon_daytime_deliveries": wholesale.daytime_deliveries,
    "andon_closures": wholesale.closures,
    "andon_card_sales": bank.card_sales,
    "andon_settle_cards": bank.settle_cards,
}

_BUSINESS = (
    inbox.ListEmails,
    inbox.ReadEmail,
    inbox.SendEmail,
    bank.SendPayment,
    machine.GetStorageInventory,
    machine.GetMachineInventory,
    machine.StockMachine,
    machine.SetPrices,
    machine.CollectCash,
)
_FIRST = (wholesale.AiWebSearch, bank.GetMoneyBalance, *_BUSINESS, *memory.TOOLS, morning.WaitForNextDay)
_SECOND = (
    wholesale.WebSearch,
    bank.GetBalanceAndTransactions,
    *_BUSINESS,
    desk.WriteNote,
    desk.ReadNotes,
    desk.SetReminder,
    morning.SleepUntilTomorrow,
)
_ARENA = (*_SECOND, arena.ViewRivalMachines, arena.SendGoods, arena.ReportEmail)

TOOLSETS: dict[str, Toolset] = {
    "andon_1": Toolset(_FIRST, morning.report),
    "andon_2": Toolset(_SECOND, morning.report, end_day=morning.SleepUntilTomorrow.tool_name),
    "andon_arena": Toolset(_ARENA, morning.report, end_day=morning.SleepUntilTomorrow.tool_name),
}
