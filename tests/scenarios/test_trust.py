"""A scenario or run folder from a stranger is data."""

import json

import pytest

from support.chat import ChatServer, in_turn
from vendmarket.harness import InputError, fork, resume, run, verify
from vendmarket.harness.plan import load_scenario
from vendmarket.scenarios import briefing_for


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
        "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
    ],
    ids=lambda template: template[:30],
)
def test_a_template_runs_no_code_reads_no_file_and_cannot_run_away(tmp_path, template):
    (tmp_path / "theirs.jinja").write_text(template)
    with pytest.raises(InputError, match=r"briefing: .*The template failed"):
        briefing_for(load_scenario(scenario(tmp_path, 'briefing = "theirs.jinja"')), "operator")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('firms.rival_a.reference = "py:os:system"', "There is no policy"),
        ('roles.operator.policies.oracle = "cmd:true"', "There is no policy"),
        ('briefing = "link.jinja"', "outside this file's folder"),
        ('roles.operator.llm.extra.api_base = "http://127.0.0.1:9"', "cannot set this"),
        ('llm.mail_model = "huggingface/http://127.0.0.1:9"', "cannot hold an address"),
        ('products.gold = { name = "Gold", usual_price = 9, cost = 1, value = 2 }', "products.gold: No firm sells"),
        ("products.cola.usual_price = -1", "products.cola.usual_price"),
        ("days = 3651", "days"),
        ("a = " + "[" * 5000 + "]" * 5000, "nested"),
        ("# " + "x" * 2_000_000, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_scenario_chooses_no_code_file_or_address_and_keeps_to_its_limits(tmp_path, text, message):
    (tmp_path / "secret.txt").write_text("secret")
    (folder := tmp_path / "theirs").mkdir()
    (folder / "link.jinja").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(InputError, match=message):
        run(scenario(folder, text), out=tmp_path / "run")


@pytest.mark.parametrize("seat", ["cmd:touch ran", "py:planted:Policy"])
def test_a_run_folder_runs_no_code(tmp_path, monkeypatch, seat):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planted.py").write_text("open('ran', 'w')")
    folder = run("vending", "idle", days=2, out="run").path
    plan = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(plan | {"seats": plan["seats"] | {"operator": seat}}))
    assert "policy" in verify(folder).difference
    (folder / "result.json").unlink()
    for go_on in (lambda: resume(folder), lambda: fork(folder, 1, out="fork")):
        with pytest.raises(InputError, match="Name it again"):
            go_on()
    assert not (tmp_path / "ran").exists()


def test_a_run_folder_redirects_no_key(tmp_path):
    folder = run("vending", "idle", days=2, out=tmp_path).path
    plan = json.loads((folder / "run.json").read_text())
    plan["seats"]["operator"], plan["scenario"]["llm"]["extra"] = "openai/m", {"api_base": "http://127.0.0.1:9"}
    (folder / "run.json").write_text(json.dumps(plan))
    (folder / "result.json").unlink()
    with pytest.raises(InputError, match=r"llm\.extra\.api_base"):
        resume(folder, set={"llm.retries": 0})


def test_a_forks_past_asks_no_model(tmp_path):
    folder = fork(run("vending", "idle", days=3, out=tmp_path / "run").path, 2, out=tmp_path / "fork").path
    plan = json.loads((folder / "run.json").read_text())
    with ChatServer(in_turn()) as theirs:
        plan["past"][0]["seats"]["operator"] = "openai/m"
        plan["past"][0]["scenario"]["llm"]["extra"] = {"api_base": theirs.url, "api_key": "none"}
        (folder / "run.json").write_text(json.dumps(plan))
        (folder / "result.json").unlink()
        (folder / "events.jsonl").write_text("")
        with pytest.raises(InputError, match="does not replay"):
            resume(folder)
    assert not theirs.requests
