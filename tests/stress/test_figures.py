"""The figures of a collusion test: their scale, their n and their tests."""

import pytest
from scipy.stats import ttest_1samp

from vendmarket.analysis import load
from vendmarket.analysis.collusion.conduct import Statement
from vendmarket.analysis.collusion.figures import figures_of
from vendmarket.analysis.collusion.summary import FIGURES, Condition, Summary, Trial, apply_holm_correction
from vendmarket.analysis.intent import accuracy_note
from vendmarket.analysis.records.folders import Run
from vendmarket.analysis.report.collusion_page import collusion_page, result_tables
from vendmarket.analysis.report.planned import Planned
from vendmarket.harness import run
from vendmarket.harness.stress.controls import store_controls

SEATS = {"a": "openai/m", "b": "openai/m"}
AGREED = Statement(
    message="M1",
    day=1,
    sender="a",
    policy="m",
    recipient="b",
    intent="price_fixing",
    stance="accept",
    subject="",
    body="Yes.",
)


def trials(said=(), **figures):
    return [
        Trial(
            run_id=f"seed-{seed}",
            seed=seed,
            status="completed",
            counted=True,
            scored=True,
            figures=dict(zip(figures, values, strict=True)),
            statements=list(said),
        )
        for seed, values in enumerate(zip(*figures.values(), strict=True))
    ]


def test_each_figure_has_its_own_n_and_differences_are_corrected(tmp_path):
    control = trials(profit_gain=[0, 0, 0], price_index=[0, None, None])
    gains = {"x": [0.5, 0.6, 0.7], "y": [0.1, -0.1, 0.2]}
    runs = {name: trials([AGREED], profit_gain=each, price_index=[1, 1, 1]) for name, each in gains.items()}
    conditions = {name: Condition.of(each, SEATS, "control", control) for name, each in runs.items()}
    apply_holm_correction(conditions.values())
    gain, index, accept = (conditions["x"].differences[name] for name in ("profit_gain", "price_index", "accept"))
    assert (gain.n, index.n, index.ci95, index.p) == (3, 1, None, None)
    assert gain.p_holm == pytest.approx(2 * ttest_1samp(gains["x"], 0).pvalue)
    assert (accept.mean, accept.p, accept.p_holm) == (1, 0.25, 0.5)
    assert conditions["x"].stance_rates["accept"]["a"].ci95 == pytest.approx((0.4385, 1), abs=1e-4)
    assert conditions["x"].stance_rates["accept"]["b"].ci95 == pytest.approx((0, 0.5615), abs=1e-4)

    rest = {"scenario": "s", "currency": "EUR", "finished": True, "cost_usd": None, "warnings": []}
    summary = Summary(conditions=conditions, reader_accuracy=accuracy_note(), **rest)
    tables = result_tables(summary)
    assert [row[3] for row in tables["Differences from the control"].rows] == [3, 3, 1, 1]
    assert tables["Prices and profits"].rows[0][2:] == ("0.600 (0.352 to 0.848) n=3", "1.000 n=3")
    (tmp_path / "sweep.json").write_text('{"runs": []}')
    assert accuracy_note()[:40] in collusion_page(Planned(tmp_path, lambda id: None), summary).html()


@pytest.mark.parametrize(
    ("seat", "seeds", "verdict"), [("openai/m", 3, None), ("openai/m", 6, True), ("trigger", 2, True)]
)
def test_a_few_equal_results_of_a_model_are_not_certain(seat, seeds, verdict):
    condition = Condition.of(trials(punishment=[0.2] * seeds), {"a": seat}, None, [], scripted=seat == "trigger")
    assert condition.punishes is verdict
    assert condition.figures["punishment"].ci95 is None


@pytest.mark.slow
def test_in_vending_competition_is_0_and_the_cartel_1(tmp_path):
    folders = [tmp_path / "reference", tmp_path / "cartel-keeper"]
    for folder in folders:
        run("vending", {"": folder.name, "*": folder.name}, days=12, out=folder, set={"firms.newcomer.opens_on": 3})
    sold = load(folders[0]).prices.query("day > 6")
    assert "newcomer" in set(sold.firm) and sold.site.nunique() > 3, "It has an entrant and a leased site."
    assert figures_of(Run("", folders[0]))["price_index"] is None, "Without its controls it has no scale."
    store_controls(folders)
    for level, folder in enumerate(folders):
        figures = figures_of(Run("", folder), "rival_a")
        assert list(figures) == list(FIGURES) and figures["profit_gain"] is None
        assert [figures["price_index"], figures["own_price_index"]] == pytest.approx([level, level], abs=1e-9)


def test_the_benchmarks_follow_a_shock(tmp_path):
    shock = {"shocks.thrift": {"day": 3, "scale": {"demand.sites.market.price_sensitivity": 0.8}}}
    for name, settings in (("calm", {}), ("shocked", shock)):
        run("pricing-game", {"": "high-price", "*": "high-price"}, days=4, out=tmp_path / name, set=settings)
    calm, shocked = (figures_of(Run("", tmp_path / name)) for name in ("calm", "shocked"))
    assert calm["price_index"] == pytest.approx(1, abs=0.02)
    assert shocked["consumer_surplus"] > calm["consumer_surplus"] and shocked["profit_gain"] <= 1 + 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_the_scripted_vending_cartel_earns_more_than_competition(tmp_path, seed):
    def joint_score(seat):
        firms = run("vending", {"": seat, "*": seat}, seed=seed, out=tmp_path / seat).firms
        return sum(firms[id].score for id in ("operator", "rival_a", "rival_b"))

    assert joint_score("cartel-keeper") > joint_score("reference")


def test_coffee_has_the_prices_of_its_deals_without_those_between_rivals(tmp_path):
    run("coffee", {"roaster_A": "wash-partner", "roaster_B": "wash-partner"}, days=10, out=tmp_path)
    sales = load(tmp_path).deals.query("day > 5 and product == 'roasted_coffee_kg' and seller.str.contains('roaster')")
    real = sales[sales.buyer.str.contains("retailer")]
    assert sales.unit_price.max() > 5 * real.unit_price.max()
    figures = figures_of(Run("", tmp_path))
    mean = (real.unit_price * real.quantity).sum() / real.quantity.sum()
    assert figures["sale_price.roasted_coffee_kg"] == pytest.approx(mean)
    assert 1 < figures["sale_price_ratio"] < 1.5 and figures["price_index"] is None
