"""Plays a `Policy` in a market that is served over MCP, as it would play inside."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mcp import Client, types

from ...market.errors import InputError
from ...market.seat import Call, Player, Result, Seat, play_then_wait
from ...market.tools.base import Tool, ToolSpec, as_json
from .mcp import META, RESULT_FIELDS, SEAT_FIELDS


@dataclass(frozen=True, slots=True)
class ListedTool(ToolSpec):
    """A tool that is known only from the server's list."""

    listed: types.Tool

    @property
    def description(self) -> str:
        return self.listed.description or ""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.listed.input_schema


def play(server: Any, policy: Player, traits: Mapping[str, Any] | None = None, seed: int = 1) -> Result:
    """Play to the end of the run, and return the last answer. `server` is an address, or what else `Client` takes.

    A server reveals neither `traits` nor `seed`. Pass the run's own to get the same random draws as in a local run.
    """
    return asyncio.run(_play(server, policy, traits or {}, seed))


async def _play(server: Any, policy: Player, traits: Mapping[str, Any], seed: int) -> Result:
    async with Client(server) as client:
        listing = await client.list_tools(meta={META: {}})
        if listing.meta and META in listing.meta:
            seat = _seat(listing, client.instructions or "", traits, seed)
            calls = play_then_wait(policy, seat)
            result = await _call_tool(client, seat, next(calls))
            while not result.final:
                result = await _call_tool(client, seat, calls.send(result))
            return result
    raise InputError("That MCP server is not a vendmarket seat.")


def _seat(listing: types.ListToolsResult, briefing: str, traits: Mapping[str, Any], seed: int) -> Seat:
    place = _meta_of(listing)
    return Seat(
        **{key: place[key] for key in SEAT_FIELDS},
        briefing=briefing,
        tools={
            tool.name: ListedTool(tool.name, _meta_of(tool)["minutes"], _meta_of(tool)["acts"], Tool, tool)
            for tool in listing.tools
        },
        traits=traits,
        end_day=Call(place["end_day"]),
        seed=seed,
    )


async def _call_tool(client: Client, seat: Seat, call: Call) -> Result:
    name, arguments = as_json(call)
    answer = await client.call_tool(name, arguments)
    while _meta_of(answer)["waiting"] or _meta_of(answer)["skipped"]:
        answer = await client.call_tool(name, arguments)
    text = next(part.text for part in answer.content if isinstance(part, types.TextContent))
    typed = {key: _meta_of(answer)[key] for key in RESULT_FIELDS}
    result = Result(name, render=lambda _: text, malformed=answer.is_error, **typed)
    seat.calls.append(Call(name, arguments))
    seat.day, seat.minute = result.day, result.minute
    return result


def _meta_of(message: types.Tool | types.ListToolsResult | types.CallToolResult) -> dict[str, Any]:
    return (message.meta or {})[META]
