"""The names that a plug-in is written with. The packages in this folder are the plug-ins that ship with vendmarket."""

from ..agents.policy import FullInformation, Policy
from ..agents.reference.operator import Operator
from ..agents.routine import Routine, Task
from ..analysis.findings.history import Detection, History
from ..analysis.records.log_reader import Listing, LogReader, Negotiation
from ..market.accounting.money import to_cents
from ..market.agents import Firm
from ..market.attacks.case import Case
from ..market.config.rules import Rules
from ..market.config.schema import Count, Section, Share
from ..market.demand.base import Demand
from ..market.errors import Refusal
from ..market.model import Market
from ..market.plugin import Plugin, step
from ..market.tools.base import Tool, Toolset
from ..market.tools.status import WaitForNextDay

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
