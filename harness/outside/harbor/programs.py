"""The programs of a task that need the simulator. Each runs in a folder that holds the task's choices."""

import os
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import typer

from ....market.errors import InputError
from ....scenarios import drawn
from ...cli import execute
from ...cli.serve import serve_mcp
from ...plan.seats import shipped_player
from ...record.folder import PLAN
from ...terminal import say
from .variables import configured, switch, whole_number
from .verifier import PORT, final_result, market_url, wait_for

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def serving_options(environ: Mapping[str, str]) -> tuple[dict[str, Any], str, int, list[str]]:
    """The arguments of `serve_mcp`. `MARKET_URL` is where the agent has been told to look."""
    variant, choices = configured(environ)
    known_as = urlsplit(environ.get("MARKET_URL", ""))
    port = whole_number(environ, "VENDING_PORT", known_as.port or PORT, below=2**16)
    if known_as.port not in (None, port):
        raise InputError(
            f"VENDING_PORT: The agent looks for the market at {known_as.geturl()}. "
            "To move it, change that address in task.toml and docker-compose.yaml."
        )
    out = Path(environ.get("VENDING_STATE_PATH", "").strip() or "run").absolute()
    if out.exists() and not out.is_dir():
        raise InputError(f"VENDING_STATE_PATH: {out} is a file. A run is kept in a folder.")
    if switch(environ, "VENDING_RESUME") is False and (out / PLAN).exists():
        _set_aside(out)
    play = {"scenario": variant.source, "set": variant.settings, "prompt": choices.prompts or None}
    play |= {"seed": choices.seed, "out": out, "sealed": True}
    return play, environ.get("MARKET_HOST") or "127.0.0.1", port, [known_as.hostname] if known_as.hostname else []


def _set_aside(folder: Path) -> None:
    try:
        folder.rename(next(path for n in count(1) if not (path := folder.with_name(f"{folder.name}.{n}")).exists()))
    except OSError as error:
        raise InputError(f"VENDING_RESUME: The run in {folder} cannot be set aside: {error.strerror}.") from None


@app.command()
def serve() -> None:
    """Serve the market to the agent and the verifier."""
    play, host, port, names = serving_options(os.environ)
    try:
        serve_mcp(play, host, port, names)
    except InputError as error:
        for name, sign in (("VENDING_PORT", f"--port {port}"), ("VENDING_STATE_PATH", str(play["out"]))):
            if sign in str(error):
                raise InputError(f"{name}: {str(error).removeprefix(f'{sign}: ').removeprefix('--out ')}") from None
        raise


@app.command()
def solve() -> None:
    """Play `reference` over MCP."""
    from ..mcp_client import play

    variant, choices = configured(os.environ)
    world = drawn(variant.world, choices.seed)
    wait_for(market_url())
    policy = shipped_player(world, world.evaluated, "reference")
    say(play(f"{market_url()}/mcp", policy, world.firms[world.evaluated].traits, choices.seed).text)


@app.command()
def finalize() -> None:
    """End the run, so that its folder can be copied."""
    say(final_result(market_url())["status"])


def main() -> None:
    execute(sys.argv[1:], app)


if __name__ == "__main__":
    main()
