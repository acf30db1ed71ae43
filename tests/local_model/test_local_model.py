"""A real model through llama.cpp and litellm. It tests plumbing: so small a model cannot run a business."""

import os
import shlex
import socket
import subprocess
import time

import httpx
import pytest

from support.command import vendmarket_json
from vendmarket.analysis import load

pytestmark = pytest.mark.local_model


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*shlex.split(os.environ["SERVE_MODEL"]), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(120):
                time.sleep(0.5)
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health").raise_for_status()
                except httpx.HTTPError:
                    continue
                break
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def test_the_local_model_plays_two_days(server, tmp_path):
    result = vendmarket_json(
        "run",
        "examples/local-model.toml",
        "--seat",
        "openai/local",
        "--api-base",
        server,
        "--out",
        tmp_path,
        timeout=1800,
    )
    frames = load(tmp_path)
    actions = frames.actions.query("firm == 'operator'")
    print(f"\n{result['usage']}\n{actions.groupby(['day', 'tool', 'ok']).size()}")
    assert (result["status"], result["days_played"]) == ("completed", 2)
    assert result["usage"]["output_tokens"] > 0
    assert frames.llm_calls.input_tokens.min() > 2_000, "The server has dropped the briefing or the tools."
    assert result["warnings"] == []
    assert (frames.llm_calls.outcome == "ok").any()
    assert set(actions.tool) - {"wait_for_next_day"}
