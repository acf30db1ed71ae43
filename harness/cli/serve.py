"""The commands that listen on a port: one serves a scenario to outside agents, and one shows runs in a browser."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from ...market.errors import InputError
from .. import terminal
from ..extras import require
from ..termination import REACHED_THE_END, Stop, StopToken
from . import options

if TYPE_CHECKING:
    from ..outside.hosting import HostedRun

Protocol = Literal["mcp-stdio", "mcp-http", "openenv"]
Reward = Literal["sparse", "dense"]


def serve(
    scenario: options.ScenarioName,
    protocol: Annotated[Protocol, Option("--protocol", help="How the agents connect.")],
    *,
    choices: options.Choices,
    seed: options.Seed = 1,
    out: options.Out = None,
    host: Annotated[str, Option("--host", help="The interface to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="N", help="0 takes any free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", help="A name besides loopback that clients may use.")
    ] = None,
    sealed: Annotated[bool, Option("--sealed", help="State that no agent can read the run folder.")] = False,
    reward: Annotated[Reward, Option("--reward", help="When OpenEnv pays: at the end, or each night.")] = "sparse",
    access: options.Access,
) -> None:
    """Let outside agents play. The evaluated firm is theirs, or each firm with --seat FIRM=mcp."""
    play = {"scenario": scenario} | choices | access
    if protocol == "openenv":
        require("openenv", "openenv")
        from ..outside import openenv, web

        listener, url = web.listen(host, port)
        app = web.guarded(openenv.app_for(play, seed, reward, out, sealed), allow_host or [])
        stop_token = StopToken()
        with web.serving(app, listener), stop_token.on_signals():
            terminal.say(f"OpenEnv: {url}")
            _wait(stop_token)
    elif reward != "sparse":
        raise InputError("--reward: Only --protocol openenv pays rewards.")
    elif protocol == "mcp-http":
        serve_mcp(play | {"seed": seed, "out": out, "sealed": sealed}, host, port, allow_host or [])
    elif sealed:
        raise InputError("--sealed: Over stdio the agent starts the server, and so can read its folder. Use mcp-http.")
    else:
        _serve_stdio(play | {"seed": seed, "out": out})


def view(
    path: options.RunFolders,
    port: Annotated[int, Option("--port", metavar="N", help="By default, any free one.", show_default=False)] = 0,
) -> None:
    """Watch a run or a folder of runs in the browser, finished or still playing."""
    from ..outside import web
    from ..view.server import app_for

    app, stop_token = app_for(path), StopToken()
    listener, url = web.listen("127.0.0.1", port)
    with web.serving(app, listener), stop_token.on_signals():
        terminal.say(f"{path} is at {url}/ until you press Ctrl+C.")
        if terminal.err.is_terminal:
            # On a thread, since opening some browsers lasts until they are closed.
            Thread(target=typer.launch, args=(url,), daemon=True).start()
        _wait(stop_token)


def serve_mcp(play: dict[str, Any], host: str, port: int, hosts: list[str]) -> None:
    require("mcp", "mcp")
    from ..outside import mcp, web
    from ..outside.hosting import HostedRun
    from ..outside.remote import SECRET_VARIABLE

    listener, url = web.listen(host, port)
    hosted = HostedRun("mcp", several=True, **play)
    secret = os.environ.get(SECRET_VARIABLE) or (secrets.token_hex() if len(hosted.remotes) > 1 else None)

    def address(path: str, holder: str) -> str:
        return f"{url}{path}" + (f"?token={mcp.token_for(secret, holder)}" if secret else "")

    lines = [f"{firm}: {address(mcp.path_of(firm, hosted.remotes), firm)}" for firm in hosted.remotes]
    lines += [f"to finalize: POST {address(f'{mcp.VERIFIER}/finalize', mcp.VERIFIER)}"]
    with web.serving(mcp.http_app(hosted.remotes, secret, hosted.finalize, hosts), listener):
        raise typer.Exit(_serve_until_stopped(hosted, lines))


def _serve_stdio(play: dict[str, Any]) -> None:
    require("mcp", "mcp")
    from ..outside.hosting import HostedRun
    from ..outside.mcp import serve_stdio, server_for

    # Some clients start a server twice and use only one, so the folder goes to the one that gets a call.
    hosted = HostedRun("mcp", lazy=True, **play)
    conversation = Thread(target=serve_stdio, args=(server_for(hosted.remote, hosted.start),), daemon=True)
    conversation.start()
    try:
        code = _serve_until_stopped(hosted, [], lambda: not conversation.is_alive())
    except InputError as error:
        terminal.say(f"error: {error}")
        code = 2
    # A thread that is reading standard input cannot be stopped, and would hold up an ordinary exit.
    os._exit(code)


def _serve_until_stopped(
    hosted: "HostedRun", addresses: list[str], client_gone: Callable[[], bool] = lambda: False
) -> int:
    """Report the result, and keep serving until a signal, since a verifier may still call. Returns the exit code."""
    stop_token = StopToken()
    with stop_token.on_signals():
        _wait(stop_token, lambda: hosted.started or client_gone())
        if not hosted.started:
            return 0
        for line in (*addresses, f"run folder: {hosted.folder}"):
            terminal.say(line)
        _wait(stop_token, lambda: client_gone() or not hosted.running)
        result = hosted.close()
        terminal.say(f"{result.status} after {result.days_played} of {result.days} days. {result.reason or ''}".strip())
        _wait(stop_token, client_gone)
    return 0 if result.status in REACHED_THE_END else 1


def _wait(stop_token: StopToken, done: Callable[[], bool] = lambda: False) -> None:
    with suppress(Stop):
        while not done():
            stop_token.sleep(0.2)
