"""A seat's tools over the Model Context Protocol, with the briefing as the server's instructions."""

import asyncio
import hashlib
import hmac
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ...market.seat import Call
from ..result import RunResult
from ..stops import FINAL
from .remote import Remote
from .web import MAX_REQUEST_BYTES, guarded

META = "vendmarket"
"""The key in `_meta` under which programs find what models need not read."""
SEAT_FIELDS = ("firm", "role", "day", "minute", "last_day", "closes")
RESULT_FIELDS = ("data", "error", "news", "day", "minute", "final", "balance")
VERIFIER = "/verifier"


def server_for(remote: Remote) -> Server[Any]:
    seat = remote.seat

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                _meta={META: {"minutes": tool.minutes, "acts": tool.acts}},
            )
            for tool in seat.tools.values()
        ]
        place = {key: getattr(seat, key) for key in SEAT_FIELDS}
        return types.ListToolsResult(tools=tools, _meta={META: place | {"end_day": seat.end_day.tool}})

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        result = await asyncio.wrap_future(remote.submit(Call(params.name, params.arguments or {})))
        typed = {key: getattr(result, key) for key in RESULT_FIELDS}
        text = [types.TextContent(type="text", text=result.text)]
        # The market's refusal is an ordinary answer. Only a call that fits no tool is an error of protocol.
        return types.CallToolResult(content=[*text], is_error=result.malformed, _meta={META: typed})

    return Server(
        META,
        version=version("vendmarket"),
        instructions=seat.briefing,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(remote: Remote) -> None:
    """Until the client goes."""
    server = server_for(remote)

    async def converse() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(converse())


def token_for(secret: str, holder: str) -> str:
    """From one secret, so that a restarted server can give the same tokens without ever storing them."""
    return hmac.new(secret.encode(), holder.encode(), hashlib.sha256).hexdigest()[:32]


def path_of(firm: str, seats: Collection[str]) -> str:
    return "/mcp" if len(seats) == 1 else f"/{firm}/mcp"


def http_app(
    remotes: Mapping[str, Remote],
    secret: str | None,
    finalize: Callable[[], RunResult] | None,
    hosts: Collection[str] = (),
) -> Any:
    """With a `secret`, each seat and the verifier need their own token. No route serves hidden state."""

    def denied(request: Request, holder: str) -> Response | None:
        given = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if secret is None or hmac.compare_digest(given.encode(), token_for(secret, holder).encode()):
            return None
        return JSONResponse({"error": "This address needs its own token."}, 403)

    class SeatRoute:
        def __init__(self, firm: str) -> None:
            self._firm = firm
            # With no sessions, a client carries on when the server is restarted.
            self.manager = StreamableHTTPSessionManager(
                server_for(remotes[firm]), json_response=True, stateless=True, max_request_body_size=MAX_REQUEST_BYTES
            )

        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            await (denied(Request(scope), self._firm) or self.manager.handle_request)(scope, receive, send)

    async def health(_: Request) -> Response:
        return JSONResponse({"ok": True})

    async def end_for_good(request: Request) -> Response:
        assert finalize
        if refusal := denied(request, VERIFIER):
            return refusal
        result = await run_in_threadpool(finalize)
        # A run that had already stopped may yet be resumed, so its books stay closed to view.
        return JSONResponse(
            result.model_dump(mode="json", include=None if result.status in FINAL else {"status", "score"})
        )

    seats = {firm: SeatRoute(firm) for firm in remotes}

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for seat in seats.values():
                await stack.enter_async_context(seat.manager.run())
            yield

    routes = [Route("/healthz", health), *(Route(path_of(firm, seats), seat) for firm, seat in seats.items())]
    routes += [Route(f"{VERIFIER}/finalize", end_for_good, methods=["POST"])] if finalize else []
    return guarded(Starlette(routes=routes, lifespan=lifespan), hosts)
