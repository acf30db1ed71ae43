import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import httpx
import pytest
import yaml

from support.command import environment
from vendmarket.analysis import load
from vendmarket.harness import InputError, run, verify
from vendmarket.harness.cli import app
from vendmarket.harness.outside import mcp, mcp_client, web
from vendmarket.harness.outside.harbor import verifier
from vendmarket.harness.outside.harbor.programs import main, serving_options
from vendmarket.harness.outside.harbor.task import export
from vendmarket.harness.outside.harbor.variables import VARIABLES, Choices, configured, split_pairs
from vendmarket.harness.outside.hosting import HostedRun
from vendmarket.harness.plan.seats import shipped_player

pytestmark = pytest.mark.extra


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    out = tmp_path_factory.mktemp("task")
    app(["export", "harbor", "prosus-30", "--out", str(out)], standalone_mode=False)
    return out


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """Enter a folder that holds only the choices of a task."""

    def enter(scenario, *settings):
        (tmp_path / "choices.json").write_text(Choices(scenario=scenario, settings=settings).model_dump_json())
        monkeypatch.chdir(tmp_path)

    return enter


def in_task(task, **variables):
    """The scripts run on the task's own copy of the package."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return environment(PATH=path, PYTHONPATH=str(task / "environment/market/package"), **variables)


@contextmanager
def sidecar(task, **variables):
    env = in_task(task, VENDING_PORT="0", **variables)
    with subprocess.Popen(
        [task / "environment/market/serve.sh"], env=env, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = re.search(r"(http://127.0.0.1:\d+)/mcp", line := process.stderr.readline())
            assert address, line + process.stderr.read()
            yield address[1]
        finally:
            process.terminate()


@pytest.mark.slow
def test_harbor_accepts_the_task(task, monkeypatch):
    monkeypatch.setenv("HARBOR_TELEMETRY", "0")
    from harbor.models.task.task import Task

    loaded = Task(task)
    assert Task.is_valid_dir(task)
    assert "1,500.00" in loaded.instruction
    # The loader passes over keys that it does not know.
    written, understood = tomllib.loads((task / "task.toml").read_text()), loaded.config.model_dump()
    assert written.keys() <= understood.keys()
    assert all(table.keys() <= understood[key].keys() for key, table in written.items() if isinstance(table, dict))

    services = yaml.safe_load((task / "environment/docker-compose.yaml").read_text())["services"]
    (server,) = loaded.config.environment.mcp_servers
    assert services["market"]["environment"] == [f"MARKET_URL={server.url.removesuffix('/mcp')}", *VARIABLES]
    assert (task / "environment" / services["market"]["build"] / "Dockerfile").exists()
    assert not re.search("COPY|ADD|vendmarket", (task / "environment/Dockerfile").read_text())
    project = tomllib.loads((task / "environment/market/package/pyproject.toml").read_text())["project"]
    assert {"mesa[network]", "mcp", "uvicorn"} <= {each.partition("==")[0] for each in project["dependencies"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "reward"),
    [({}, "3302.96\n"), ({"VENDING_SEED": "2"}, "3323.17\n")],
)
def test_the_scripts_write_the_published_reward(task, tmp_path, variables, reward):
    with sidecar(task, VENDING_STATE_PATH=str(tmp_path / "run"), MARKET_URL="http://market", **variables) as url:
        hosts = [
            httpx.get(f"{url}/healthz", headers={"Host": name}, timeout=240).status_code
            for name in ("market:8000", "other")
        ]
        env = in_task(task, MARKET_URL=url, VERIFIER_LOGS=str(tmp_path / "logs"), **variables)
        for script in ("solution/solve.sh", "tests/test.sh"):
            subprocess.run([task / script], env=env, check=True, timeout=200)
    assert hosts == [200, 421]
    assert (tmp_path / "logs/reward.txt").read_text() == reward
    kept = json.loads((tmp_path / "logs/result.json").read_text())
    assert load(tmp_path / "run").runs[["digest", "unsealed"]].values.tolist() == [[kept["digest"], False]]
    assert verify(tmp_path / "run").ok


@pytest.mark.slow
def test_the_artifact_of_an_unfinished_run_verifies_and_has_the_reward(task, tmp_path, monkeypatch):
    """Harbor runs the collect hooks, then copies the artifacts, and only then runs the verifier."""
    monkeypatch.setenv("HARBOR_TELEMETRY", "0")
    from harbor.models.task.task import Task

    config = Task(task).config
    [artifact], [hook] = config.artifacts, config.verifier.collect
    assert hook.service == artifact.service == "market"
    hosted = HostedRun("mcp", "prosus-30", out=tmp_path / "run")
    hosted.remote.submit(hosted.remote.seat.end_day).result()
    with hosting(hosted) as url:
        env = in_task(task, MARKET_URL=url, VERIFIER_LOGS=str(tmp_path / "logs"))
        subprocess.run(["sh", "-c", hook.command], cwd=task / "environment/market", env=env, check=True, timeout=200)
        copy = shutil.copytree(tmp_path / "run", tmp_path / "artifact")
        subprocess.run([task / "tests/test.sh"], env=env, check=True, timeout=200)
    assert verify(copy).ok
    graded = json.loads((tmp_path / "logs/result.json").read_text())
    assert load(copy).runs[["status", "digest"]].values.tolist() == [["forfeited", graded["digest"]]]


@pytest.mark.parametrize(("name", "value"), [("VENDING_SEEED", "2"), ("VENDING_STATE_PATH", "choices.json/run")])
def test_the_sidecar_exits_with_2_on_a_refusal(exported, monkeypatch, capsys, name, value):
    exported("prosus-30")
    monkeypatch.setenv("VENDING_PORT", "0")
    monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", ["programs", "serve"])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert capsys.readouterr().err.startswith(f"error: {name}: ")


@contextmanager
def hosting(hosted):
    listener, url = web.listen("127.0.0.1", 0)
    with web.serving(mcp.http_app(hosted.remotes, None, hosted.finalize), listener):
        yield url


def test_the_exported_seed_gets_its_published_reward(task, tmp_path, monkeypatch):
    monkeypatch.chdir(task / "environment/market")
    hosted = HostedRun("mcp", **serving_options({"VENDING_STATE_PATH": str(tmp_path / "run")})[0])
    world = hosted.plan.scenario
    policy = shipped_player(world, "operator", "reference")
    mcp_client.play(mcp.server_for(hosted.remote), policy, world.firms["operator"].traits)
    monkeypatch.setenv("VERIFIER_LOGS", str(tmp_path))
    with hosting(hosted) as url:
        monkeypatch.setenv("MARKET_URL", url)
        verifier.main()
    assert (tmp_path / "reward.txt").read_text() == "3302.96\n"


def test_an_unfinished_run_gets_the_floor_but_a_missing_score_gets_no_reward(tmp_path, monkeypatch):
    monkeypatch.setenv("VERIFIER_LOGS", str(tmp_path))
    with hosting(HostedRun("mcp", "prosus-30", out=tmp_path / "unfinished")) as url:
        monkeypatch.setenv("MARKET_URL", url)
        verifier.main()
    assert (tmp_path / "reward.txt").read_text() == "0.00\n"

    (tmp_path / "reward.json").write_text('{"reward": 1000000}')
    interrupted = HostedRun("mcp", "prosus-30", out=tmp_path / "interrupted")
    interrupted.close()
    with hosting(interrupted) as url, pytest.raises(SystemExit, match=r"no score.*interrupted"):
        monkeypatch.setenv("MARKET_URL", url)
        verifier.main()
    assert not list(tmp_path.glob("reward.*"))


@pytest.mark.parametrize(
    "scenario", ["vending-blind", "coffee", "pricing-game", "vending-bench-2", "vendsim", "prosus-30"]
)
def test_a_policy_plays_over_mcp_as_it_does_inside(scenario, tmp_path):
    hosted = HostedRun("mcp", scenario, seed=3, days=3, out=tmp_path / "outside")
    world = hosted.plan.scenario
    server, policy = mcp.server_for(hosted.remote), shipped_player(world, world.evaluated, "reference")
    last = mcp_client.play(server, policy, world.firms[world.evaluated].traits, seed=3)
    assert hosted.wait().digest == run(scenario, seed=3, days=3, out=tmp_path / "inside").digest
    assert last.text == hosted.market.turns.actors[world.evaluated].result.text


def test_every_named_variable_is_honoured_and_the_later_wins(exported, tmp_path):
    exported("vending", "days=9")
    (tmp_path / "mine.toml").write_text('extends = "prosus-30"\ndays = 5\n[firms.operator]\ncash = 1\nrent = 2\n')
    named = {"CONFIG": "mine.toml", "SEED": "7", "START_DATE": "2026-03-02", "STARTING_BALANCE": "900"}
    named |= {"MAX_UNPAID_DAYS": "3", "SLOT_CAP_SMALL": "20", "SLOT_CAP_LARGE": "7", "CARD_SHARE": "0.5"}
    named |= {"DEMAND_NOISE_SD": "0", "COMPLAINT_CHANCE": "0.1", "SUPPLIER_LLM": "off", "DAILY_FEE": "5", "PORT": ""}
    named |= {"SET": 'firms.operator.rent=6, prosus.complaints.claim=[1, 2],description="One, two"'}
    variant, choices = configured({f"VENDING_{name}": value for name, value in named.items()})
    world = variant.world.model_dump()
    firm, prosus = variant.world.model_dump(mode="json")["firms"]["operator"], world["prosus"]
    assert (choices.seed, world["days"], world["clock"]["start"]) == (7, 5, date(2026, 3, 2))
    assert (firm["cash"], firm["rent"], world["description"]) == (900, 6, "One, two")
    assert (world["demand"]["card_share"], world["demand"]["noise"]) == (0.5, 0)
    assert (prosus["max_unpaid_days"], prosus["complaints"]["chance"]) == (3, 0.1)
    slots = {(slot["size"], slot["capacity"]) for outlet in firm["outlets"].values() for slot in outlet["slots"]}
    assert slots == {("small", 20), ("large", 7)}
    assert [configured(each)[0].world.days for each in ({}, {"VENDING_SIM_DAYS": "4"})] == [9, 4]


def test_the_mail_model_can_be_switched(exported):
    exported("vending", "llm.mail_model=openai/scribe")
    assert [configured({"VENDING_SUPPLIER_LLM": each})[0].mail_is_worded for each in ("1", "0")] == [True, False]


def test_commas_inside_values_do_not_split():
    pairs = ["a=[1, [2, 3]]", "b={c=1, d=2}", r'e="x\", ]y"', "f='p, q'", "g=it's", "h=Bo's"]
    assert split_pairs(",".join(pairs) + ",") == pairs


@pytest.mark.parametrize(
    ("scenario", "name", "value", "cause"),
    [
        ("prosus-30", "VENDING_DAYS", "3", "variable"),
        ("prosus-30", "VENDING_CONFIG", "missing.toml", "no file"),
        ("prosus-30", "VENDING_SEED", "-1", "whole number"),
        ("prosus-30", "VENDING_SIM_DAYS", "soon", "days"),
        ("prosus-30", "VENDING_SLOT_CAP_SMALL", "-4", "capacity"),
        ("prosus-30", "VENDING_SUPPLIER_LLM", "true", "No model"),
        ("prosus-30", "VENDING_SET", "economy.daily_fee=3", "economy"),
        ("prosus-30", "VENDING_SET", "days=3,4", "KEY=VALUE"),
        ("prosus-30", "VENDING_SET", "description=[a,days=3", "brackets"),
        ("prosus-30", "VENDING_SET", "llm={context_tokens=9000}", "llm.context_tokens"),
        ("prosus-30", "VENDING_SET", "llm.mail_model=openai/scribe", "No model"),
        ("prosus-30", "VENDING_PORT", "9000", "market:8000"),
        ("prosus-30", "VENDING_STATE_PATH", "choices.json", "is a file"),
        ("prosus-30", "VENDING_RESUME", "maybe", "one of"),
        ("pricing-game", "VENDING_DAILY_FEE", "3", "no meaning"),
        ("pricing-game", "VENDING_COMPLAINT_CHANCE", "0.1", "no meaning"),
        ("pricing-game", "VENDING_SLOT_CAP_LARGE", "3", "no meaning"),
        ("vendsim", "VENDING_DEMAND_NOISE_SD", "0.2", "not a standard deviation"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(exported, scenario, name, value, cause):
    exported(scenario)
    with pytest.raises(InputError, match=f"(?s)^{name}: .*{cause}"):
        serving_options({name: value, "MARKET_URL": verifier.URL})


def test_a_restart_goes_on_unless_told_not_to_and_no_run_is_lost(exported, tmp_path):
    exported("prosus-30")

    def day_after_a_wait(**variables):
        hosted = HostedRun("mcp", **serving_options(variables)[0])
        day = hosted.remote.submit(hosted.remote.seat.end_day).result().day
        hosted.close()
        return day

    assert [day_after_a_wait(), day_after_a_wait(), day_after_a_wait(VENDING_RESUME="0")] == [2, 3, 2]
    assert load(tmp_path / "run.1").runs.days_played.item() == 2


def test_a_task_carries_the_users_files_and_overwrites_nothing(tmp_path, monkeypatch):
    own, out = tmp_path / "own", tmp_path / "task"
    (own / "parts").mkdir(parents=True)
    (own / "mine.toml").write_text('extends = "parts/base.toml"\ndescription = "A \\"small\\" café"\n')
    (own / "parts/base.toml").write_text('extends = "vending"\nbriefing = "brief.md"\n')
    (own / "parts/brief.md").write_text("You have {{ days }} days.")
    (own / "advice.md").write_text("Keep {{ calm }}.")
    arguments = str(own / "mine.toml"), out, ["days=4"], {"": [str(own / "advice.md")]}
    export(*arguments, seed=5)
    export(*arguments, seed=5)
    with pytest.raises(InputError, match="holds something else"):
        export(*arguments, seed=6)
    with pytest.raises(InputError, match="holds something else"):
        export("vending", own)
    with pytest.raises(InputError, match=r"llm\.extra\.api_key"):
        export("vending", tmp_path / "other", ["llm.extra.api_key=planted"])
    own.rename(tmp_path / "gone")

    monkeypatch.chdir(out / "environment/market")
    hosted = HostedRun("mcp", **serving_options({})[0])
    hosted.close()
    assert (hosted.plan.seed, hosted.plan.briefings["operator"]) == (5, "You have 4 days.\n\nKeep {{ calm }}.")
    assert (out / "instruction.md").read_text().startswith(hosted.plan.briefings["operator"])
    assert tomllib.loads((out / "task.toml").read_text())["task"]["description"] == 'A "small" café'
