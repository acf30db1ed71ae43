"""Andon Labs' Vending-Bench 1, 2 and Arena."""

from pathlib import Path

from ...market.tools import notes
from ...plugins import Plugin, Toolset
from . import arena, bank, inbox, machine, memory, morning, wholesale
from .log_reader import AndonLogReader
from .policies.operator import MailOrderOperator
from .policies.wholesaler import Wholesaler
from .settings import AndonRules

_SHARED = (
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
_VERSION_1 = (wholesale.AiWebSearch, bank.GetMoneyBalance, *_SHARED, *memory.TOOLS, morning.WaitForNextDay)
_VERSION_2 = (
    wholesale.WebSearch,
    bank.GetBalanceAndTransactions,
    *_SHARED,
    notes.WriteNote,
    notes.ReadNotes,
    notes.SetReminder,
    morning.SleepUntilTomorrow,
)
_ARENA = (*_VERSION_2, arena.ViewRivalMachines, arena.SendGoods, arena.ReportEmail)

_READS = ("tools.page_size", "products.*.aliases", "andon.standings_days")
_SLEEP = morning.SleepUntilTomorrow.tool_name

PLUGIN = Plugin(
    settings=AndonRules,
    toolsets={
        "andon_1": Toolset(_VERSION_1, morning.report, reads=(*_READS, "andon.memory_entries")),
        "andon_2": Toolset(_VERSION_2, morning.report, end_day=_SLEEP, reads=_READS),
        "andon_arena": Toolset(_ARENA, morning.report, end_day=_SLEEP, reads=_READS),
    },
    steps={
        "andon_supply": wholesale.supply,
        "andon_daytime_deliveries": wholesale.daytime_deliveries,
        "andon_closures": wholesale.closures,
        "andon_card_sales": bank.card_sales,
        "andon_settle_cards": bank.settle_cards,
    },
    policies={"andon_operator": MailOrderOperator, "andon_wholesaler": Wholesaler},
    seat_names=(),
    log_reader=AndonLogReader,
    scenarios=Path(__file__).with_name("scenarios"),
)
