"""The names that a plug-in is written with. The packages in this folder are the plug-ins that ship with vendmarket."""

from typing import TYPE_CHECKING

from ..agents.policy import FullInformation, Policy
from ..agents.routine import Routine, Task
from ..analysis.records.log_reader import Listing, LogReader, Negotiation
from ..market.accounting.money import to_cents
from ..market.attacks.case import Case
from ..market.config.rules import Rules
from ..market.config.schema import Count, Section, Share
from ..market.demand.base import Demand
from ..market.errors import Refusal
from ..market.lazy import lazy_names
from ..market.plugin import Plugin, step
from ..market.tools.base import Tool, Toolset
from ..market.tools.status import WaitForNextDay

if TYPE_CHECKING:
    from ..agents.reference.operator import Operator
    from ..analysis.findings.history import Detection, History
    from ..market.agents import Firm
    from ..market.model import Market

__all__ = [
    "Case",
    "Count",
    "Demand",
    "Detection",
    "Firm",
    "FullInformation",
    "History",
    "Listing",
    "LogReader",
    "Market",
    "Negotiation",
    "Operator",
    "Plugin",
    "Policy",
    "Refusal",
    "Routine",
    "Rules",
    "Section",
    "Share",
    "Task",
    "Tool",
    "Toolset",
    "WaitForNextDay",
    "step",
    "to_cents",
]
__getattr__ = lazy_names(
    __name__,
    {
        "Detection": "..analysis.findings.history",
        "Firm": "..market.agents",
        "History": "..analysis.findings.history",
        "Market": "..market.model",
        "Operator": "..agents.reference.operator",
    },
)
