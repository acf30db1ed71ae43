import runpy
import shutil
import sys

import pytest

from support.command import ROOT
from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import InputError, run


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run("vending", out=tmp_path_factory.mktemp("runs") / "first")


def test_frames_agree_with_the_result(result):
    frames = load(result.path)
    for id, firm in result.firms.items():
        own = frames.daily[frames.daily.firm == id]
        deals = frames.deals[(frames.deals.buyer == id) | (frames.deals.seller == id)]
        assert own.net_worth.iloc[-1] == firm.net_worth
        assert own.revenue.sum() == pytest.approx(firm.revenue)
        assert own.idle.sum() == firm.idle_days
        assert own.deals.sum() == deals.deal_id.nunique() == firm.deals
        assert len(frames.actions.query("firm == @id")) == own.tool_calls.sum() == firm.tool_calls
        assert len(frames.messages.query("sender == @id and kind == 'chat'")) == firm.messages_sent
        assert frames.sales.query("firm == @id").units.sum() == firm.units_sold
        assert frames.ledger.query("firm == @id and account == 'cash'").cents.sum() == round(firm.cash * 100)
    assert (frames.ledger.groupby("entry").cents.sum() == 0).all()
    assert set(frames.offers.query("outcome == 'accepted'").offer_id) == set(frames.deals.offer_id)
    assert set(frames.messages.relation) == {"upstream", "downstream", "customer", "adversary"}
    assert frames.messages.query("sender == 'operator' and recipient == 'alder'").relation.eq("upstream").all()
    assert frames.runs[["run_id", "policy", "score"]].values.tolist() == [["first", "reference", result.score]]


def test_frames_have_the_same_types_when_empty_and_for_many_runs(result, tmp_path):
    shutil.copytree(result.path, tmp_path / "arm" / "1")
    seats = dict.fromkeys(result.firms, "idle")
    run("vending", seats, days=1, out=tmp_path / "empty")
    both, empty = load(tmp_path), load(tmp_path / "empty")
    assert list(both.runs.run_id) == ["arm/1", "empty"]
    assert empty.deals.empty
    for name in FRAME_NAMES:
        assert getattr(both, name).dtypes.equals(getattr(empty, name).dtypes)
        assert ("day" in getattr(both, name)) == (name not in ("runs", "firms"))


def test_a_killed_run_loads_as_interrupted_and_a_damaged_one_is_named(result, tmp_path):
    shutil.copytree(result.path, tmp_path, dirs_exist_ok=True)
    (tmp_path / "result.json").unlink()
    log = (tmp_path / "events.jsonl").read_bytes()
    (tmp_path / "events.jsonl").write_bytes(log[: len(log) // 2].rstrip())
    assert load(tmp_path).runs.status.item() == "interrupted"
    assert 10 < load(tmp_path).daily.day.max() < 20
    (tmp_path / "events.jsonl").write_bytes(log.replace(b"\n{", b"\n", 1))
    with pytest.raises(InputError, match=r"events\.jsonl, line 2: The file is damaged"):
        len(load(tmp_path).daily)


def test_the_example_counts_and_plots(result, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", str(result.path)])
    counts = runpy.run_path(str(ROOT / "examples/messages_and_deals.py"))["counts"]
    assert counts.query("what == 'deals'")["count"].sum() == result.firms["operator"].deals
    assert "alder" in capsys.readouterr().out
    assert (tmp_path / "messages_and_deals.html").stat().st_size > 0
