"""The smallest useful outside agent: it reads its mail each day, and does nothing else.

vendmarket run vending --seat "cmd:python examples/mcp_agent.py"
"""

import asyncio
import os

from mcp import Client


async def main() -> None:
    async with Client(os.environ["VENDMARKET_MCP_URL"]) as market:
        while True:
            for tool in ("read_mail", "wait_for_next_day"):
                result = await market.call_tool(tool, {})
                while result.meta and result.meta["vendmarket"]["waiting"]:
                    result = await market.call_tool(tool, {})
                if result.meta and result.meta["vendmarket"]["final"]:
                    return


asyncio.run(main())
