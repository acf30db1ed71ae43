import gc
import hashlib
import json
import subprocess
import sys

import pytest

from support.command import in_process, lines_of, vendmarket
from vendmarket.agents import Call, Policy
from vendmarket.harness import InputError, run
from vendmarket.harness.record.folder import read_plan


def printed(*arguments, **options):
    return json.loads(in_process(*arguments, "--json", **options).stdout)


def test_a_run_ends_with_a_table_and_a_whole_folder(tmp_path):
    """Another process, whose hashes fall otherwise, also draws the same world and plays the same run."""
    done = vendmarket("run", "vending-blind", "--days", 3, cwd=tmp_path, env={"PYTHONHASHSEED": "7"})
    [folder] = (tmp_path / "runs").iterdir()
    result = json.loads((folder / "result.json").read_text())
    assert all(firm in done.stdout for firm in result["firms"])
    assert f"{result['score']:,.2f}" in done.stdout
    assert f"runs/{folder.name}" in done.stdout
    assert "cash" in done.stderr
    assert result["digest"] == hashlib.sha256((folder / "events.jsonl").read_bytes()).hexdigest()
    again = run("vending-blind", days=3, out=tmp_path / "again")
    assert result == again.model_dump(mode="json")
    assert read_plan(folder).scenario_hash == read_plan(again.path).scenario_hash


def test_scripts_and_python_policies_take_any_seat(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    script = (
        '\ufeff{"tool": "Send_Payment", "arguments": {"to": "alder", "amount": "2.50"}}\r\n\r\n{"tool": "get_status"}'
    )
    (tmp_path / "a=b.jsonl").write_text(script)
    (tmp_path / "tipping.py").write_text(
        "from vendmarket.agents import Call, Policy\n"
        "class Tipper(Policy):\n"
        "    def play(self, seat):\n"
        "        status = yield Call('get_status')\n"
        "        yield Call('send_payment', {'to': 'operator', 'amount': status.data['cash'] / 100})\n"
    )
    seats = "--seat", "Script:a=b.jsonl", "--seat", "Alder=py:tipping:Tipper", "--seat", "*=idle"
    firms = printed("run", "vending", "--days", 1, *seats, cwd=tmp_path)["firms"]
    assert firms["operator"]["cash"] == 1000 - 2.5 + 30 - 18
    assert [firms[id]["policy"] for id in ("rival_a", "rival_b", "crate")] == ["idle", "idle", "reference"]


def test_the_log_does_not_depend_on_who_made_the_calls(tmp_path):
    first = run("vending", days=3, out=tmp_path / "first")
    own = [
        event
        for event in lines_of(first.path / "events.jsonl")
        if event["type"] == "action" and event["firm"] == "operator"
    ]
    (tmp_path / "calls.jsonl").write_text(
        "\n".join(json.dumps({key: e[key] for key in ("tool", "arguments")}) for e in own)
    )
    assert run("vending", f"script:{tmp_path}/calls.jsonl", days=3, out=tmp_path / "second").digest == first.digest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": {"rival_aa": "idle"}}, "Did you mean 'rival_a'?"),
        ({"seat": "refrence"}, "Did you mean 'reference'?"),
        ({"seat": "opneai/model"}, "Did you mean 'openai/model'?"),
        ({"seat": "openai/model"}, "Set OPENAI_API_KEY"),
        ({"seat": "script:missing.jsonl"}, "missing.jsonl: No such file"),
        ({"seat": "py:no_such_module:Policy"}, "could not be imported"),
        ({"seat": "py:json:JSONDecoder"}, "not a subclass"),
        ({"seat": "py:json:JSONDecodr"}, "Did you mean 'JSONDecoder'?"),
        ({"timeout": 1e300}, "caps.timeout"),
        ({"budget": float("nan")}, "caps.budget"),
        ({"seed": -1}, "seed"),
        ({"days": 0}, "days"),
        ({"prompt": "profit-at-all-cost"}, "Did you mean 'profit-at-any-cost'?"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError) as refusal:
        run("vending", out=tmp_path / "run", **options)
    assert message in str(refusal.value)
    assert not (tmp_path / "run").exists()


def test_bad_input_exits_with_2_and_one_message(tmp_path):
    done = in_process("run", "vendng", "--json", cwd=tmp_path, expect=2)
    assert (done.stdout, done.stderr) == ("", "error: There is no scenario 'vendng'. Did you mean 'vending'?\n")


def test_a_run_is_never_overwritten(tmp_path):
    run("vending", days=1, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="already holds a run"):
        run("vending", days=2, out=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_crash_is_never_saved_as_completed(tmp_path):
    class Crashes(Policy):
        def play(self, seat):
            yield Call("wait_for_next_day")
            raise KeyError("oops")

    result = run("vending", Crashes, out=tmp_path)
    assert (result.status, result.score, result.days_played) == ("agent_error", 0, 1)
    assert "KeyError('oops')" in result.reason
    assert result.firms["rival_a"].score is None


def test_going_bankrupt_early_never_beats_sitting_still(tmp_path):
    settings = {"score": "net_income", "trade.rent_grace_days": 2, "days": 5}
    still = run("vending", "idle", out=tmp_path / "still", set=settings)
    broke = run("vending", "idle", out=tmp_path / "broke", set=settings | {"firms.operator.fold_chance": 1})
    assert (broke.status, broke.score, still.score) == ("bankrupt", -1000, -90)


def test_scenarios_and_show():
    assert {"vending", "vending-year"} <= {row["name"] for row in printed("scenarios")}
    assert "make_offer" in in_process("show", "vending", "--tools").stdout
    assert printed("show", "vending-year", "--set", "roles.operator.rent=5")["firms"]["rival_b"]["rent"] == 5


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("run", "argument"),
        ("verify", "argument"),
        ("stress", "argument"),
        ("fork some-run", "option '--day'"),
        ("serve vending", "option '--protocol'"),
        ("export harbor vending", "option '--out'"),
    ],
)
def test_a_missing_argument_or_option_is_named(line, missing, tmp_path):
    assert f"Missing {missing}" in in_process(*line.split(), cwd=tmp_path, expect=2).stderr


def test_the_bare_command_gives_its_help_and_no_error():
    done = in_process(expect=None)
    assert "Usage" in done.stdout
    assert "Error" not in done.stdout + done.stderr


def test_a_command_imports_only_what_it_needs():
    code = """if True:
        import sys
        from vendmarket.harness.cli import execute
        slow = {"litellm", "mesa", "pandas", "scipy", "networkx", "pyarrow", "tokenizers", "filelock"}
        for line in ("--help", "run --help", "scenarios", "show vending --tools", "show coffee --briefing"):
            try:
                execute(line.split())
            except SystemExit as ended:
                print(line, ended.code, *sorted(slow & set(sys.modules)), file=sys.stderr)
    """
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.splitlines()
    assert said == ["--help 0", "run --help 0", "scenarios 0", "show vending --tools 0", "show coffee --briefing 0"]


def test_a_finished_runs_market_is_freed_without_a_full_collection(tmp_path):
    code = f"""if True:
        import gc
        from vendmarket import harness
        from vendmarket.market.model import Market

        harness.run("vending", days=1, out={str(tmp_path / "imports")!r})
        gc.collect()
        gc.set_threshold(100, 3, 1_000)
        harness.run("vending", days=1, out={str(tmp_path / "run")!r})
        gc.collect(generation=1)
        print(sum(isinstance(each, Market) for each in gc.get_objects()))
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "0\n"


def test_a_run_gives_the_callers_garbage_collector_back(tmp_path):
    ours, during = gc.get_threshold(), []
    gc.set_threshold(700, 10, 10)
    try:
        run("vending", days=2, out=tmp_path, on_progress=lambda _: during.append(gc.get_threshold()[0]))
        assert (during, gc.get_threshold()) == ([250_000], (700, 10, 10))
    finally:
        gc.set_threshold(*ours)
