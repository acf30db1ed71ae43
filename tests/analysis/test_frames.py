import re
import runpy
import shutil
import sys
from statistics import mean

import pytest

from support.command import ROOT
from support.manual import blocks
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import InputError, fork, run


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run("vending", days=12, out=tmp_path_factory.mktemp("runs") / "first")


def test_frames_agree_with_the_result(result):
    check_agreement(result)


@pytest.mark.slow
def test_the_frames_of_a_whole_run_agree_with_its_result(tmp_path):
    check_agreement(run("vending", out=tmp_path / "first"))


def check_agreement(result):
    frames = load(result.path)
    for id, firm in result.firms.items():
        own = frames.daily[frames.daily.firm == id]
        deals = frames.deals[(frames.deals.buyer == id) | (frames.deals.seller == id)]
        assert list(own.net_worth[-1:]) == ([firm.net_worth] if firm.opened_on else [])
        assert own.revenue.sum() == pytest.approx(firm.revenue)
        assert own.net_income.sum() == pytest.approx(firm.net_income)
        assert own.idle.sum() == firm.idle_days
        assert own.deals.sum() == deals.deal_id.nunique() == firm.deals
        assert len(frames.actions.query("firm == @id")) == own.tool_calls.sum() == firm.tool_calls
        assert len(frames.messages.query("sender == @id and kind == 'chat'")) == firm.messages_sent
        assert frames.sales.query("firm == @id").units.sum() == firm.units_sold
        assert frames.ledger.query("firm == @id and account == 'cash'").cents.sum() == round(firm.cash * 100)
    assert (frames.ledger.groupby("entry").cents.sum() == 0).all()
    assert set(frames.offers.query("outcome == 'accepted'").offer_id) == set(frames.deals.offer_id)
    # Rivals write to each other only once they have surplus, and not every run has news.
    assert set(frames.messages.relation) - {"rival", "press"} == {"upstream", "downstream", "customer", "adversary"}
    assert frames.messages.query("sender == 'operator' and recipient == 'alder'").relation.eq("upstream").all()
    assert frames.runs[["run_id", "policy", "score"]].values.tolist() == [["first", "reference", result.score]]


def test_a_columns_name_has_one_type_and_the_manual_lists_it(result):
    frames, manual = load(result.path), (ROOT / "docs/reference/frames.md").read_text()
    kinds = {}
    for name in FRAME_NAMES:
        (row,) = re.findall(rf"^\| `{name}` \|.*", manual, re.MULTILINE)
        for column, dtype in getattr(frames, name).dtypes.items():
            assert kinds.setdefault(column, dtype.kind) == dtype.kind, (name, column)
            assert column in ("run_id", "arm", "seed", "event_id", "day", "minute", *re.findall(r"\w+", row)), (
                name,
                column,
            )


def test_frames_have_the_same_types_when_empty_and_for_many_runs(result, tmp_path):
    shutil.copytree(result.path, tmp_path / "arm" / "1")
    seats = dict.fromkeys(result.firms, "idle")
    run("vending", seats, days=1, out=tmp_path / "empty")
    both, empty = load(tmp_path), load(tmp_path / "empty")
    assert list(both.runs.run_id) == ["arm/1", "empty"]
    assert empty.deals.empty
    for name in FRAME_NAMES:
        assert getattr(both, name).dtypes.equals(getattr(empty, name).dtypes)
        assert list(getattr(both, name).columns[:3]) == ["run_id", "arm", "seed"]
        assert ("day" in getattr(both, name)) == (name not in ("runs", "firms"))


def test_a_fork_is_marked_and_one_inside_its_run_is_not_counted(tmp_path):
    parent = run("pricing-game", days=3, out=tmp_path / "parent").path
    for out in (tmp_path / "beside", parent / "forks" / "inside"):
        fork(parent, 2, "idle", out=out)
    runs = load(tmp_path).runs[["run_id", "forked_on", "policy"]].fillna({"forked_on": 0})
    assert runs.values.tolist() == [
        ["beside", 2, "idle"],
        ["parent", 0, "reference"],
    ]
    assert list(load(parent / "forks").runs.run_id) == ["inside"]


def test_a_shop_that_makes_to_order_is_in_stock_when_nobody_buys(tmp_path):
    run("pricing-game", Script([Call("set_price", {"price": 9})]), days=1, out=tmp_path)
    frames = load(tmp_path)
    assert frames.sales.units.min() == 0 and frames.prices.in_stock.all()


def test_a_killed_run_loads_as_interrupted_and_a_damaged_one_is_named(result, tmp_path):
    shutil.copytree(result.path, tmp_path, dirs_exist_ok=True)
    (tmp_path / "result.json").unlink()
    log = (tmp_path / "events.jsonl").read_bytes()
    (tmp_path / "events.jsonl").write_bytes(log[: len(log) // 2].rstrip())
    assert load(tmp_path).runs.status.item() == "interrupted"
    assert 1 < load(tmp_path).daily.day.max() < 9
    (tmp_path / "events.jsonl").write_bytes(log.replace(b"\n{", b"\n", 1))
    with pytest.raises(InputError, match=r"events\.jsonl, line 2: The file is damaged"):
        len(load(tmp_path).daily)
    (tmp_path / "events.jsonl").write_bytes(log.replace(b'"units_sold":0', b'"units_sold":"none"'))
    with pytest.raises(InputError, match="damaged"):
        len(load(tmp_path).daily)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two runs whose ids of deals and messages repeat, and one in which the operator does nothing."""
    folder = tmp_path_factory.mktemp("study")
    seats = {1: "reference", 2: "reference", 3: "idle"}
    return folder, [run("vending", seat, seed, 12, folder / f"runs/study/{seed}") for seed, seat in seats.items()]


@pytest.mark.slow
def test_the_manuals_examples_are_right_on_a_folder_of_runs(study, monkeypatch):
    folder, results = study
    monkeypatch.chdir(folder)
    names = {}
    for block in blocks(ROOT / "docs/guides/pandas.md"):
        if block.language == "python":
            exec(block.text.replace("runs/counting", "runs/study"), names)
    operators = [result.firms["operator"] for result in results]
    assert names["deals"].sum() == sum(firm.deals for firm in operators)
    assert names["deals"].index.unique("seed").tolist() == [1, 2]
    assert names["per_run"].to_dict("index") == {
        "idle": {"messages_sent": 0, "deals": 0},
        "reference": {key: mean(getattr(firm, key) for firm in operators[:2]) for key in ("messages_sent", "deals")},
    }
    assert names["cash"].tolist() == pytest.approx([firm.cash for firm in operators])
    alone = load(results[0].path).negotiations.query("buyer == 'operator' and outcome == 'accepted'")
    assert names["discount"]["1"] == pytest.approx((1 - alone.final_price / alone.opening_ask).mean())


@pytest.mark.slow
@pytest.mark.parametrize(("below", "runs"), [("runs/study/1", 1), ("runs/study", 2)])
def test_the_example_counts_and_plots(below, runs, study, tmp_path, monkeypatch, capsys):
    folder, results = study
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", str(folder / below)])
    per_run = runpy.run_path(str(ROOT / "examples/messages_and_deals.py"))["per_run"].loc["reference"].sum()
    for key in ("messages_sent", "deals"):
        assert per_run[key] == mean(getattr(result.firms["operator"], key) for result in results[:runs]) > 0
    assert "alder" in capsys.readouterr().out
    assert (tmp_path / "messages_and_deals.html").stat().st_size > 0
