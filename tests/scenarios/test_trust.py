"""A scenario or run folder from a stranger is data."""

import json
import os
import shutil

import pytest

from support.chat import ChatServer, in_turn
from support.command import in_process, refusal
from vendmarket.agents import Policy
from vendmarket.harness import InputError, fork, resume, run, verify
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.scenarios import briefing_for, templates


def scenario(folder, text):
    (folder / "theirs.toml").write_text(f'extends = "vending"\n{text}')
    return folder / "theirs.toml"


@pytest.mark.parametrize(
    "template",
    [
        "{{ id.__class__.__mro__ }}",
        "{{ cycler.__init__.__globals__ }}",
        "{% include '../secret.txt' %}",
        "{{ 'x' * 10000000000 }}",
        "{{ 9 ** 999999999 }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ id | center(9999999999) }}",
        "{{ id.ljust(9999999999) }}",
        "{% set a = briefing %}" + "{% set a = a ~ a %}" * 60,
        "{% set a = id %}" + "{% set a = [a, a] %}" * 60 + "{{ a | upper }}",
        "{% for a in products %}" * 12 + "{% endfor %}" * 12,
        "{{ id" + " | list | upper" * 30 + " }}",
        "{{ products | map('list') " + "| map('upper') | map('list') " * 30 + "| first | first }}",
        "{% for a in briefing %}{% for b in briefing %}{% set c = briefing[1:].upper() %}{% endfor %}{% endfor %}"
        + " " * 9000,
        "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
    ],
    ids=lambda template: template[:30],
)
def test_a_template_runs_no_code_reads_no_file_and_cannot_run_away(tmp_path, monkeypatch, template):
    monkeypatch.setattr(templates, "MAX_SECONDS", 0.1)
    (tmp_path / "theirs.jinja").write_text(template)
    with pytest.raises(InputError, match=r"briefing: .*The template failed"):
        briefing_for(load_scenario(scenario(tmp_path, 'briefing = "theirs.jinja"')), "operator")


@pytest.mark.parametrize("use", ["is odd", "is even", "is divisibleby(2)", "| percent"])
def test_a_template_cannot_pad_or_repeat_text_by_arithmetic(use):
    with pytest.raises(InputError, match="could not convert"):
        templates.render(f"{{{{ '%9d' {use} }}}}", {}, "theirs")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('firms.rival_a.reference = "py:os:system"', "There is no policy"),
        ('roles.operator.policies.oracle = "cmd:true"', "There is no policy"),
        ('llm.extra.api_base = "http://127.0.0.1:9"', "cannot set this"),
        ('roles.operator.llm.extra.api_base = "http://127.0.0.1:9"', "cannot set this"),
        ('llm.mail_model = "huggingface/http://127.0.0.1:9"', "cannot hold an address"),
    ],
    ids=lambda text: text[:30],
)
def test_a_scenario_chooses_no_code_or_address(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run(scenario(tmp_path, text), out=tmp_path / "run")


@pytest.mark.parametrize("command", ["show", "run --out run", "equilibrium", "export harbor --out task"])
@pytest.mark.parametrize("key", ["extends", "briefing"])
def test_a_scenario_reads_no_file_but_the_plain_ones_in_its_folder(tmp_path, command, key):
    (folder := tmp_path / "theirs").mkdir()
    for secret in (tmp_path / "secret.toml", folder / ".env"):
        secret.write_text("swordfish")
    (folder / "link.toml").symlink_to(tmp_path / "secret.toml")
    (folder / "up").symlink_to(tmp_path)
    (folder / "loop.toml").symlink_to("loop.toml")
    os.mkfifo(folder / "pipe.toml")
    outside = ("../secret.toml", f"{tmp_path}/secret.toml", "link.toml", "up/secret.toml", "~/secret.toml")
    causes = dict.fromkeys(outside, "outside this file's folder") | {".env": "hidden file", "\\u0000": "cannot be"}
    causes |= dict.fromkeys(("loop.toml", "pipe.toml", "x" * 300 + ".toml"), "There is no file")
    for name, cause in causes.items():
        (folder / "theirs.toml").write_text(f'{key} = "{name}"')
        message = refusal(*command.split(), "theirs/theirs.toml", cwd=tmp_path)
        assert message.startswith(f"theirs/theirs.toml: {key}: ")
        assert cause in message


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run("pricing-game", "idle", days=3, out=tmp_path_factory.mktemp("finished")).path


def theirs(finished, tmp_path, change):
    """A copy of the run, stopped short of its result, whose plan has been changed."""
    folder = shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns("result.json"))
    plan = json.loads((folder / "run.json").read_text())
    change(plan)
    (folder / "run.json").write_text(json.dumps(plan))
    return folder


def seated(name):
    return lambda plan: plan["seats"].update(firm_a=name)


def with_firm(**keys):
    return lambda plan: plan["scenario"]["firms"]["firm_b"].update(keys)


OPENING_A_RUN = (
    *("verify run", "resume run", "fork run --day 2 --out fork", "diagnose run", "report run --out report.html"),
    *("compare run --ladder", "export csv run --out tables", "export chat run --out chat.jsonl"),
)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (seated("cmd:touch ran"), "Name it again"),
        (seated("py:planted:Policy"), "Name it again"),
        (seated(" Script:secret.jsonl"), "The script of firm_a is missing"),
        (with_firm(reference="py:planted:Policy"), "There is no policy"),
        (with_firm(tools="secret.jsonl"), "There is no tool set"),
        (lambda plan: plan.update(scripts={"firm_a": [{"code": 1}]}), "scripts.firm_a.0"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_run_folder_runs_no_code_and_names_no_file_in_any_command(finished, tmp_path, monkeypatch, change, cause):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text("open('ran', 'w')")
    (tmp_path / "secret.jsonl").write_text('{"tool": "swordfish"}')
    theirs(finished, tmp_path, change)
    for line in OPENING_A_RUN:
        done = in_process(*line.split(), cwd=tmp_path, expect=None)
        assert "swordfish" not in done.stdout + done.stderr
        if line.startswith(("resume", "fork")):
            assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["run.json", "events.jsonl", "llm.jsonl", "result.json", "labels.csv"])
def test_no_command_follows_a_link_out_of_a_run_folder(finished, tmp_path, name):
    folder, outside = shutil.copytree(finished, tmp_path / "run"), tmp_path / "outside"
    outside.write_text("swordfish\n" * 2)
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(outside)
    said = [in_process(*line.split(), cwd=tmp_path, expect=None) for line in OPENING_A_RUN]
    refusals = [done.stdout + done.stderr for done in said if done.returncode]
    assert refusals
    assert all("link" in each.rpartition(name)[2] for each in refusals), refusals
    assert outside.read_text() == "swordfish\n" * 2


def test_a_run_folders_template_is_as_confined_as_a_scenarios(finished, tmp_path):
    folder = theirs(finished, tmp_path, lambda plan: plan["scenario"].update(briefing="{{ id.__class__.__mro__ }}"))
    with pytest.raises(InputError, match="The template failed"):
        fork(folder, 2, Policy, out=tmp_path / "fork")


def test_a_finished_run_that_names_code_does_not_verify(finished, tmp_path):
    folder = theirs(finished, tmp_path, seated("py:planted:Policy"))
    shutil.copy(finished / "result.json", folder)
    assert "policy" in verify(folder).difference


def test_a_run_folder_redirects_no_key(finished, tmp_path):
    with ChatServer(in_turn()) as server:

        def redirect(plan):
            plan["seats"]["firm_a"], plan["scenario"]["llm"]["extra"] = "openai/m", {"api_base": server.url}

        folder = theirs(finished, tmp_path, redirect)
        for go_on in (lambda: resume(folder, set={"llm.retries": 0}), lambda: fork(folder, 2, out=tmp_path / "fork")):
            with pytest.raises(InputError, match=r"llm\.extra\.api_base"):
                go_on()
    assert not server.requests


def test_a_forks_past_asks_no_model(tmp_path):
    folder = fork(run("vending", "idle", days=3, out=tmp_path / "run").path, 2, out=tmp_path / "fork").path
    plan = json.loads((folder / "run.json").read_text())
    with ChatServer(in_turn()) as server:
        plan["past"][0]["seats"]["operator"] = "openai/m"
        plan["past"][0]["scenario"]["llm"]["extra"] = {"api_base": server.url, "api_key": "none"}
        (folder / "run.json").write_text(json.dumps(plan))
        (folder / "result.json").unlink()
        (folder / "events.jsonl").write_text("")
        with pytest.raises(InputError, match="does not replay"):
            resume(folder)
    assert not server.requests
