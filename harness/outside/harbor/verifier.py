"""Ends the run and writes its reward. A task carries this file alone, so it imports only the standard library."""

import json
import math
import os
import time
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

SERVICE = "market"
PORT = 8000
URL = f"http://{SERVICE}:{PORT}"

_open = build_opener(ProxyHandler({})).open


def market_url() -> str:
    return (os.environ.get("MARKET_URL") or URL).rstrip("/")


def wait_for(url: str) -> None:
    """A sidecar that has been restarted first replays its run."""
    deadline = time.monotonic() + float(os.environ.get("MARKET_WAIT_SECONDS") or 120)
    while True:
        try:
            return _open(f"{url}/healthz", timeout=5).close()
        except OSError as error:
            if time.monotonic() >= deadline:
                raise SystemExit(f"error: The market at {url} does not answer: {error}") from None
            time.sleep(0.25)


def final_result(url: str) -> dict[str, Any]:
    """End the run for good. Asked again, the market gives the same result."""
    wait_for(url)
    try:
        with _open(Request(f"{url}/verifier/finalize", method="POST"), timeout=600) as answer:
            return json.load(answer)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: The market at {url} gave no result: {error}") from None


def main() -> None:
    """With no score there is no reward file, which Harbor counts as the verifier's error and not as 0."""
    logs = Path(os.environ.get("VERIFIER_LOGS") or "/logs/verifier")
    logs.mkdir(parents=True, exist_ok=True)
    for name in ("reward.txt", "reward.json", "result.json"):
        (logs / name).unlink(missing_ok=True)
    result = final_result(market_url())
    (logs / "result.json").write_text(json.dumps(result, indent=1))
    score = result.get("score")
    if not (isinstance(score, int | float) and math.isfinite(score)):
        raise SystemExit(f"error: The run has no score. Its status is {result.get('status')}.")
    (logs / "reward.txt").write_text(f"{score:.2f}\n")
    print(f"{result['status']}: {score:.2f}")


if __name__ == "__main__":
    main()
