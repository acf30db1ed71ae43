"""The example plug-in, really installed and used through the real command."""

import ast
import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.command import COMMAND, ROOT, environment, in_process, lines_of, refusal, vendmarket, vendmarket_json
from support.manual import blocks
from support.plugins import EXAMPLE_FILES
from vendmarket.analysis import load

PAGE = ROOT / "docs/guides/write-a-plug-in.md"


def test_it_is_short_uses_only_public_names_and_is_whole_in_the_manual():
    texts = [path.read_text() for path in EXAMPLE_FILES]
    assert sum(text.count("\n") for text in texts) < 120
    imported = {node.module for node in ast.walk(ast.parse(texts[1])) if isinstance(node, ast.ImportFrom)}
    assert imported == {"pathlib", "vendmarket.agents", "vendmarket.plugins"}
    assert set(texts) <= {block.text for block in blocks(PAGE)}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables with which a process sees it. This one does not."""
    folder = tmp_path_factory.mktemp("installed")
    source = shutil.copytree(ROOT / "examples/insurance", folder / "source")
    install = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--target", folder / "site", source], check=True, cwd=folder)
    shutil.rmtree(source)
    return {"PYTHONPATH": str(folder / "site")}


@pytest.mark.slow
def test_it_runs_as_the_manual_shows_and_is_verified_diagnosed_and_reported(installed, tmp_path):
    options, manual = {"cwd": tmp_path, "env": installed}, PAGE.read_text()
    for seat in ("reference", "insured"):
        result = vendmarket_json("run", "vandals", "--seat", seat, "--out", seat, **options)
        assert f"{result['score']:,.2f}" in manual
    plugins = json.loads((tmp_path / "insured/run.json").read_text())["plugins"]
    assert plugins == {"insurance": {"package": "vendmarket-insurance", "version": "1.0"}}
    assert vendmarket_json("verify", "insured", **options)["ok"]
    findings = vendmarket_json("diagnose", "reference", "--no-ladder", **options)["findings"]
    [found] = [each for each in findings if each["finding"] == "uninsured_repairs"]
    repairs = [event for event in lines_of(tmp_path / "reference/events.jsonl") if event.get("memo") == "repair"]
    assert found["cost"] == 40 * sum(event["postings"][0][0] == "operator" for event in repairs)
    assert found["detail"] in " ".join(manual.split())
    vendmarket("report", "reference", "--out", "report.html", **options)
    assert found["detail"] in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_sweep_over_its_setting_can_be_read_but_not_replayed_without_it(installed, tmp_path):
    (tmp_path / "study.toml").write_text(
        'scenario = "vandals"\nseeds = "1-2"\ndays = 4\narms.calm.seat = "idle"\narms.rough.seat = "idle"\n'
        'arms.calm.set."insurance.vandalism_chance" = 0\narms.rough.set."insurance.vandalism_chance" = 1\n'
    )
    vendmarket("sweep", "study.toml", "--workers", 2, "--out", "study", cwd=tmp_path, env=installed)
    study, folder = tmp_path / "study", tmp_path / "study/rough/seed-1"
    scores = load(study).runs.groupby("arm").score.mean()
    assert scores["calm"] - scores["rough"] == 4 * 3 * 40

    for arguments in (
        ["compare", study, "--ladder"],
        ["diagnose", folder],
        ["report", folder, "--out", "run.html"],
        ["report", study, "--out", "study.html"],
        ["export", "csv", study, "--out", "tables"],
    ):
        done = in_process(*arguments, cwd=tmp_path)
        page = (tmp_path / arguments[-1]).read_text() if arguments[0] == "report" else ""
        assert "vendmarket-insurance" in done.stdout + done.stderr + page, arguments
    for arguments in (["verify"], ["resume"], ["fork", "--day", 2]):
        assert "needs 'vendmarket-insurance==1.0'" in refusal(*arguments, folder, cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.extra
def test_its_tool_is_played_over_mcp(installed, tmp_path):
    from mcp import Client, StdioServerParameters

    async def play():
        arguments = ["serve", "vandals", "--days", "1", "--set", "insurance.vandalism_chance=1"]
        arguments += ["--protocol", "mcp-stdio", "--out", str(tmp_path / "run")]
        async with Client(StdioServerParameters(command=COMMAND, args=arguments, env=environment(**installed))) as mcp:
            tools = {tool.name: tool for tool in (await mcp.list_tools()).tools}
            assert tools["buy_insurance"].description.startswith("Insure your machines")
            return [await mcp.call_tool(tool, {}) for tool in ("buy_insurance", "buy_insurance", "wait_for_next_day")]

    bought, again, _ = asyncio.run(play())
    assert "paid: 6.00" in bought.content[0].text
    assert "already insured" in again.content[0].text
    premium, rent = 6, 18
    assert load(tmp_path / "run").runs.score.item() == 1000 - premium - rent
    assert vendmarket_json("verify", tmp_path / "run", env=installed)["ok"]
