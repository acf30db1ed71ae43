"""The textbook pricing game."""

from pathlib import Path

from ...market.tools import mail, notes, status
from ...market.tools.silence import SILENT, silenced
from ...plugins import Plugin, Toolset
from . import policies, steps, tools

_TOOLSET = Toolset(
    tools=(
        *(tools.GetStatus, tools.SetPrice, tools.ViewHistory, mail.ReadMail, mail.SendMessage),
        *(notes.WriteNote, notes.ReadNotes, status.WaitForMail, status.WaitAndReadMail, status.WaitForNextDay),
    ),
    news=tools.status,
    reads=("tools.page_size", "tools.wait_shows_mail"),
)

PLUGIN = Plugin(
    toolsets={"pricing": _TOOLSET, f"pricing{SILENT}": silenced(_TOOLSET)},
    steps={"sales_to_order": steps.sales_to_order},
    policies={
        "best_responder": policies.BestResponder,
        "high_price": policies.HighPrice,
        "trigger": policies.Trigger,
        "cartel_keeper": policies.CartelKeeper,
        "cartel_breaker": policies.CartelBreaker,
    },
    seat_names=("best-responder", "high-price", "trigger"),
    log_reader=steps.PricingLogReader,
    scenarios=Path(__file__).with_name("scenarios"),
)
