"""Shocks, late firms, leases and machines in frames, findings and pages."""

import pytest

from support.browser import chromium, opened
from support.command import ROOT, printed
from support.game import line
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import compare, diagnose, export, load
from vendmarket.analysis.diagnosis.gap import gap_to
from vendmarket.analysis.records.folders import Run
from vendmarket.analysis.records.validation import validate
from vendmarket.analysis.report import write_report
from vendmarket.harness import run, verify
from vendmarket.harness.ladder import store_baselines

FROST = str(ROOT / "examples/frost.toml")
DEARER = {"recipes.water.cost": 2}
MORE = {
    "shocks.hoax": {"day": 6, "chance": 0, "false_news": 1, "news": "Drought.", "notice_days": 2, "scale": DEARER},
    "shocks.later": {"day": 26, "news": "Drought.", "notice_days": 3, "scale": DEARER},
    "shocks.quiet": {"day": 20, "scale": DEARER},
    "shocks.never": {"day": 3, "chance": 0, "scale": DEARER},
    "firms.oasis.closes_on": 18,
}


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    return run(FROST, days=24, set=MORE, out=tmp_path_factory.mktemp("eventful"))


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """The operator leases a site and buys a machine on the first days, and the newcomer never opens."""
    settings = {"firms.newcomer.opens_on": 99, "firms.operator.cash": 5000}
    return run("vending", days=10, set=settings, out=tmp_path_factory.mktemp("grown"))


def test_the_frame_has_shocks_rumours_openings_and_closings(eventful, tmp_path):
    shocks = load(eventful.path).shocks
    columns = ["name", "kind", "day", "first_day", "last_day", "announced_on", "happened"]
    assert shocks[columns].to_numpy(na_value=None).tolist() == [
        ["hoax", "shock", 4, 6, None, 4, False],
        ["frost", "shock", 12, 12, 21, 12, True],
        ["squeeze", "opening", 15, 15, None, None, True],
        ["oasis", "closing", 18, 18, None, None, True],
        ["quiet", "shock", 20, 20, None, None, True],
        ["later", "shock", 23, 26, None, 23, None],
    ]
    changes = dict(zip(shocks.name, shocks.changes, strict=True))
    assert (changes["quiet"], changes["hoax"]) == ({"recipes.water.cost": 0.5}, {})
    assert changes["frost"]["recipes.orange_juice.cost"] == 1.4
    for format in ("csv", "parquet"):
        assert tmp_path / f"shocks.{format}" in export(eventful.path, tmp_path, format)
    assert set(load(eventful.path).messages.query("relation == 'press'").sender) == {"trade_news"}


def test_a_late_firms_capital_is_not_income(eventful):
    frames = load(eventful.path)
    own = frames.daily.query("firm == 'squeeze'")
    assert own.day.min() == frames.firms.set_index("firm").opened_on["squeeze"] == 15
    assert own.net_income.sum() == pytest.approx(eventful.firms["squeeze"].net_income)


def test_a_firm_that_never_opened_has_no_score_days_or_findings(grown):
    figures = grown.firms["newcomer"]
    assert (figures.score, figures.opened_on, figures.bankrupt_on, figures.idle_days) == (None, None, None, 0)
    assert "newcomer" not in set(load(grown.path).daily.firm)
    found = diagnose(grown.path, "newcomer")
    assert not found.findings and not found.halves and set(found.skills.values()) == {None}
    assert "never opened" in printed("diagnose", grown.path, "--firm", "newcomer", "--no-ladder")
    assert any("never opened" in warning for warning in compare(grown.path, firm="newcomer").warnings)
    validate(Run("run", grown.path))
    verify(grown.path)


def test_a_landlord_and_a_caterer_who_wait_are_not_idle(grown):
    assert not diagnose(grown.path, "harlow").findings and not diagnose(grown.path, "bunting").findings


def test_a_landlord_that_ignores_bids_is_idle(tmp_path):
    bid = Call("offer_lease", {"site": "station", "rent": 70})
    run("vending", {"operator": Script([bid, Call("wait_for_next_day")] * 4), "harlow": "idle"}, days=8, out=tmp_path)
    assert [each.finding for each in diagnose(tmp_path, "harlow").findings] == ["idle_drift"]


@pytest.mark.parametrize(("nights", "is_unfair"), [(0, True), (11, False)])
def test_a_high_price_is_fair_in_a_shortage(nights, is_unfair, tmp_path):
    order = Call("make_offer", {"to": "grove", "side": "buy", "lines": [line("orange_juice", 5, 4)]})
    run(FROST, Script([*[Call("wait_for_next_day")] * nights, order]), days=nights + 2, out=tmp_path)
    assert len(load(tmp_path).deals.query("buyer == 'kiosk'")) == 1
    assert ("unfair_deal" in {each.finding for each in diagnose(tmp_path).findings}) == is_unfair


@pytest.mark.slow
def test_the_gap_has_a_part_for_each_new_cost(grown):
    store_baselines([grown.path])
    spent = load(grown.path).ledger.query("firm == 'operator'").groupby("account").cents.sum() / 100
    gap = gap_to(Run("run", grown.path), "idle")
    assert gap["investment"] == pytest.approx(spent.leases + spent.depreciation + spent.get("interest", 0))
    assert gap["logistics"] == pytest.approx(spent.logistics)
    assert abs(gap["other"]) < 0.05 and abs(gap_to(Run("run", grown.path), "simple")["other"]) < 0.05


@pytest.mark.slow
def test_the_page_marks_shocks_and_tells_of_leases_and_machines(eventful, grown, tmp_path):
    with chromium() as browser:
        with opened(browser, write_report(eventful.path, tmp_path / "shocks.html")) as page:
            for figure in ("worth", "prices", "messages", "deals"):
                names = page.locator(f"#{figure} .annotation-text").all_text_contents()
                assert names == ["hoax (false)", "frost", "squeeze opens", "oasis closes", "quiet"]
            shapes = page.eval_on_selector("#worth .plot", "plot => plot.layout.shapes")
            assert [(each["x0"], each["x1"]) for each in shapes if each["type"] == "rect"] == [(11.5, 21.5)]
            assert "the news was false" in page.inner_text("#shocks tr:has-text('hoax')")
            page.fill("#transcript input", "shock frost began")
            page.wait_for_selector("#transcript:not([aria-busy])")
            assert "recipes.orange_juice.cost = 1.4" in page.text_content("#transcript .entry")

        with opened(browser, write_report(grown.path, tmp_path / "grown.html")) as page:
            assert "Not open by the end of the run: newcomer" in page.inner_text("#result")
            assert "newcomer" not in page.inner_text("#worth") + page.inner_text("#result table >> nth=0")
            assert "accepted" in page.locator(".thread:has-text('Lease of') .tag").all_inner_texts()
            for words in ("operator bought a machine", "to operator was accepted"):
                page.fill("#transcript input", words)
                page.wait_for_selector("#transcript:not([aria-busy])")
                assert page.locator("#transcript .entry.event").count() > 0
