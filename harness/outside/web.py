"""What every HTTP server here shares: a socket, and checks of the Host, the Origin and the size of each request."""

import socket
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...market.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_REQUEST_BYTES = 1_000_000


def guarded(app: ASGIApp, hosts: Collection[str] = ()) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    """Only requests to and from loopback or `hosts` pass, so that no web page can reach a market. `*` allows any."""
    allowed = {*LOOPBACK, *(host.casefold() for host in hosts)}

    def known(address: str) -> bool:
        try:
            return "*" in allowed or urlsplit(address).hostname in allowed
        except ValueError:
            return False

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        headers, received = Headers(scope=scope), 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413)
            return message

        if not known(f"//{headers.get('host', '')}"):
            refusal = PlainTextResponse("This Host is not allowed. Use 127.0.0.1, or see `serve --allow-host`.", 421)
        elif "origin" in headers and not known(headers["origin"]):
            refusal = PlainTextResponse("This Origin is not allowed.", 403)
        elif int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            refusal = PlainTextResponse(f"A request can be at most {MAX_REQUEST_BYTES:,} bytes.", 413)
        else:
            return await app(scope, limited, send)
        return await (
            send({"type": "websocket.close", "code": 1008})
            if scope["type"] == "websocket"
            else refusal(scope, receive, send)
        )

    return guard


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A socket and its address. Port 0 takes any free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"--port {port}: It cannot be opened on {host}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


@contextmanager
def serving(app: Any, listener: socket.socket) -> Iterator[None]:
    """Serve on another thread for as long as the block lasts."""
    config = uvicorn.Config(app, log_level="critical", ws_max_size=MAX_REQUEST_BYTES, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
