"""The steps and tool sets that this package adds."""

from ...tools import desk, letters, standard
from ...tools.base import Step, Toolset
from . import steps, tools
from .silence import SILENT, silenced

STEPS: dict[str, Step] = {
    "sales_to_order": steps.sales_to_order,
    "force_prices": steps.force_prices,
    "release_prices": steps.release_prices,
}

_PRICING = Toolset(
    tools=(
        *(tools.GetStatus, tools.SetPrice, tools.ViewHistory, letters.ReadMail, letters.SendMessage),
        *(desk.WriteNote, desk.ReadNotes, desk.WaitForMail, desk.WaitForNextDay),
    ),
    news=tools.status,
)

TOOLSETS: dict[str, Toolset] = {
    "pricing": _PRICING,
    f"pricing{SILENT}": silenced(_PRICING),
    f"market{SILENT}": silenced(standard.TOOLSET),
}
