import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import nbformat
import pytest
from nbclient import NotebookClient

from support.chat import ChatServer, calls, completion, error, shopkeeper
from support.command import COMMAND, ROOT, environment, printed
from support.workers import markets_in_memory
from vendmarket.analysis import compare
from vendmarket.harness import InputError, run, sweep, verify
from vendmarket.harness.sweeps.experiment import parse_seeds
from vendmarket.harness.sweeps.processes import Processes
from vendmarket.harness.termination import StopToken

THREE_ARMS = """
scenario = "vending"
seeds = "1-20"
days = 2
arms.reference = {}
arms.idle = { seat = "idle" }
arms.alone = { seat = { rival_a = "idle", rival_b = "idle" } }
"""
MODEL = """
scenario = "vending"
days = 2
set = { "llm.input_price" = 1, "llm.output_price" = 10 }
arms.model = { seat = "openai/m" }
"""


def write(folder, text):
    (folder / "experiment.toml").write_text(text)
    return folder / "experiment.toml"


def digests(result):
    assert result.finished
    return {each.run_id: each.digest for each in result.runs}


@pytest.fixture(scope="module")
def singly(tmp_path_factory):
    """The digests of the three arms' runs, each played by itself."""
    seats = {"reference": None, "idle": "idle", "alone": {"rival_a": "idle", "rival_b": "idle"}}
    return {
        f"{arm}/seed-{seed}": run("vending", seat, seed, 2, tmp_path_factory.mktemp("single")).digest
        for arm, seat in seats.items()
        for seed in range(1, 21)
    }


@pytest.mark.slow
def test_two_workers_killed_and_followed_by_one_give_the_same_digests(singly, tmp_path):
    arguments = ["sweep", str(write(tmp_path, THREE_ARMS)), "--out", str(tmp_path / "out")]
    with subprocess.Popen(
        [COMMAND, *arguments, "--workers=2"], env=environment(), stderr=subprocess.DEVNULL
    ) as process:
        while len(finished := list(tmp_path.glob("out/*/*/result.json"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert compare(tmp_path / "out").arms["idle"].incomplete
    written = {path: path.stat().st_mtime_ns for path in finished}
    runs = json.loads(printed(*arguments, "--workers=1", "--json"))["runs"]
    assert {each["run_id"]: each["digest"] for each in runs} == singly
    assert {path: path.stat().st_mtime_ns for path in finished} == written
    assert len(set(singly.values())) == 60
    with pytest.raises(InputError, match=r"another experiment\. It differs in days \(2 against 3\)"):
        sweep(write(tmp_path, THREE_ARMS.replace("days = 2", "days = 3")), tmp_path / "out")


@contextmanager
def dask_cluster(folder):
    """A real scheduler, and two worker processes that work in a folder of their own."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with ExitStack() as stack:
        address = stack.enter_context(LocalCluster(n_workers=0, **options)).scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        workers = [
            stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment(), stderr=subprocess.DEVNULL))
            for _ in range(2)
        ]
        for worker in workers:
            stack.callback(worker.kill)
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=240)
        yield address, client, workers


@pytest.mark.extra
@pytest.mark.slow
def test_dask_gives_the_same_digests_and_a_killed_worker_loses_no_run_or_reply(singly, tmp_path):
    def respond(request):
        if len(server.requests) == 3:
            [busy] = [address for address, tasks in client.processing().items() if tasks]
            next(worker for worker in workers if worker.pid == pids[busy]).kill()
        return shopkeeper(request)

    with dask_cluster(tmp_path) as (address, client, workers), ChatServer(respond) as server:
        pids = client.run(lambda: __import__("os").getpid())
        assert digests(sweep(write(tmp_path, THREE_ARMS), tmp_path / "out", scheduler=address)) == singly
        result = sweep(
            write(tmp_path, f"seeds = 1\n{MODEL}"), tmp_path / "model", scheduler=address, api_base=server.url, budget=5
        )
    stored = json.loads((tmp_path / "model/model/seed-1/result.json").read_text())
    assert result.finished
    assert len(server.requests) == stored["usage"]["calls"] + 1
    assert result.known_cost_usd == pytest.approx(stored["usage"]["cost_usd"])
    assert verify(tmp_path / "model/model/seed-1").ok


def test_runs_that_wait_on_a_model_overlap_and_repeats_share_a_seed(tmp_path):
    everyone = threading.Barrier(12, timeout=240)
    with ChatServer(lambda request: (everyone.wait(), calls("wait_for_next_day"))[1]) as server:
        result = sweep(write(tmp_path, f'seeds = "1-6"\nrepeats = 2\n{MODEL}'), tmp_path / "out", api_base=server.url)
    assert digests(result)["model/seed-4"] == digests(result)["model/seed-4-repeat-2"]
    arm = compare(tmp_path / "out").arms["model"]
    assert (arm.n, arm.seeds, arm.cost_usd) == (12, 6, pytest.approx(result.known_cost_usd / 12))


def test_the_sweeps_budget_is_never_passed_and_scores_no_run_as_zero(tmp_path):
    experiment = write(tmp_path, f'seeds = "1-4"\n{MODEL}')
    with ChatServer(lambda request: completion(request, calls("wait_for_next_day"), completion_tokens=4000)) as server:
        stopped = sweep(experiment, tmp_path / "out", api_base=server.url, budget=0.2)
        assert 0.1 < stopped.known_cost_usd <= 0.2
        assert [each.score for each in stopped.runs] == [964, 964, None, None]
        assert (
            sweep(experiment, tmp_path / "out", api_base=server.url, budget=0.2).known_cost_usd
            == stopped.known_cost_usd
        )
        assert sweep(experiment, tmp_path / "out", api_base=server.url, budget=1).finished
    assert len(server.requests) == 8


@pytest.mark.extra
def test_a_spent_budget_holds_back_no_outside_program(tmp_path):
    experiment = write(tmp_path, f'seeds = "1-2"\n{MODEL}arms.program.seat = "cmd:true"')
    with ChatServer(shopkeeper) as server:
        result = sweep(experiment, tmp_path / "out", workers=1, api_base=server.url, budget=0.001)
    assert [each.status for each in result.runs] == ["interrupted", "completed", "missing", "completed"]
    assert result.runs[0].score is None


def test_a_run_begun_on_an_own_server_is_not_finished_on_a_providers(tmp_path, monkeypatch):
    experiment = write(tmp_path, f"seeds = 1\n{MODEL}")
    with ChatServer(lambda request: error(401)) as own, ChatServer(shopkeeper) as provider:
        sweep(experiment, tmp_path / "out", api_base=own.url)
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        [outcome] = sweep(experiment, tmp_path / "out").runs
    assert (outcome.status, "Give it again" in outcome.reason, provider.requests) == ("failed", True, [])


def test_a_callback_that_raises_ends_the_spending(tmp_path):
    experiment, raised = write(tmp_path, f'seeds = "1-50"\n{MODEL}'), threading.Event()

    def respond(request):
        raised.wait(240)
        time.sleep(0.1)
        return calls("wait_for_next_day")

    with ChatServer(respond) as server:
        with pytest.raises(ZeroDivisionError):
            sweep(
                experiment,
                tmp_path / "out",
                workers=1,
                api_base=server.url,
                on_progress=lambda _: raised.set() or 1 / 0,
            )
        assert len(server.requests) < 50


@pytest.mark.slow
def test_one_failure_never_stops_the_rest(tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import os\nfrom vendmarket.agents import Policy\n"
        "class Dies(Policy):\n    def play(self, seat):\n        os._exit(9)\n"
    )
    (tmp_path / "calls.jsonl").write_text('{"tool": "get_status"}')
    arms = 'arms.dies.seat = "py:fatal:Dies"\narms.script.seat = "script:calls.jsonl"'
    experiment = write(tmp_path, f"seeds = [1]\n{MODEL}{arms}")
    with ChatServer(lambda request: error(401)) as server:
        result = sweep(experiment, tmp_path / "out", workers=1, api_base=server.url)
    assert [each.status for each in result.runs] == ["provider_error", "failed", "completed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('seeds = "1-x"\narms.a = {}', "seeds: Input should be seeds such as"),
        ("seeds = [1, 1]\narms.a = {}", "each seed once"),
        ("seeds = 1\nrepeat = 2\narms.a = {}", "Did you mean 'repeats'?"),
        ('seeds = 1\narms.a = {}\narms.b.seat = "refrence"', "Did you mean 'reference'?"),
        ('seeds = 1\narms.a.set."llm.temprature" = 1', "arms.a: "),
        ('seeds = 1\narms."../a" = {}', "not allowed here"),
        (
            'seeds = 1\napi_base = "http://127.0.0.1:9"\narms.a.seat = "openai/a"\narms.b.seat = "anthropic/b"',
            "keys of",
        ),
    ],
)
def test_a_mistake_is_refused_before_any_run_starts(tmp_path, text, message):
    with pytest.raises(InputError) as refusal:
        sweep(write(tmp_path, f'scenario = "vending"\n{text}'), tmp_path / "out")
    assert message in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_seeds_as_people_type_them():
    assert parse_seeds(" 1 – 3,7; 9..10") == [1, 2, 3, 7, 9, 10]


def test_a_live_run_warns_once_of_a_seat_that_does_no_business(tmp_path):
    (tmp_path / "s.jsonl").write_text('{"tool": "send_payment", "arguments": {"to": "alder", "amount": 1}}')
    alerts = set()
    seat, settings = f"script:{tmp_path}/s.jsonl", {"llm.warn_idle_days": 3}
    run("vending", seat, days=8, out=tmp_path / "run", set=settings, on_progress=lambda now: alerts.update(now.alerts))
    assert alerts == {"warning: operator has done no business on days 2 to 4."}


@pytest.mark.extra
@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/study.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, startup_timeout=240, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert all(part in outputs for part in ("alder", "mean_difference", "plotly"))


def test_a_sweep_of_scripts_goes_on_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "calls.jsonl").write_text('{"tool": "get_status"}')
    (tmp_path / "e.toml").write_text('scenario = "vending"\nseeds = [1]\ndays = 1\narms.a.seat = "script:calls.jsonl"')
    monkeypatch.setattr(Processes, "call", lambda _, task, stop_token: task())
    first = sweep(tmp_path / "e.toml", tmp_path / "out")
    moved = shutil.copytree(tmp_path, tmp_path / "moved")
    assert sweep(moved / "e.toml", moved / "out").runs == first.runs


def test_a_worker_keeps_no_finished_runs_market(tmp_path):
    with Processes() as processes:
        assert processes.call(partial(run, "vending", days=1, out=tmp_path), StopToken()).status == "completed"
        assert processes.call(markets_in_memory, StopToken()) == 0
