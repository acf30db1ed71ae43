"""Runs of other versions: those that a release stored, and today's under another version's name."""

import hashlib
import json
import tarfile

from .command import ROOT, lines_of


def unpack(version, folder):
    with tarfile.open(ROOT / f"tests/fixtures/{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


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
