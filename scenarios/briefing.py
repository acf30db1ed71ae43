"""Renders a seat's briefing from the resolved scenario, so that its numbers always match the rules."""

from collections.abc import Iterable
from typing import Any

from ..market.errors import InputError
from ..market.registry import tools_of
from .files import locate, read_text, shipped_file
from .loader import Scenario
from .templates import read_template, render


def briefing_for(
    scenario: Scenario, firm_id: str, prompts: Iterable[str] = (), tables: dict[str, Any] | None = None
) -> str:
    """A firm with other tools than the evaluated one gets the shipped briefing named for its tool set.

    A seller that can choose what to ship is also told how selling works.
    `tables` is the scenario as JSON data, for a caller that has that already.
    """
    firm = scenario.seat(firm_id)
    same_tools = firm.tools == scenario.firms[scenario.evaluated].tools
    if not (same_tools or shipped_file(firm.tools, "briefings")):
        raise InputError(f"{scenario.name}: firms.{firm_id}.tools: No briefing is shipped for {firm.tools!r}.")
    template = scenario.briefing if same_tools else read_template(firm.tools)
    world = tables or scenario.model_dump(mode="json")
    minutes = {name: tool.minutes for name, tool in tools_of(scenario, firm_id).items()}
    values = world | {"id": firm_id, "firm": (world["firms"] | world["adversaries"])[firm_id], "minutes": minutes}
    text = render(template, values, f"{scenario.name}: briefing")
    if "set_shipment" in minutes:
        prompts = render(read_template("seller"), values, f"{scenario.name}: briefing"), *prompts
    if briefing := "\n\n".join(part.strip() for part in (text, *prompts)).strip():
        return briefing
    raise InputError(f"{scenario.name}: briefing: It is empty.")


def read_prompt(name: str) -> str:
    """A shipped prompt, or a file. It is plain text, never a template."""
    path = locate("prompt", name, "prompts")
    if text := read_text(path).strip():
        return text
    raise InputError(f"{path}: The prompt is empty.")
