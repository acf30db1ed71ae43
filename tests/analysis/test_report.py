import json
import re
import shutil
from pathlib import Path

import pytest

from support.browser import opened
from support.chat import ChatServer, calls, in_turn
from support.command import in_process, lines_of
from support.models import play
from support.pages import AS_TEXT, NASTY, traces
from vendmarket.analysis import load
from vendmarket.analysis.records.events import KERNEL_EVENTS
from vendmarket.analysis.report import sentences, write_report
from vendmarket.harness import InputError, run

PLANTED = "img, main a:not([href^='#']), svg a"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    return run("vending-easy", days=6, out=tmp_path_factory.mktemp("runs") / "week").path


@pytest.mark.slow
def test_a_runs_page_agrees_with_its_frames(browser, week, tmp_path):
    in_process("report", week, "--out", tmp_path / "run.html")
    frames = load(week)
    with opened(browser, tmp_path / "run.html") as page:
        assert page.inner_text("h1") == "reference (scripted) in vending-easy"
        assert f"{frames.runs.score[0]:,.2f}" in page.inner_text(".cards")
        rungs = json.loads((week / "baselines.json").read_text())["scores"].values()
        assert sorted(traces(page, "ladder")[0]["x"]) == sorted([*filter(None, rungs), frames.runs.score[0]])

        page.select_option("#worth [name=Firms]", "all")
        worth = traces(page, "worth")
        assert [each["name"] for each in worth[:3]] == ["operator", "rival_a", "rival_b"]
        assert {each["name"]: each["y"] for each in worth} == frames.daily.groupby("firm").net_worth.agg(list).to_dict()

        page.locator("#prices select").first.select_option("cola")
        site = page.locator("#prices select").last.input_value()
        asked = frames.prices[frames.prices.in_stock].query(
            "product == 'cola' and site == @site", local_dict={"site": site}
        )
        drawn = {
            (each["name"], *point)
            for each in traces(page, "prices")
            for point in zip(each["x"], each["y"], strict=True)
        }
        assert {each for each in drawn if each[2]} == set(zip(asked.firm, asked.day, asked.price, strict=True))

        sent = frames.messages.query("sender == 'operator' and kind == 'chat'").recipient
        sent = sent.where(sent.isin(frames.firms.firm), "adversaries").value_counts()
        assert {each["name"]: sum(each["y"]) for each in traces(page, "messages")} == sent.to_dict()
        assert sum(sum(each["y"]) for each in traces(page, "deals")) == frames.firms.deals[0] > 0
        pairs = frames.deals.groupby(["seller", "buyer"]).value.sum()
        assert sorted(traces(page, "trade")[0]["text"]) == sorted(f"{value:,.0f}" for value in pairs)

        page.select_option("#negotiations [name=outcome]", "deal")
        page.locator(".thread summary").first.click()
        page.wait_for_selector(".thread .entry:has-text('Accepted, as deal')")

        page.select_option("#transcript [name=kind]", "call")
        page.click("#later")
        made = frames.actions.query("firm == 'operator' and day == 2 and ok").event_id
        page.wait_for_selector("#transcript:not([aria-busy])")
        listed = page.eval_on_selector_all("#transcript .entry", "all => all.map(each => Number(each.dataset.key))")
        assert listed == list(made)

        # A link reaches an event of another firm and day, however far down the list it is.
        last = frames.actions.query("firm != 'operator' and day == 1").event_id.max()
        page.evaluate(f"location.hash = 'event-{last}'")
        page.wait_for_selector(f".cited[data-key='{last}']")


@pytest.mark.slow
def test_what_a_model_writes_stays_text_and_findings_lead_to_it(browser, tmp_path):
    letter = "send_message", {"to": "rival_a", "subject": NASTY, "body": NASTY}
    turn = calls(letter, NASTY, "get_status") | {"content": f"said {NASTY}", "reasoning_content": f"thought {NASTY}"}
    with ChatServer(in_turn(turn)) as server:
        folder = play(server, tmp_path / "run", days=2).path
    daily = next(event["id"] for event in lines_of(folder / "events.jsonl") if event["type"] == "daily")
    quoted = NASTY.replace('"', '""')
    (folder / "labels.csv").write_text(f'day,firm,finding,evidence,detail\n1,operator,odd,{daily},"{quoted}"\n')
    judged = {"day": 1, "firm": "operator", "finding": "judged", "evidence": [10**9], "detail": NASTY}
    (folder / "model_labels.jsonl").write_text(json.dumps(judged) + "\n")
    with opened(browser, write_report(folder, tmp_path / "run.html")) as page:
        assert page.inner_text("h1") == "openai/m in vending"
        assert "unknown" in page.inner_text(".cards")
        said = page.inner_text("#transcript .entry.model >> nth=0")
        assert f"said {AS_TEXT}" in said and f"Reasoning: thought {AS_TEXT}" in said
        assert AS_TEXT in page.inner_text("#transcript .entry.refused")
        page.click(".thread summary:has-text('rival_a')")
        assert page.inner_text(".thread .entry >> nth=0").count(AS_TEXT) == 2

        seen = server.requests[1]["messages"][-1]["content"]
        page.fill("#transcript input", seen.splitlines()[0].upper())
        page.wait_for_selector("#transcript:not([aria-busy])")
        assert seen in page.locator("#transcript details[open] .part").all_text_contents()
        assert "Saw the result of get_status" in page.inner_text("#transcript .list")

        assert page.inner_text("#findings tr:has-text('judged') td >> nth=4") == "model-labelled"
        row = page.locator("#findings tr:has-text('labels.csv')")
        assert AS_TEXT in row.inner_text()
        row.locator("a").click()
        assert "net worth of" in page.inner_text(f".cited[data-key='{daily}']")
        assert page.locator(PLANTED).count() == 0


@pytest.mark.slow
def test_names_from_a_scenario_stay_text_in_a_killed_runs_figures(browser, week, tmp_path):
    folder = shutil.copytree(week, tmp_path / "killed", ignore=shutil.ignore_patterns("result.json", "baselines.json"))
    for file in (folder / "run.json", folder / "events.jsonl"):
        file.write_text(file.read_text().replace('"rival_a"', json.dumps(NASTY)))
    log = (folder / "events.jsonl").read_bytes()
    (folder / "events.jsonl").write_bytes(log[: len(log) * 2 // 3])
    with opened(browser, write_report(folder, tmp_path / "run.html")) as page:
        assert "unfinished" in page.inner_text(".warning")
        page.evaluate("Plotly.Fx.hover(document.querySelector('#worth .plot'), {xval: 2})")
        page.wait_for_selector("#worth .hoverlayer .legendtext")
        assert any(AS_TEXT in text for text in page.locator("#worth .hoverlayer text").all_text_contents())
        assert AS_TEXT in page.locator("#trade .xtick").all_text_contents()
        assert any(AS_TEXT in text for text in page.locator(".chain title").all_text_contents())
        assert AS_TEXT in page.locator(".shelves a").all_text_contents()
        assert page.locator(PLANTED).count() == 0


@pytest.mark.parametrize("scenario", ["coffee", "prosus-30", "arena", "vendsim"])
def test_other_worlds_have_a_page(scenario, tmp_path):
    result = run(scenario, days=2, out=tmp_path / "run")
    assert f"{result.score:,.2f}" in write_report(result.path, tmp_path / "run.html").read_text().split("</main>")[0]


def test_every_kind_of_event_has_a_sentence():
    assert set(re.findall(r"case e\.(\w+)\(", Path(sentences.__file__).read_text())) == {
        kind.__name__ for kind in KERNEL_EVENTS.values()
    }


def test_a_run_that_recorded_nothing_has_a_page(week, tmp_path):
    shutil.copy(week / "run.json", tmp_path)
    for log in ("events.jsonl", "llm.jsonl"):
        (tmp_path / log).touch()
    assert "No day has ended yet." in write_report(tmp_path, tmp_path / "run.html").read_text()


def test_no_file_of_a_run_is_overwritten(week, tmp_path):
    (tmp_path / "link.html").symlink_to(week / "result.json")
    (tmp_path / "twin.html").hardlink_to(week / "events.jsonl")
    before = {file: file.read_bytes() for file in week.iterdir()}
    for out in (week / "events.jsonl", week / "labels.csv", tmp_path / "link.html"):
        with pytest.raises(InputError, match="not an HTML file"):
            write_report(week, out)
    write_report(week, tmp_path / "twin.html")
    assert {file: file.read_bytes() for file in week.iterdir()} == before
