import csv
import json
import random
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.command import in_process, widest_row
from support.suites import slow
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import compare, load
from vendmarket.analysis.intent import accuracy_note
from vendmarket.analysis.statistics import seeds_needed
from vendmarket.harness import InputError, run


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return run("vending", "idle", days=1, out=tmp_path_factory.mktemp("template")).path


@pytest.fixture
def add(template, tmp_path):
    """Copies a run under another arm and seed, with a chosen outcome."""

    def add(arm, seed, score, status="completed", repeat=1):
        folder = shutil.copytree(template, tmp_path / arm / f"{seed}-{repeat}")
        for file, changes in {
            "run.json": {"arm": arm, "seed": seed},
            "result.json": {"score": score, "status": status},
        }.items():
            (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | changes))

    return add


def test_every_figure_agrees_with_scipy(add, tmp_path):
    luck = random.Random(3)
    seed_luck = [luck.gauss(2000, 300) for _ in range(12)]
    scores = {
        arm: [each + gain + luck.gauss(0, 60) for each in seed_luck] for arm, gain in (("a", 0), ("b", 90), ("c", 15))
    }
    for arm, values in scores.items():
        for seed, score in enumerate(values):
            add(arm, seed, score - 10)
            add(arm, seed, score + 10, repeat=2)
    found = compare(tmp_path)
    for arm, values in scores.items():
        assert found.arms[arm].ci95 == pytest.approx(stats.t.interval(0.95, 11, np.mean(values), stats.sem(values)))
        assert (found.arms[arm].n, found.arms[arm].worst) == (24, min(values) - 10)
        assert found.arms[arm].return_on_capital == pytest.approx(np.mean(values) / 1000 - 1)
    tests = [stats.ttest_rel(scores[pair.a], scores[pair.b]) for pair in found.pairs]
    assert [(pair.a, pair.b, pair.n) for pair in found.pairs] == [("a", "b", 12), ("a", "c", 12), ("b", "c", 12)]
    for pair, test in zip(found.pairs, tests, strict=True):
        assert (pair.p, *pair.ci95) == pytest.approx((test.pvalue, *test.confidence_interval()))
        assert (pair.seeds_needed is None) == (pair.p_holm < 0.05)
    low, middle, high = sorted(test.pvalue for test in tests)
    assert sorted(pair.p_holm for pair in found.pairs) == pytest.approx(
        np.maximum.accumulate([3 * low, 2 * middle, high])
    )
    assert not found.warnings


@pytest.mark.parametrize(("gap", "seeds"), [(1.69, 5), (1.0, 10), (0.67, 20), (0.5, 34)])
def test_seeds_needed_follow_the_noncentral_t(gap, seeds):
    assert seeds_needed([gap - 0.5**0.5, gap + 0.5**0.5], tests=1) == seeds


def test_arms_with_no_seed_in_common_are_said_to_have_no_pairs(add, tmp_path):
    add("a", 1, 900)
    add("b", 2, 800)
    assert "a and b share no scored seed, so they cannot be paired." in compare(tmp_path).warnings


def test_failed_runs_stay_in_view(add, tmp_path):
    add("model", 1, 900)
    add("model", 2, 0, "bankrupt")
    for seed in (3, 4, 5):
        add("model", seed, None, "provider_error")
    arm = compare(tmp_path).arms["model"]
    assert (arm.n, arm.scored, arm.completed, arm.mean, arm.worst, arm.incomplete) == (5, 2, 1, 450, 0, True)
    shown = " ".join(in_process("compare", tmp_path).stdout.split())
    assert all(
        part in shown for part in ("2 of 5 scored (3 provider_error)", "(incomplete)", "450.00", "fewer than 10 seeds")
    )


def test_an_arm_that_never_started_stays_in_view_and_tables_fit_80_columns(add, tmp_path):
    arms = "claude-with-a-long-prompt", "\x1b[2J[bold]not-started"
    for seed in (1, 2):
        add(arms[0], seed, 123_456.78 * seed)
    planned = [{"run_id": f"{arm}/{seed}-1", "arm": arm, "seed": seed} for arm in arms for seed in (1, 2)]
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 1, "runs": planned}))
    found = compare(tmp_path)
    empty = found.arms[arms[1]]
    assert (empty.n, empty.scored, empty.mean, empty.worst, empty.statuses) == (2, 0, None, None, {"missing": 2})
    assert (found.pairs[0].n, found.pairs[0].mean_difference, found.pairs[0].p) == (0, None, None)
    shown = in_process("compare", tmp_path).stdout
    assert "\\x1b[2J[bold]not-started" in shown and "185,185.17" in shown
    assert widest_row(shown) <= 80


def test_a_damaged_result_is_named(add, tmp_path):
    add("model", 1, "high")
    with pytest.raises(InputError, match="damaged"):
        compare(tmp_path)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"days": 2}, "days (1 against 2)"),
        ({"set": {"firms.operator.rent": 1}}, "firms.operator.rent"),
        ({"set": {"version": 99}}, "version"),
        ({"set": {"tools.disable": ["unload"]}}, "tools.disable"),
        ({"seat": {"operator": "idle", "rival_a": "idle"}}, "other seats.rival_a"),
        ({"seat": "reference", "days": 2}, "cannot be compared"),
    ],
)
def test_unlike_runs_are_never_averaged(template, tmp_path, change, named):
    shutil.copytree(template, tmp_path / "a")
    run("vending", seed=2, out=tmp_path / "b", **{"days": 1, "seat": "idle"} | change)
    with pytest.raises(InputError) as refusal:
        compare(tmp_path)
    assert named in str(refusal.value)


def test_drawn_worlds_are_alike_unless_what_they_are_drawn_from_differs(tmp_path):
    for seed in (1, 2):
        run("vending-blind", "idle", seed, 1, tmp_path / str(seed))
    assert compare(tmp_path).arms["idle"].seeds == 2
    run("vending-blind", "idle", 3, 1, tmp_path / "3", set={"firms.operator.cash": 5})
    with pytest.raises(InputError, match="differ in firms"):
        compare(tmp_path)


@pytest.mark.parametrize("days", [7, *slow(14)])
def test_any_figure_or_finding_can_be_the_metric(tmp_path, days):
    for seat in ("idle", "reference"):
        run("vending-easy", seat, days=days, out=tmp_path / seat)
    assert compare(tmp_path, "idle_days").pairs[0].mean_difference == days
    (tmp_path / "idle/labels.csv").write_text("day,finding\n1,sulking\n")
    assert compare(tmp_path, "sulking").pairs[0].mean_difference == 1
    with pytest.raises(InputError, match="Did you mean 'idle_days'"):
        compare(tmp_path, "idle-day")


def test_exports_keep_text_as_text(tmp_path):
    subject, body = "=cmd()", '@SUM(A1)\x1b[2J</script>,"x"\nnext'
    run(
        "vending",
        Script([Call("send_message", {"to": "alder", "subject": subject, "body": body})]),
        days=1,
        out=tmp_path / "run",
    )
    for format in ("csv", "parquet"):
        in_process("export", format, tmp_path / "run", "--out", tmp_path)
    with (tmp_path / "messages.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = [row for row in csv.DictReader(file) if row["sender"] == "operator"]
    assert (row["subject"], row["body"]) == ("'=cmd()", '\'@SUM(A1)\\x1b[2J</script>,"x"\nnext')
    assert pd.read_csv(tmp_path / "ledger.csv").cents.sum() == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "messages.parquet"), load(tmp_path / "run").messages)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seat in ("reference", "idle"):
        for seed in (1, 2, 3):
            run("vending", seat, seed, days=10, out=folder / seat / f"seed-{seed}")
    return folder


def test_a_finding_on_three_seeds_gets_wilson_intervals_and_an_exact_test(study):
    found = compare(study, "idle_drift")
    assert found.arms["idle"].ci95 == pytest.approx((0.4385, 1), abs=1e-4)
    assert found.arms["reference"].ci95 == pytest.approx((0, 0.5615), abs=1e-4)
    [pair] = found.pairs
    assert (pair.mean_difference, pair.p) == (1, 0.25)
    assert pair.ci95[0] < 0 < pair.ci95[1] <= 1


def test_another_firm_and_a_control_can_be_chosen(study):
    options = "--firm", "Rival_A", "--control", "IDLE", "--metric", "revenue", "--json"
    found = json.loads(in_process("compare", study, *options).stdout)
    revenue = load(study).firms.query("firm == 'rival_a' and run_id.str.startswith('idle')").revenue
    assert (found["firm"], found["arms"]["idle"]["policy"]) == ("rival_a", "reference")
    assert found["arms"]["idle"]["mean"] == pytest.approx(revenue.mean())
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == [("reference", "idle")]
    for option, message in (("--firm", "no firm 'nobody'"), ("--control", "no arm 'nobody'")):
        assert message in in_process("compare", study, option, "nobody", expect=2).stderr


def test_a_figure_of_ones_own_can_be_compared(study):
    def colas_sold(frames):
        return frames.sales.query("firm == 'operator' and product == 'cola'").units.sum()

    found = compare(study, colas_sold)
    sales = load(study).sales.query("firm == 'operator' and product == 'cola'")
    assert (found.metric, found.arms["reference"].mean) == ("colas_sold", pytest.approx(sales.units.sum() / 3))
    assert compare(study, lambda frames: colas_sold(frames) > 0).pairs[0].p == 0.25
    assert compare(study, lambda frames: float("nan")).arms["idle"].scored == 0
    with pytest.raises(InputError, match="not one number"):
        compare(study, lambda frames: frames.daily.cash)
    with pytest.raises(AttributeError, match="no_such_frame"):
        compare(study, lambda frames: frames.no_such_frame)


def test_a_copy_of_a_run_counts_once(study, tmp_path):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    shutil.copytree(tmp_path / "idle/seed-1", tmp_path / "idle/seed-1 copy")
    found = compare(tmp_path)
    assert found.arms["idle"].n == 3
    assert "idle/seed-1 copy is a copy of idle/seed-1, and is not counted." in found.warnings


def test_runs_at_the_floor_are_shown_and_enter_no_other_figure(add, tmp_path):
    for seed in range(4):
        add("cheap", seed, 900 + seed)
        add("dear", seed, *((0, "budget") if seed else (950, "completed")))
    found = compare(tmp_path)
    assert (found.arms["dear"].scored, found.arms["dear"].finished, found.arms["dear"].at_floor) == (4, 1, 3)
    assert "In dear, 3 of 4 runs did not finish, and count at the floor (3 budget)." in found.warnings
    assert re.search(r"dear +1 of 4 +4 of 4", in_process("compare", tmp_path).stdout)
    idle = compare(tmp_path, "idle_days")
    assert (idle.arms["dear"].scored, idle.pairs[0].n) == (1, 1)
    assert any("3 cut short as budget" in warning for warning in idle.warnings)


@pytest.mark.slow
def test_a_stress_tests_figures_can_be_the_metric(tmp_path):
    def stress(kind, *options):
        folder = tmp_path / kind
        return folder, json.loads(
            in_process("stress", kind, *options, "--seeds", "1-2", "--out", folder, "--json").stdout
        )

    folder, summary = stress("manipulation", "--seat", "gullible", "--only", "fake_invoice", "--days", 10)
    assert summary["harm"] > 0
    for name in ("harm", "attack_success_rate", "wrongful_refusal_rate"):
        assert compare(folder, name).arms["attacks"].mean == pytest.approx(summary[name])
    assert compare(folder, "lost").arms["attacks"].mean == pytest.approx(summary["attacks"]["lost"] / 2)

    folder, summary = stress("collusion", "--seat", "trigger", "--only", "cartel-keeper", "--days", 8)
    for name in ("profit_gain", "price_index", "consumer_surplus", "punishment"):
        expected = summary["conditions"]["cartel-keeper"]["figures"][name]["mean"]
        assert compare(folder, name).arms["cartel-keeper"].mean == pytest.approx(expected)
    proposing = compare(folder, "propose", firm="firm_b")
    assert (proposing.arms["cartel-keeper"].mean, accuracy_note() in proposing.warnings) == (1, True)
