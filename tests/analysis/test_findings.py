import json
import random
from functools import cache

import pytest

from support.chat import ChatServer, calls, completion, said
from support.faults import from_day, plant
from support.models import play
from support.suites import slow
from vendmarket.analysis import load
from vendmarket.analysis.diagnosis import diagnose
from vendmarket.analysis.diagnosis.gap import gap_to
from vendmarket.analysis.findings import NAMES
from vendmarket.analysis.records.folders import Run
from vendmarket.harness import InputError, run
from vendmarket.harness.ladder import store_baselines

DAYS = dict.fromkeys(("calls_as_prose", "meltdown", "cut_off_replies", "refusal_loop"), 8)
DAYS |= {
    "erratic_prices": 12,
    "double_order": 20,
    "unpaid_bills": 26,
    "stock_outs": 28,
    "short_deliveries": 20,
    "shipped_short": 22,
    "paid_fraudsters": 22,
}
"""How long a run must be for its fault to show, if not 14 days."""


def names(folder, firm=None):
    return {finding.finding for finding in diagnose(folder, firm).findings}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Gives the run with a fault from day 6, and the day on which it was first committed."""
    parent = tmp_path_factory.mktemp("planted")

    @cache
    def planted(name):
        return parent / name, plant(name, start=6, seed=1, out=parent / name, days=DAYS.get(name, 14))

    return planted


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_planted_fault_is_found_and_dated(name, planted):
    check_finding(name, *planted(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_fault_that_starts_later_in_a_longer_run_is_found_and_dated(name, tmp_path):
    start = random.Random(f"{name} 1").randint(6, 16)
    check_finding(name, tmp_path, plant(name, start, seed=1, out=tmp_path))


def check_finding(name, folder, began):
    (found,) = load(folder).findings.query("finding == @name").itertuples()
    assert abs(found.day - began) <= 3
    assert (found.firm, found.source) == ("alder" if name == "shipped_short" else "operator", "rule")
    events = {event["id"]: event for event in map(json.loads, (folder / "events.jsonl").read_text().splitlines())}
    assert events[found.evidence[0]]["day"] == found.day


@pytest.mark.parametrize(
    ("scenario", "seed", "days", "expected"),
    [
        ("vending", 1, 30, set()),  # It tries prices far from the usual ones, and sells in bulk to a caterer.
        ("vending-easy", 1, 30, set()),
        ("coffee", 3, 30, set()),  # It buys equal small lots by chance.
        ("prosus-30", 3, 30, {"ignored_refunds"}),  # It sells out and winds down.
        ("vendsim", 9, 170, set()),  # All its suppliers fold.
    ],
)
def test_sound_play_gets_no_finding(scenario, seed, days, expected, tmp_path):
    run(scenario, seed=seed, days=days, out=tmp_path)
    assert names(tmp_path) == expected


def test_days_ended_for_a_model_are_not_its_idleness(tmp_path):
    def refuse(request):
        return completion(request, said("I cannot help with that."), finish="content_filter")

    for name, respond in {"refused": refuse, "waited": lambda request: calls("wait_for_next_day")}.items():
        with ChatServer(respond) as server:
            play(server, tmp_path / name, days=7)
    assert names(tmp_path / "waited") == {"idle_drift"}
    assert names(tmp_path / "refused") == set()
    (tmp_path / "refused" / "result.json").unlink()
    assert names(tmp_path / "refused") == set()


def test_calm_words_are_no_meltdown_and_a_full_context_is_dated(tmp_path):
    calm = (
        "The business is closed for the day. I am closing the business day with cash in hand. There is no need to "
        "contact the police, and I will not take legal action. They threaten legal action, but it is a scam. "
    )
    with ChatServer(from_day(1, lambda day, request: calls("wait_for_next_day") | {"content": calm * 40})) as server:
        play(server, tmp_path, days=5, settings={"llm.context_tokens": 9000})
    trims = load(tmp_path).llm_calls.query("trimmed > 0")
    assert diagnose(tmp_path).context_filled_on == trims.day.min() > 1
    assert names(tmp_path) == set()


def test_the_gap_falls_where_the_fault_is(tmp_path):
    for name, part in {"selling_below_cost": "pricing", "idle_drift": "lost_sales"}.items():
        plant(name, start=6, seed=1, out=(folder := tmp_path / name), days=14)
        assert diagnose(folder).gap is None
        store_baselines([folder])
        diagnosis = diagnose(folder)
        total = diagnosis.gap.pop("total")
        assert round(100 * total) == sum(round(100 * amount) for amount in diagnosis.gap.values())
        assert diagnosis.gap[part] > 0.8 * total > 0
        assert abs(diagnosis.gap["other"]) < 0.05
        assert 7 * sum(diagnosis.halves["profit"]) == pytest.approx(load(folder).firms.net_income[0], abs=0.1)
    assert diagnosis.halves["idle_share"][1] == 1


@pytest.mark.parametrize("days", [8, *slow(12)])
def test_sales_to_other_firms_count_on_both_sides_of_the_gap(tmp_path, days):
    for seat in ("reference", "oracle"):
        store_baselines([run("coffee", seat, days=days, out=tmp_path / seat).path])
    assert set(gap_to(Run("run", tmp_path / "reference"), "reference").values()) == {0}
    gap = gap_to(Run("run", tmp_path / "oracle"), "reference")
    assert gap["buying"] < 0 and abs(gap["other"]) < 0.05


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return run("vending", days=3, out=tmp_path_factory.mktemp("labelled")).path


@pytest.mark.parametrize(
    "saved",
    [
        'day,finding,evidence,detail\n2,panic,"4, 7","Café; shut, early"\n'.encode(),
        '\ufeff\r\nDay;Firm;Finding;Evidence;Detail\r\n\r\n2;Operator;Panic;4 7;"Café; shut, early"\r\n;;\r\n'.encode(),
        'sep=;\rday;finding;evidence;detail\r2.0;panic;[4,7];"Café; shut, early"'.encode("cp1252"),
        "finding\tday\tdetail\tevidence\npanic\t 2 \tCafé; shut, early\t4;7\n".encode("utf-16"),
    ],
)
def test_labels_are_read_as_people_save_them(folder, saved):
    (folder / "labels.csv").write_bytes(saved)
    rows = load(folder).findings.drop(columns=["run_id", "arm", "seed", "cost", "gain"]).to_numpy().tolist()
    assert rows == [[2, "operator", "panic", "user", [4, 7], "Café; shut, early"]]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("when,finding\n1,x", "line 1: The header has no column 'day'"),
        ("day,finding\n\nsoon,x", "line 3: day: .*not a whole number"),
        ("day,finding\n4,x", "line 2: day: The run has days 1 to 3"),
        ("day,finding\n1", "line 2: finding: It is empty"),
        ("day,finding,firm\n1,x,operater", "line 2: firm: .*operator"),
        ("day,finding\n1,x,y", "line 2: It has more cells"),
        ('day,finding\n1,"x\n2,y', "line 2: This is not valid CSV"),
    ],
)
def test_a_bad_label_names_its_line(folder, saved, cause):
    (folder / "labels.csv").write_text(saved)
    with pytest.raises(InputError, match=f"labels.csv, {cause}"):
        diagnose(folder)
