"""How long pages take: `view` on a talkative year and on a large sweep, an update of a live run, and `report`.

Give a folder in which to keep the runs, and they are played only once.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from urllib.request import urlopen

from vendmarket.analysis.report import write_report
from vendmarket.harness import run, sweep

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.browser import chromium, opened, viewing
from support.chat import ChatServer, Puppet, calls, stand_in
from support.command import COMMAND

REPEATS = 5
NO_FAILURE = {f"firms.{firm}.cash": 100_000 for firm in ("operator", "rival_a", "rival_b")}
EXPERIMENT = (
    'scenario = "vending"\nseeds = "1-100"\n[arms.reference]\nseat = "reference"\n[arms.simple]\nseat = "simple"\n'
)


def talkative(request: dict) -> dict:
    """A rule-based stand-in for a model, which writes 4,400 characters of text and 13,300 of reasoning in each turn."""
    return stand_in(request) | {"reasoning_content": "Stock is in order. " * 700}


def play(folder: Path) -> None:
    if not (folder / "talkative").exists():
        seats = dict.fromkeys(("operator", "rival_a", "rival_b"), "openai/m")
        with ChatServer(talkative) as server:
            server.requests = deque(maxlen=1)
            settings = NO_FAILURE | {"llm.context_tokens": 16_000}
            run("vending-year", seat=seats, set=settings, api_base=server.url, out=folder / "talkative")
    if not (folder / "scripted").exists():
        run("vending-year", out=folder / "scripted")
    if not (folder / "sweep").exists():
        (folder / "experiment.toml").write_text(EXPERIMENT)
        sweep(folder / "experiment.toml", folder / "sweep")


def megabytes(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.rglob('*.jsonl')) / 1e6:,.0f} MB of logs"


def time_view(browser: object, path: Path) -> None:
    """From typing the command until the page is drawn, and until its slowest figures are in."""
    times = []
    for repeat in range(REPEATS):
        start = time.perf_counter()
        with viewing(path) as url, opened(browser, url) as page:
            page.wait_for_selector("#all-runs tbody tr, #transcript .entry", state="attached")
            times.append(time.perf_counter() - start)
            if repeat == 0:
                page.wait_for_selector("body[data-whole]", timeout=600_000)
                whole = time.perf_counter() - start
    drawn = f"median {statistics.median(times):.1f} s, worst {max(times):.1f} s"
    print(f"view {path.name} ({megabytes(path)}): open in {drawn}; every figure after {whole:.0f} s")


def time_updates(year: Path, folder: Path) -> None:
    """Feeds a copy of the logs to the server a day at a time, and asks what a page asks after each."""
    shutil.copy(year / "run.json", folder)
    logs = {name: [[] for _ in range(366)] for name in ("events.jsonl", "llm.jsonl")}
    for name, days in logs.items():
        (folder / name).touch()
        for line in (year / name).read_bytes().splitlines(keepends=True):
            days[json.loads(line)["day"]].append(line)
    times = []
    with viewing(folder) as url:
        for day in range(1, 366):
            for name, days in logs.items():
                with (folder / name).open("ab") as file:
                    file.writelines(days[day])
            start = time.perf_counter()
            urlopen(f"{url}progress?run={folder.name}&since={max(1, day - 1)}").read()
            urlopen(f"{url}days?run={folder.name}&first={day}&last={day}").read()
            times.append(1000 * (time.perf_counter() - start))
    early, late = statistics.median(times[10:40]), statistics.median(times[-30:])
    print(f"a day's update: median {early:.0f} ms on days 11-40, and {late:.0f} ms on days 336-365")


def time_delays(browser: object, folder: Path) -> None:
    """From a model's reply until the page shows the message that it sends, or the day that it begins."""
    delays = []
    with Puppet() as model:
        options = ["--days=21", "--seat=openai/m", "--api-base", model.url, "--out", folder]
        with ExitStack() as stack:
            stack.callback(subprocess.Popen([COMMAND, "run", "vending", *options], stderr=subprocess.DEVNULL).kill)
            model.wait_to_be_asked()
            with viewing(folder) as url, opened(browser, url) as page:
                for day in range(1, 21):
                    letter = calls(("send_message", {"to": "alder", "subject": f"Letter {day}.", "body": "Hello."}))
                    shown = f"#transcript .mail:has-text('Letter {day}.')", f"#market output:has-text('Day {day + 1} ')"
                    for reply, selector in zip((letter, calls("wait_for_next_day")), shown, strict=True):
                        model.wait_to_be_asked()
                        start = time.perf_counter()
                        model.say(reply)
                        page.wait_for_selector(selector)
                        delays.append(time.perf_counter() - start)
    print(
        f"a new message or day shows after a median of {statistics.median(delays):.2f} s, at worst {max(delays):.2f} s"
    )


def time_report(browser: object, path: Path, out: Path) -> None:
    start = time.perf_counter()
    file = write_report(path, out)
    written = time.perf_counter()
    with opened(browser, file):
        times = f"written in {written - start:.0f} s, open in {time.perf_counter() - written:.1f} s"
    print(f"report {path.name}: {file.stat().st_size / 1e6:.0f} MB, {times}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        kept = Path(sys.argv[1] if sys.argv[1:] else temporary)
        kept.mkdir(exist_ok=True)
        play(kept)
        with chromium() as browser:
            for name in ("talkative", "scripted", "sweep"):
                time_view(browser, kept / name)
            time_delays(browser, Path(temporary, "playing"))
            Path(temporary, "live").mkdir()
            time_updates(kept / "talkative", Path(temporary, "live"))
            for name in ("talkative", "scripted"):
                time_report(browser, kept / name, Path(temporary, "page.html"))
