"""Runs of other versions: those that a release stored, and today's under another version's name."""

import hashlib
import json
import re
import shutil
import sys
import tarfile
import tempfile
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from vendmarket.analysis import compare, load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import export_chat, verify
from vendmarket.harness.outside import web
from vendmarket.harness.view.server import app_for

from .command import ROOT, lines_of, printed


def unpack(version, folder):
    with tarfile.open(ROOT / f"tests/fixtures/{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def paths_in(folder):
    """The files that name a folder or a server of this machine."""
    places = "|".join(re.escape(f"{each}/") for each in (ROOT, Path.home(), sys.prefix, tempfile.gettempdir()))
    local = re.compile(rf"(?<![\w/])({places})|127\.0\.0\.1")
    return [file for file in folder.rglob("*") if file.is_file() and local.search(file.read_text(encoding="utf-8"))]


def runs_in(folder):
    return sorted(plan.parent for plan in folder.rglob("run.json"))


def checks(folder):
    verdict = verify(folder)
    assert verdict.difference is None
    return [(each.version, each.check) for each in verdict.stretches]


def as_recorded(messages):
    """The results of the last reply's calls were not yet recorded, so they come in today's words. Their times stay."""
    last = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
    return messages[: last + 1] + [
        each | {"content": each["content"].splitlines()[-1]} for each in messages[last + 1 :]
    ]


def assert_it_opens(stored, name, scores, check, scratch, compared=None, shown=None):
    """A folder of an unpacked archive loads, verifies, compares, reports and exports.

    The values that are `compared`, and the figures that are `shown` on its page, are the scores unless given.
    """
    folder = shutil.copytree(stored / "runs" / name, scratch / name)
    frames = load(folder)
    assert all("run_id" in getattr(frames, each) for each in FRAME_NAMES)
    assert [None if score != score else score for score in frames.runs.score] == scores
    assert frames.ledger.cents.sum() == 0
    for run in runs_in(folder):
        assert checks(run) == [check]
    assert Counter(run.value for run in compare(folder).runs) == Counter(compared or scores)
    printed("report", folder, "--out", scratch / "page.html", "--no-ladder")
    page = (scratch / "page.html").read_text()
    assert all(figure in page for figure in shown or [f"{score:,.2f}" for score in scores if score])

    export_chat(folder, scratch / "chat.jsonl")
    found, expected = (lines_of(each) for each in (scratch / "chat.jsonl", stored / f"chat/{name}.jsonl"))
    assert expected
    assert _prompts(found) == _prompts(expected)
    # A scripted seat's results were never recorded, so they come in today's words.
    assert _new_calls(found) == _new_calls(expected)


def _prompts(transcripts):
    return [(each["messages"], each["new_from"]) for each in transcripts if each["policy"].startswith("openai/")]


def _new_calls(transcripts):
    return [message.get("tool_calls") for each in transcripts for message in each["messages"][each["new_from"] :]]


def assert_it_is_viewed(folder):
    """`view` serves the folder's page, and each run's page and first day."""

    def get(path, **query):
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", f"{path}?{urlencode(query)}")
        response = connection.getresponse()
        text = response.read().decode()
        assert response.status == 200, text
        return text

    listener, url = web.listen("127.0.0.1", 0)
    with web.serving(app_for(folder), listener):
        assert "</main>" in get("/")
        rows = [row for row in json.loads(get("/folder"))["runs"] if row["status"] != "not started"]
        assert rows and not [row for row in rows if row["status"] == "unreadable"]
        for row in rows:
            assert "</main>" in get("/", run=row["id"])
            [day] = json.loads(get("/days", run=row["id"], first=1, last=1))
            assert day["entries"]


def edit_json(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def relabel(folder, version="0.0.9"):
    edit_json(folder / "run.json", lambda plan: plan["versions"].update(vendmarket=version))


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line, separators=(",", ":"), ensure_ascii=False) + "\n" for line in lines))


def forge(folder, change):
    """Edit the events as a careful forger would, who also mends the digest."""
    change(events := lines_of(folder / "events.jsonl"))
    write_lines(folder / "events.jsonl", events)
    digest = hashlib.sha256((folder / "events.jsonl").read_bytes()).hexdigest()
    edit_json(folder / "result.json", lambda result: result.update(digest=digest))


def cut(folder, events, replies=None):
    """Leave the folder as a kill would, with only so many lines in its logs."""
    (folder / "result.json").unlink()
    for name, count in (("events.jsonl", events), ("llm.jsonl", replies)):
        (folder / name).write_bytes(b"".join((folder / name).read_bytes().splitlines(keepends=True)[:count]))
