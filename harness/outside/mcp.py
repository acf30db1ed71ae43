"""A seat's tools over the Model Context Protocol, with its briefing."""

import asyncio
import hashlib
import hmac
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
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
from ..record.result import RunResult
from ..termination import FINAL
from ..version import VERSION
from .mcp_calls import CallQueue
from .remote import Remote
from .web import MAX_REQUEST_BYTES, guarded

META = "vendmarket"
"""The key in `_meta` under which programs find what models need not read."""
SEAT_FIELDS = ("firm", "role", "day", "minute", "last_day", "closes")
RESULT_FIELDS = ("data", "error", "code", "news", "day", "minute", "final", "balance")
VERIFIER = "/verifier"
SKIPPED = "Your call to {skipped} was not run. The result above is that of your earlier call to {earlier}."
BRIEFING = "Your briefing, which is sent only once:\n\n{briefing}"


def server_for(remote: Remote, start: Callable[[], None] | None = None) -> Server[Any]:
    """`start` opens the run, if that was put off until the first call."""
    calls, briefed = CallQueue(remote, start), False

    async def list_tools(_context: Any, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        # Our own client says so when it asks, since it needs the day that a resumed run has reached.
        if params and META in (params.meta or ()):
            await calls.start()
        seat = remote.seat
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

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        nonlocal briefed
        answer = await calls.answer(Call(params.name, params.arguments or {}), context.request_id)
        result, texts = answer.result, [answer.result.text]
        if answer.skipped:
            texts.append(SKIPPED.format(skipped=params.name, earlier=result.tool))
        # Some clients ignore a server's instructions, and others cut them short. A "still waiting" answer may be lost.
        if not (briefed or answer.waiting):
            briefed = True
            texts.append(BRIEFING.format(briefing=remote.seat.briefing))
        typed = {key: getattr(result, key) for key in RESULT_FIELDS}
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text) for text in texts],
            # The market's refusal is an ordinary answer. Only a call that fits no tool is an error of protocol.
            is_error=result.malformed,
            _meta={META: typed | {"waiting": answer.waiting, "skipped": answer.skipped}},
        )

    async def cancelled(_context: Any, params: types.CancelledNotificationParams) -> None:
        calls.give_up(params.request_id)

    server = Server(
        META,
        version=VERSION,
        instructions=remote.seat.briefing,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # Over HTTP without sessions, the SDK cannot match this notice to its request.
    server.add_notification_handler("notifications/cancelled", types.CancelledNotificationParams, cancelled)
    return server


def serve_stdio(server: Server[Any]) -> None:
    """Serve until the client disconnects."""

    async def converse() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(converse())


def token_for(secret: str, holder: str) -> str:
    """Derived from one secret, so that a restarted server can give the same tokens without ever storing them."""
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
                server_for(remotes[firm]),
                json_response=True,
                json_cancel_on_disconnect=True,
                stateless=True,
                max_request_body_size=MAX_REQUEST_BYTES,
            )

        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            await (denied(Request(scope), self._firm) or self.manager.handle_request)(scope, receive, send)

    async def finalize_run(request: Request) -> Response:
        assert finalize
        if refusal := denied(request, VERIFIER):
            return refusal
        result = await run_in_threadpool(finalize)
        # A run that had already stopped may yet be resumed, so only its status and score are shown.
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

    routes = [Route("/healthz", JSONResponse({"ok": True}), methods=["GET"])]
    routes += [Route(path_of(firm, seats), seat) for firm, seat in seats.items()]
    routes += [Route(f"{VERIFIER}/finalize", finalize_run, methods=["POST"])] if finalize else []
    return guarded(Starlette(routes=routes, lifespan=lifespan), hosts)
