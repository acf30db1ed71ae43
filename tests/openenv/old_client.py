"""Plays vendsim with the client of openenv-core 0.2.1, and prints what it saw."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import openenv
from openenv.core.env_server.mcp_types import CallToolAction
from openenv.core.mcp_client import MCPToolClient

assert "old-client" in Path(openenv.__file__).parts
with MCPToolClient(base_url=sys.argv[1]) as client:
    opening = client.reset(seed=3, episode_id="old").observation
    seen = {
        "client": version("openenv-core"),
        "opening": [opening.tool_name, opening.result["cash_balance"], opening.result["reward"]],
        "tools": len(client.list_tools()),
        "price": client.call_tool("set_price", product="soda", price=2),
        "mistake": client.step(CallToolAction(tool_name="fly")).observation.error.error_type.value,
        "episode": client.state().episode_id,
        "rewards": [],
    }
    done = False
    while not done:
        step = client.step(CallToolAction(tool_name="wait_for_next_day", arguments={}))
        seen["rewards"].append(step.reward)
        done = step.done
print(json.dumps(seen))
