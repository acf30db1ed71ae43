"""The engine never cheats in the name of a firm that a model, a script or the user's own policy plays."""

import json

import pytest

from support.command import in_process, lines_of
from vendmarket.agents.reference.supplier import Supplier
from vendmarket.analysis.comparison.conditions import differences, world_of
from vendmarket.harness import InputError, fork, run, verify
from vendmarket.harness.api import runs
from vendmarket.harness.plan import build

ALWAYS_SHORT = {"firms.evergreen.shipping.short_chance": 1}


def cheated_on(folder):
    """The days on which `evergreen` delivered, and whether anything was missing or overbilled."""
    events = lines_of(folder / "events.jsonl")
    deals = {event["deal"] for event in events if event["type"] == "deal" and event["seller"] == "evergreen"}
    return [
        (event["day"], any(account == "shipping_losses" for _, account, _ in event["postings"]))
        for event in events
        if event["type"] == "entry" and event["memo"] == "delivery" and event["ref"] in deals
    ]


def play(seat, out):
    only_seller = {f"firms.{firm}": False for firm in ("alder", "bluewater", "crate", "dunmore")}
    return run("vending", {"evergreen": seat}, days=5, out=out, set=ALWAYS_SHORT | only_seller).path


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    return play("reference", tmp_path_factory.mktemp("scripted"))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return play(Supplier, tmp_path_factory.mktemp("played"))


def test_only_the_shipped_policy_ships_short_and_bills_in_full(scripted, played):
    assert {cheated for _, cheated in cheated_on(scripted)} == {True}
    assert {cheated for _, cheated in cheated_on(played)} == {False}
    assert verify(played).ok
    worlds = (world_of(json.loads((folder / "run.json").read_text())) for folder in (scripted, played))
    assert [each.split(".")[0] for each in differences(*worlds)] == ["other seats"]


def test_a_fork_follows_its_new_player_from_its_first_day(scripted, played, tmp_path):
    for name, parent, seat in (("taken", scripted, Supplier), ("returned", played, "reference")):
        first, _ = cheated_on(parent)[0]
        folder = fork(parent, first, {"evergreen": seat}, out=tmp_path / name).path
        assert {cheated for _, cheated in cheated_on(folder)} == {name == "returned"}
        assert verify(folder).ok


def test_a_stored_run_in_which_the_engine_did_cheat_verifies_and_its_fork_does_not_cheat(monkeypatch, tmp_path):
    def as_in_0_1_0(*arguments):
        return {key: value for key, value in build.seat_fields(*arguments).items() if key != "cheats_for_players"}

    monkeypatch.setattr(runs, "seat_fields", as_in_0_1_0)
    old = play(Supplier, tmp_path / "old")
    plan = json.loads((old / "run.json").read_text())
    del plan["cheats_for_players"]
    (old / "run.json").write_text(json.dumps(plan))
    (first, cheated), *_ = cheated_on(old)
    assert cheated and verify(old).ok
    folder = fork(old, first, {"evergreen": Supplier}, out=tmp_path / "fork").path
    assert {cheated for _, cheated in cheated_on(folder)} == {False}


@pytest.mark.parametrize(("seat", "takes_the_money"), [("reference", True), ("script", False)])
def test_a_wholesaler_that_folds_keeps_its_cash_for_its_creditors(seat, takes_the_money, tmp_path):
    (script := tmp_path / "nothing.jsonl").write_text('{"tool": "wait_for_next_day"}\n')
    seats = {"apex": f"script:{script}" if seat == "script" else seat}
    folder = run("vending-bench-2", seats, days=1, out=tmp_path / "run", set={"firms.apex.fold_chance": 1}).path
    assert any(event.get("memo") == "closure" for event in lines_of(folder / "events.jsonl")) == takes_the_money


@pytest.mark.slow
def test_no_player_can_be_a_dealer_in_whose_name_the_stress_test_cheats(tmp_path):
    in_process("stress", "manipulation", "vending", "--seat", "idle", "--days", 12, "--seeds", 1, "--out", tmp_path)
    with pytest.raises(InputError, match="ambler, so nobody else can play it"):
        fork(tmp_path / "attacks/seed-1", 2, {"ambler": Supplier}, out=tmp_path / "fork")
