"""A full disk, a read-only folder and a damaged run folder."""

import json
import os
import resource
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.chat import ChatServer, error, shopkeeper
from support.command import lines_of, printed
from support.models import PRICED, go_on, play
from vendmarket.agents import Call, Policy
from vendmarket.analysis import export, load
from vendmarket.analysis.report import write_report
from vendmarket.harness import InputError, export_chat, fork, resume, run, sweep, verify

DAYS = 4
FILES = "run.json", "events.jsonl", "llm.jsonl", "result.json"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    with ChatServer(shopkeeper) as server:
        return play(server, tmp_path_factory.mktemp("clean"), days=DAYS, settings=PRICED)


@pytest.fixture
def copy(clean, tmp_path):
    return shutil.copytree(clean.path, tmp_path / "run")


@pytest.fixture
def server():
    with ChatServer(shopkeeper) as server:
        yield server


@contextmanager
def room_for(size):
    """No file can grow past this many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def change(path, how):
    path.write_bytes(how(path.read_bytes()))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def everything_in(folder):
    frames = load(folder)
    return [frame.drop(columns="run_id").to_json() for frame in (frames.daily, frames.llm_calls)]


def test_a_disk_that_fills_with_events_stops_the_run_until_there_is_room(clean, server, tmp_path):
    with room_for((clean.path / "events.jsonl").stat().st_size - 3000):
        stopped = play(server, tmp_path, days=DAYS, settings=PRICED)
        assert "File too large" in printed("resume", tmp_path, "--api-base", server.url, "--json", expect=1)
    assert (stopped.status, stopped.score, "vendmarket resume" in stopped.reason) == ("interrupted", None, True)
    assert load(tmp_path).runs.status.item() == "interrupted"
    result = go_on(server, tmp_path)
    assert (result.digest, result.usage, len(server.requests)) == (clean.digest, clean.usage, clean.usage.calls)


def test_only_the_reply_that_found_no_room_is_bought_again(clean, server, tmp_path):
    server.respond = lambda request: shopkeeper(request) | {"reasoning_content": "Hm. " * 20_000}
    with room_for(200_000):
        assert play(server, tmp_path, days=DAYS, settings={"llm.context_tokens": 10**6}).status == "interrupted"
    assert (len(server.requests), len(lines_of(tmp_path / "llm.jsonl"))) == (3, 2)
    with room_for(1000):
        assert (go_on(server, tmp_path).status, len(server.requests)) == ("interrupted", 3)
    server.respond = shopkeeper
    assert (go_on(server, tmp_path).digest, len(server.requests)) == (clean.digest, clean.usage.calls + 1)
    assert verify(tmp_path).ok


def test_a_result_that_finds_no_room_is_made_again(clean, copy, server):
    (copy / "result.json").unlink()
    before = contents(copy)
    with room_for(1000):
        assert go_on(server, copy).score is None
    assert contents(copy) == before
    assert (go_on(server, copy).score, server.requests) == (clean.score, [])


@pytest.mark.parametrize(
    "write",
    [
        lambda run, out: write_report(run, out / "page.html"),
        lambda run, out: export(run, out, "csv"),
        lambda run, out: export(run, out, "parquet"),
        lambda run, out: export_chat(run, out / "chat.jsonl"),
    ],
    ids=["report", "csv", "parquet", "chat"],
)
def test_an_output_that_finds_no_room_leaves_the_old_one(clean, tmp_path, write):
    write(clean.path, tmp_path)
    before = contents(tmp_path)
    with room_for(100), pytest.raises(InputError, match="File too large"):
        write(clean.path, tmp_path)
    assert contents(tmp_path) == before


def test_a_run_or_fork_that_cannot_start_can_be_tried_again(clean, tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    for start in (lambda: run("vending", days=1, out=first), lambda: fork(clean.path, 3, "idle", out=second)):
        with room_for(10_000), pytest.raises(InputError, match="File too large"):
            start()
        assert start().status == "completed"


def test_a_read_only_folder_can_be_read_in_every_way_and_says_why_it_cannot_be_written(clean, server):
    with tempfile.TemporaryDirectory() as name:
        shelf = Path(name)
        whole, killed = (shutil.copytree(clean.path, shelf / each) for each in ("whole", "killed"))
        (killed / "result.json").unlink()
        (shelf / "study.toml").write_text('scenario = "vending"\nseeds = 1\narms.a = {}')
        for path in (shelf, *shelf.rglob("*")):
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # Root may write anywhere.
        try:
            if not os.access(__file__, os.R_OK, effective_ids=True):
                pytest.skip("only root can read this checkout, and no folder is read-only to root")
            assert (verify(whole).ok, resume(whole).score, len(load(shelf).runs)) == (True, clean.score, 2)
            for write in (
                lambda: go_on(server, killed),
                lambda: run("vending", out=shelf / "new"),
                lambda: fork(whole, 2, "idle", out=shelf / "new"),
                lambda: sweep(shelf / "study.toml", shelf / "new"),
            ):
                with pytest.raises(InputError, match="Permission denied"):
                    write()
        finally:
            os.seteuid(user)


@pytest.mark.parametrize(
    "how",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.rstrip(),
    ],
    ids=["CRLF", "blank lines", "no last line end"],
)
def test_other_line_ends_change_nothing(clean, copy, server, tmp_path, how):
    for name in FILES:
        change(copy / name, how)
    assert verify(copy).ok
    assert everything_in(copy) == everything_in(clean.path)
    (copy / "result.json").unlink()
    assert (go_on(server, copy).digest, server.requests) == (clean.digest, [])
    assert fork(copy, DAYS, out=tmp_path / "fork", api_base=server.url).digest == clean.digest


@pytest.mark.parametrize("tail", [b"", b"\0" * 5000], ids=["torn", "filled with NULs"])
def test_what_a_crash_leaves_at_the_end_is_dropped(clean, copy, server, tail):
    (copy / "result.json").unlink()
    change(copy / "events.jsonl", lambda text: text[: len(text) // 3] + tail)
    change(copy / "llm.jsonl", lambda text: text[:-20] + tail)
    assert len(load(copy).llm_calls) == clean.usage.calls - 1
    assert (go_on(server, copy).digest, len(server.requests)) == (clean.digest, 1)
    assert verify(copy).ok


def test_a_policys_recorded_calls_are_replayed_past_a_torn_line(tmp_path):
    class Looks(Policy):
        def play(self, seat):
            while True:
                yield Call("get_status")
                yield seat.end_day

    whole = run("vending", Looks, days=3, out=tmp_path)
    (tmp_path / "result.json").unlink()
    change(tmp_path / "events.jsonl", lambda text: text[: text.index(b'"day":2,')])
    assert resume(tmp_path, Looks).digest == whole.digest


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: change(path, lambda text: text[: len(text) // 2]),
    "a hole": lambda path: change(path, lambda text: text[:900] + b"\0" * 600 + text[1500:]),
    "a cut line": lambda path: change(path, lambda text: text.replace(b'"minute"', b"\n", 1).replace(b'"seed"', b"")),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_to_a_finished_run_is_named_and_gives_no_number(copy, name, kind):
    DAMAGE[kind](copy / name)
    before = contents(copy)
    if (name, kind) != ("result.json", "missing"):
        with pytest.raises(InputError, match=name):
            everything_in(copy.parent)
    if name == "run.json":
        with pytest.raises(InputError, match=name):
            verify(copy)
    else:
        assert name in verify(copy).difference
    assert contents(copy) == before


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("events.jsonl", b'"minute"', b"\n", "events.jsonl, line 1 "),
        ("llm.jsonl", b'"minute"', b"\n", "llm.jsonl, line 1: The file is damaged"),
        ("llm.jsonl", b'"choices"', b'"chOices"', "line 1: The file is damaged: its reply cannot be read"),
        ("llm.jsonl", b'"cost_usd":', b'"cost_usd":-', "line 1: cost_usd"),
        ("run.json", b'"days": 4', b'"days": 5', "scenario_hash"),
    ],
)
def test_a_damaged_run_is_neither_resumed_nor_forked_nor_changed(copy, server, tmp_path, name, old, new, message):
    (copy / "result.json").unlink()
    change(copy / name, lambda text: text.replace(old, new, 1))
    before = contents(copy)
    with pytest.raises(InputError, match=message):
        go_on(server, copy)
    with pytest.raises(InputError, match=name):
        fork(copy, 3, out=tmp_path / "fork", api_base=server.url)
    assert (contents(copy), server.requests, list(tmp_path.glob("fork/[!.]*"))) == (before, [], [])


def test_a_run_can_be_forked_from_before_its_damage_but_not_from_after(clean, copy, server, tmp_path):
    change(copy / "events.jsonl", lambda text: text.replace(b'"day":3,"minute":', b'"day":3,"minute":1', 1))
    with pytest.raises(InputError, match=r"run: .* does not replay\. events\.jsonl, line"):
        fork(copy, 4, out=tmp_path / "fork", api_base=server.url)
    assert fork(copy, 3, out=tmp_path / "fork", api_base=server.url).digest == clean.digest


def test_replies_that_have_gone_are_not_quietly_bought_again(server, tmp_path):
    server.respond = lambda request: error(401) if len(server.requests) == 3 else shopkeeper(request)
    play(server, tmp_path, days=DAYS)
    for log in ("events.jsonl", "llm.jsonl"):
        (tmp_path / log).write_text("")
    with pytest.raises(InputError, match=r"it holds 0 replies, but result\.json counts 2"):
        go_on(server, tmp_path)


def test_a_sweep_names_a_damaged_run_before_it_spends(server, tmp_path):
    (tmp_path / "study.toml").write_text('scenario = "vending"\nseeds = 1\ndays = 1\narms.a.seat = "openai/m"')
    sweep(tmp_path / "study.toml", tmp_path / "out", api_base=server.url)
    change(tmp_path / "out/a/seed-1/events.jsonl", lambda text: text[:-500])
    with pytest.raises(InputError, match=r"seed-1/events\.jsonl: The file is damaged"):
        sweep(tmp_path / "study.toml", tmp_path / "out", api_base=server.url)
    (tmp_path / "out/a/seed-1/result.json").unlink()
    server.requests.clear()
    assert (sweep(tmp_path / "study.toml", tmp_path / "out", api_base=server.url).finished, server.requests) == (
        True,
        [],
    )


def test_a_folder_of_a_later_release_says_so(copy):
    plan = json.loads((copy / "run.json").read_text())
    plan["scenario"]["tides"], plan["versions"]["vendmarket"] = True, "9.0"
    (copy / "run.json").write_text(json.dumps(plan))
    assert len(load(copy).daily)
    with pytest.raises(InputError, match=r"tides.*made by vendmarket '9\.0'"):
        verify(copy)
    (copy / "run.json").write_text('{"format": 2}')
    for use in (verify, resume, everything_in, lambda folder: fork(folder, 1)):
        with pytest.raises(InputError, match=r"format 2\. Upgrade"):
            use(copy)


@pytest.mark.parametrize("name", FILES)
def test_no_link_out_of_a_run_folder_is_followed(clean, copy, name):
    (copy / name).unlink()
    (copy / name).symlink_to(clean.path / name)
    with pytest.raises(InputError, match="leads out of its folder"):
        everything_in(copy)
