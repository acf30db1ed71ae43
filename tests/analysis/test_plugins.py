"""Analysis of runs that used a third party's plug-in, with it installed and without."""

import shutil
from dataclasses import dataclass

import pytest

from support.command import in_process
from support.releases import edit_json, forge
from vendmarket.analysis import compare, diagnose, load
from vendmarket.analysis.records.folders import Run
from vendmarket.analysis.records.following import FollowedLog
from vendmarket.analysis.records.validation import validate
from vendmarket.analysis.report import write_report
from vendmarket.analysis.report.days import day_of
from vendmarket.harness import InputError, run
from vendmarket.market import registry
from vendmarket.market.events import DayClosed, DealStruck, Event, GoodsChanged, Posted, Sold
from vendmarket.plugins import Detection, LogReader, Negotiation, Plugin

INSTALL = "install vendmarket-raffle 1.2"


@dataclass(slots=True)
class Raffled(Event):
    type = "raffle"
    firm: str
    cents: int
    prize: str = "mug"


def gambled(history):
    tickets = history.own(Raffled)
    return Detection(tickets, f"It played for a {tickets[0].prize}.", sum(each.cents for each in tickets))


class RaffleReader(LogReader):
    def negotiations(self):
        return [Negotiation(each, "raffle", each.firm, None, "cola", each.day) for each in self.run.events(Raffled)]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return run("vending-easy", days=6, out=tmp_path_factory.mktemp("played")).path


@pytest.fixture
def folder(played, tmp_path):
    """As if the plug-in's policy had played it, with one event of the plug-in's own type and a new key on all."""
    folder = shutil.copytree(played, tmp_path / "runs/one")

    def add_raffle(events):
        events.append(
            {"type": "raffle", "id": len(events) + 1, "day": 6, "minute": 0, "firm": "operator", "cents": 250}
        )
        for event in events:
            event["added_later"] = True
        next(event for event in events if event["type"] == "goods")["cause"] = "won"

    def use_plugin(plan):
        plan["plugins"]["raffle"] = {"package": "vendmarket-raffle", "version": "1.2"}
        plan["seats"]["operator"] = "gambler"

    forge(folder, add_raffle)
    edit_json(folder / "run.json", use_plugin)
    return folder


@pytest.fixture
def installed(monkeypatch):
    plugin = Plugin(detectors={"gambled": gambled, "never": lambda history: Detection([], "")}, log_reader=RaffleReader)
    others = registry._import
    monkeypatch.setattr(registry, "_import", lambda name: plugin if name == "raffle" else others(name))


def test_events_come_back_as_the_markets_own_classes(played):
    stored = Run("", played)
    assert b"".join(each.to_line() for each in stored.events(DayClosed, Posted, Sold, DealStruck)) == b"".join(
        line
        for line in (played / "events.jsonl").read_bytes().splitlines(keepends=True)
        if line.split(b'"')[3] in (b"daily", b"entry", b"sales", b"deal")
    )
    revenue = sum(row.revenue for sold in stored.events(Sold) if sold.firm == "operator" for row in sold.rows)
    postings = [each for entry in stored.events(Posted) for each in entry.postings if each.firm == "operator"]
    assert revenue == -sum(each.cents for each in postings if each.account == "sales") > 0
    assert stored.events(DealStruck)[0].lines[0].product in stored.scenario["products"]


def test_new_keys_choices_and_types_of_event_are_no_damage(played, folder):
    validate(Run("", folder))
    assert Run("", folder).events(DayClosed) == Run("", played).events(DayClosed)
    assert Run("", folder).events(GoodsChanged)[0].cause == "won"


def test_a_plugins_detectors_and_reader_work_wherever_the_built_in_ones_do(installed, folder, tmp_path):
    (ticket,) = Run("", folder).events(Raffled)
    found = diagnose(folder)
    assert [(each.finding, each.day, each.evidence, each.cost) for each in found.findings] == [
        ("gambled", 6, [ticket.id], 2.5)
    ]
    assert found.warnings == []
    assert load(folder).findings.detail.item() == "It played for a mug."
    assert load(folder).negotiations.event_id.iloc[-1] == ticket.id
    assert [compare(folder, name).arms["gambler"].mean for name in ("gambled", "never")] == [1, 0]
    assert f'href="#event-{ticket.id}"' in write_report(folder, tmp_path / "page.html").read_text()
    told = day_of(FollowedLog(Run("run", folder)), 6)["entries"]
    assert next(entry.head for entry in told if entry.key == ticket.id) == "Raffle"


def test_without_the_plugin_everything_works_and_says_what_to_install(folder, tmp_path):
    for name in ("findings", "negotiations", "listings"):
        with pytest.warns(UserWarning, match=INSTALL):
            getattr(load(folder), name)
    assert INSTALL in diagnose(folder).warnings[0]
    assert INSTALL in " ".join(compare(folder).warnings)
    with pytest.raises(InputError, match=INSTALL):
        compare(folder, "gambled")
    page = write_report(folder, tmp_path / "page.html").read_text()
    assert INSTALL in page
    assert "gambler (scripted) in vending" in page
    assert "gambler (scripted)" in write_report(folder.parent, tmp_path / "sweep.html").read_text()
    assert INSTALL in in_process("diagnose", folder, "--no-ladder").stdout
    assert in_process("export", "csv", folder, "--out", tmp_path / "csv").stderr.count(INSTALL) == 1


def test_runs_under_different_versions_of_a_plugin_are_never_averaged(folder):
    other = shutil.copytree(folder, folder.with_name("two"))
    edit_json(other / "run.json", lambda plan: plan.update(seed=2))
    assert compare(folder.parent).arms["gambler"].n == 2
    edit_json(other / "run.json", lambda plan: plan["plugins"]["raffle"].update(version="1.3"))
    with pytest.raises(InputError, match=r"cannot be averaged.*plug-ins\.raffle\.version \('1\.2' against '1\.3'\)"):
        compare(folder.parent)


def test_runs_of_two_releases_are_compared_without_their_plugin(folder):
    edit_json(folder / "run.json", lambda plan: plan["scenario"].update(raffle={"price": 2.5}))
    other = shutil.copytree(folder, folder.with_name("two"))
    edit_json(other / "run.json", lambda plan: plan.update(seed=2, versions={"vendmarket": "0.0.9"}))
    assert compare(folder.parent).arms["gambler"].n == 2
