"""`vendmarket view`, as a real process, on runs that are playing and on finished ones."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support.browser import opened, viewing
from support.chat import ChatServer, Puppet, calls, in_turn
from support.command import COMMAND, environment, lines_of, refusal
from support.models import PRICED, play
from vendmarket.analysis import load
from vendmarket.analysis.records.folders import Run
from vendmarket.analysis.records.following import FollowedLog
from vendmarket.analysis.report.days import all_days
from vendmarket.harness import InputError, fork, run, verify
from vendmarket.harness.view.watched import WatchedFolder

NASTY = "<!--<script></script><img src=x onerror=alert(1)>&lt;%{x}\x1b[31m"
AS_TEXT = NASTY.replace("\x1b", "\\x1b")
WAIT = "wait_for_next_day"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    return run("vending-easy", days=6, out=tmp_path_factory.mktemp("runs") / "week").path


def get(url, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def painted_top(element):
    """Where the reader sees it. The page makes up for a change in height only just before a frame is painted."""
    return element.evaluate(
        """element => new Promise(resolve => requestAnimationFrame(() =>
            new ResizeObserver(() => resolve(element.getBoundingClientRect().top)).observe(document.body)))"""
    )


def letter(words):
    return calls(("send_message", {"to": "alder", "subject": words, "body": words})) | {"reasoning_content": words}


@pytest.fixture
def start(request):
    def start(*arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([COMMAND, *map(str, arguments)], env=environment(), **quiet)
        request.addfinalizer(process.kill)
        return process

    return start


@pytest.mark.slow
def test_a_playing_run_is_followed_through_a_kill_and_keeps_its_digest(browser, start, tmp_path):
    replies = [calls(WAIT), letter("First"), *[calls(WAIT) for _ in range(6)], letter(NASTY), calls(WAIT), calls(WAIT)]
    folder, prices = tmp_path / "runs" / "live", [f"--set={key}={value}" for key, value in PRICED.items()]
    with Puppet() as model:
        access = "--api-base", model.url
        playing = start(
            "run", "vending", "--days=9", "--seat=openai/m", "--budget=5", "--out", folder, *access, *prices
        )
        model.wait_to_be_asked()
        with viewing(folder.parent) as url, opened(browser, url) as table, opened(browser, f"{url}?run=live") as page:
            page.evaluate("window.neverReloaded = true")
            page.wait_for_selector("#progress:has-text('running'):has-text('1 of 9'):has-text('$0.0000 of $5.00')")

            model.say(*replies[:2])
            page.wait_for_selector("#progress:has-text('2 of 9')")
            page.wait_for_selector("#transcript .mail:has-text('First')")
            page.wait_for_selector("#transcript .model:has-text('Reasoning: First')")
            page.wait_for_selector("#market output:has-text('Day 2 of 2')")

            # A reader who has opened something stays there, while the days go by.
            page.click("#transcript .model summary")
            reading = page.locator("#transcript details[open]")
            place = painted_top(reading)
            model.say(*replies[2:8])
            for shown in (page, table):
                shown.wait_for_selector("#now .warning:has-text('operator has done no business on days 3 to 7.')")
            page.wait_for_function("() => document.querySelector('#worth .plot')?.data?.[0].x.length === 7")
            page.wait_for_selector("#latest:has-text('day 8')")
            assert painted_top(reading) == pytest.approx(place, abs=2)
            worth = load(folder).daily.query("firm == 'operator'").net_worth.iloc[-1]
            spent = lines_of(folder / "llm.jsonl")[-1]["spent_usd"]
            table.wait_for_selector(
                f"#all-runs tr:has-text('8 of 9'):has-text('{worth:,.2f}'):has-text('${spent:.4f} of')"
            )

            model.asked.get(timeout=200)
            playing.kill()
            playing.wait()
            with (folder / "events.jsonl").open("ab") as log:
                log.write(b'{"type":"action","id":')
            for shown in (page, table):
                shown.wait_for_selector("#now .tag:has-text('interrupted')")

            playing = start("resume", folder, *access)
            model.say(replies[8])
            page.click("#latest")
            assert page.inner_text("#transcript .mail:has-text('onerror')").count(AS_TEXT) == 2
            model.say(*replies[9:])
            assert playing.wait() == 0
            page.wait_for_selector("#headline:has-text('Score')")
            table.wait_for_selector("#all-runs .tag:has-text('completed')")
            assert page.evaluate("neverReloaded") and page.locator("img").count() == 0
            assert page.locator("#unreachable").is_hidden()
    with ChatServer(in_turn(*replies)) as server:
        unwatched = play(server, tmp_path / "unwatched", days=9, settings=PRICED)
    assert json.loads((folder / "result.json").read_text())["digest"] == unwatched.digest
    assert verify(folder).ok


@pytest.mark.slow
def test_the_transcript_follows_until_the_reader_scrolls_back(browser, start, tmp_path):
    with Puppet() as model:
        start("run", "vending-easy", "--seat=openai/m", "--api-base", model.url, "--out", tmp_path / "run")
        model.wait_to_be_asked()
        with viewing(tmp_path / "run") as url, opened(browser, url) as page:
            page.click("nav >> text=Transcript")
            for day in range(1, 7):
                model.say(letter(f"Day {day}." + "\nMore." * 20), calls(WAIT))
                shown = page.wait_for_selector(f"#transcript .mail:has-text('Day {day}.')")
                # As when the analysis adds a remark to it.
                shown.evaluate("entry => entry.style.paddingBottom = '200px'")
            page.eval_on_selector("#transcript .list", "list => list.scrollTop -= 300")
            page.wait_for_function("list => !list.wasAtEnd", arg=page.query_selector("#transcript .list"))
            place = painted_top(shown)
            model.say(*[calls(WAIT)] * 5)
            page.wait_for_selector("#latest:has-text('day 12')")
            assert painted_top(shown) == pytest.approx(place, abs=2)


@pytest.mark.slow
def test_a_fork_is_shown_beside_its_parent_from_the_call_at_which_they_part(browser, week, tmp_path):
    parent = shutil.copytree(week, tmp_path / "parent")
    shutil.copytree(week, tmp_path / "a-twin")
    child = fork(parent, day=3, seat="idle", out=tmp_path / NASTY.replace("/", "").replace("\x1b", "")).path
    calls_of = [load(each).actions.query("firm == 'operator' and day == 3").iloc[0] for each in (child, parent)]
    worth = [load(each).daily.query("firm == 'operator'").net_worth for each in (child, parent)]
    with viewing(tmp_path) as url, opened(browser, url) as page:
        page.locator("#all-runs").evaluate("table => table.open = true")
        page.click("#all-runs a:has-text('onerror')")
        page.click("button:has-text('Compare')")
        page.wait_for_selector("#parting")
        page.wait_for_selector("body[data-drawn]")
        assert page.locator("#runs tbody a").all_inner_texts() == [child.name, "parent"]
        rows = page.locator("#parting tbody tr").all_inner_texts()
        assert all(call.tool in row and f"#{call.event_id}" in row for call, row in zip(calls_of, rows, strict=True))
        gap = page.eval_on_selector("#gap .plot", "plot => plot.data[0].y")
        assert gap == pytest.approx(list(worth[0].values - worth[1].values)) and gap[:2] == [0, 0] != gap[-2:]
        cited = page.eval_on_selector_all(".cited", "all => all.map(each => Number(each.dataset.key))")
        assert cited == [call.event_id for call in calls_of]
        page.click("#later")
        for side in page.locator("#transcript .list").all():
            side.locator(".when:has-text('day 4')").first.wait_for()
        assert page.locator("img").count() == 0

        page.goto(f"{url}?run=a-twin&beside=parent")
        assert "Every call that both have made is the same." in page.inner_text("#parting")


@pytest.mark.slow
def test_it_only_reads_answers_only_loopback_and_serves_nothing_outside_its_folder(week, tmp_path):
    inside, outside = shutil.copytree(week, tmp_path / "shown" / "inside"), shutil.copytree(week, tmp_path / "outside")
    (inside.parent / "linked").symlink_to(outside)
    leaking = shutil.copytree(week, inside.parent / "leaking", ignore=shutil.ignore_patterns("events.jsonl"))
    (leaking / "events.jsonl").symlink_to(outside / "events.jsonl")
    before = files_in(tmp_path)
    with viewing(inside.parent) as url:
        for path in ("/", "/?run=inside", "/version?run=inside", "/days?run=inside&first=1&last=99", "/folder"):
            assert get(url, path)[0] == 200
            assert get(url, path, Host="rebound.example")[0] == 421
            assert get(url, path, Origin="https://other.example")[0] == 403
            assert get(url, path, "POST")[0] == 405
        for name in ("../outside", str(outside), "linked", "leaking", "inside/../../outside", "", "%00"):
            for path in (f"/?run={name}", f"/?run=inside&beside={name}", f"/days?run={name}&first=1&last=1"):
                assert get(url, path)[0] == 404
        assert {get(url, path)[0] for path in ("/inside/run.json", "/../outside/run.json", "/days?run=inside")} == {404}
        statuses = {row["id"]: row["status"] for row in json.loads(get(url, "/folder")[1])["runs"]}
        assert statuses.keys() == {"inside", "leaking"}
    assert files_in(tmp_path) == before


def test_a_folder_with_no_run_is_refused(tmp_path):
    assert "No run folder was found" in refusal("view", tmp_path)
    assert "no such folder" in refusal("view", tmp_path / "typo")


def test_a_log_that_grows_in_odd_pieces_reads_as_the_whole_one(week, tmp_path):
    shutil.copy(week / "run.json", tmp_path)
    (tmp_path / "llm.jsonl").touch()
    data = (week / "events.jsonl").read_bytes().replace(b"\n", b"\r\n").rstrip()
    with (tmp_path / "events.jsonl").open("wb", buffering=0) as file:
        growing = FollowedLog(Run("growing", tmp_path))
        for start in range(0, len(data), 997):
            file.write(data[start : start + 997])
            growing.catch_up()
    assert all_days(growing) == all_days(FollowedLog(Run("whole", week)))


def test_an_update_reads_only_what_is_new(week, tmp_path):
    """What has been read is overwritten with nonsense, which reading it again would refuse."""
    folder = shutil.copytree(week, tmp_path / "run", ignore=shutil.ignore_patterns("result.json"))
    lines, log = (week / "events.jsonl").read_bytes().splitlines(keepends=True), folder / "events.jsonl"
    fifth, sixth = (next(at for at, line in enumerate(lines) if json.loads(line)["day"] == day) for day in (5, 6))
    log.write_bytes(b"".join(lines[:sixth]))
    watched = WatchedFolder(folder)
    assert watched.progress("run", since=1)["lastDay"] == 5
    log.write_bytes(b"".join([b"?" * (len(line) - 1) + b"\n" for line in lines[:fifth]] + lines[fifth:]))
    update = watched.progress("run", since=6)
    assert (update["day"], update["firstIds"]) == (6, [sixth + 1])
    assert {each["day"] for each in update["closes"]} == {6}
    assert [entry.key for entry in watched.days("run", 6, 6)[0]["entries"]] == list(range(sixth + 1, len(lines) + 1))


@pytest.mark.parametrize("polled_meanwhile", [False, True])
def test_another_run_in_the_same_folder_is_read_afresh(week, tmp_path, polled_meanwhile):
    folder = shutil.copytree(week, tmp_path / "run")
    watched = WatchedFolder(folder)
    before = watched.progress("run", since=1)
    shutil.rmtree(folder)
    if polled_meanwhile:
        with pytest.raises(InputError, match="No such file"):
            watched.progress("run", since=1)
    run("vending-easy", days=2, seed=2, out=folder)
    after = watched.progress("run", since=1)
    assert (after["lastDay"], after["seed"]) == (2, "2") and after["identity"] != before["identity"]


@pytest.mark.slow
def test_a_replaced_run_gets_a_new_page_and_a_damaged_one_a_message(week, tmp_path):
    folder = shutil.copytree(week, tmp_path / "run")
    (shutil.copytree(week, tmp_path / "damaged") / "result.json").write_text("{")
    with viewing(tmp_path) as url:
        assert "in vending-easy</h1>" in get(url, "/?run=run")[1]
        shutil.rmtree(folder)
        run("pricing-game", days=2, out=folder)
        assert "in pricing-game</h1>" in get(url, "/?run=run")[1]
        status, text = get(url, "/?run=damaged")
        assert status == 404 and "result.json: The file is damaged" in text
        status, text = get(url, "/")
        assert status == 200 and "result.json: The file is damaged" in text


def test_readers_do_not_take_each_other_for_the_writer_of_a_killed_run(tmp_path):
    (tmp_path / ".lock").touch()
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: Run("", tmp_path).result["status"], range(200))) == {"interrupted"}
