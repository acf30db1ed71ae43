"""The lowest versions that pyproject.toml allows pass a cross-section of the tests. This needs a package index."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.command import ROOT

pytestmark = pytest.mark.slow

UV = Path(sys.executable).with_name("uv")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())

# Extras raise some of the core's versions, so the core is also tried alone.
TESTS = {
    "": [
        "tests/harness/test_command.py",
        "tests/harness/test_llm_seat.py",
        "tests/harness/test_odd_replies.py",
        "tests/market/test_arguments.py",
        "tests/scenarios/test_versions.py",
        "tests/scenarios/test_user_files.py",
        "tests/analysis/test_compare.py",
        "tests/analysis/test_frames.py",
        "tests/analysis/test_report.py",
        "tests/stress/test_equilibrium.py",
    ],
    "dask,inspect,mcp": [
        "tests/harness/test_windows.py::test_no_open_file_is_replaced_by_a_result_from_dask",
        "tests/outside/extras/test_inspect.py",
        "tests/outside/extras/test_mcp_clients.py",
    ],
    "openenv": ["tests/openenv/test_server.py", "-k", "not openenv_core"],
}
# Only these draw with plotly in a browser, and serve with starlette and uvicorn.
SLOW_TESTS_OF_THE_CORE = [
    "tests/analysis/test_report.py",
    "tests/harness/test_view.py::test_it_only_reads_answers_only_loopback_and_serves_nothing_outside_its_folder",
]


def output(*command):
    hidden = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE", "PYTEST_ADDOPTS")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def copy_of_the_source(folder):
    """Building leaves files beside the source."""
    for package in PROJECT["tool"]["setuptools"]["package-dir"].values():
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def floors_not_met(installed):
    """Of the core's requirements, those whose lowest release series is not the one installed."""
    for wanted in map(Requirement, PROJECT["project"]["dependencies"]):
        [floor] = [each.version for each in wanted.specifier if each.operator == ">="]
        if not f"{installed[wanted.name]}.".startswith(f"{floor}."):
            yield f"{wanted}, but {installed[wanted.name]} is installed"


@pytest.mark.parametrize("extras", TESTS, ids=lambda extras: extras or "core")
def test_the_lowest_declared_versions_work(extras, tmp_path):
    source, python = copy_of_the_source(tmp_path / "source"), tmp_path / "env/bin/python"
    output(UV, "venv", "--python", sys.executable, tmp_path / "env")
    output(UV, "pip", "install", "--python", python, "--resolution", "lowest-direct", f"{source}[{extras}]")
    output(UV, "pip", "install", "--python", python, "-c", ROOT / "constraints.txt", "pytest", "playwright")
    tests = python.with_name("pytest"), "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'tests'}"
    if not extras:
        listed = json.loads(output(UV, "pip", "list", "--python", python, "--format", "json"))
        assert list(floors_not_met({each["name"]: each["version"] for each in listed})) == []
        output(*tests, "-m", "slow", *SLOW_TESTS_OF_THE_CORE)
    output(*tests, "-m", "not slow", *TESTS[extras])
    shutil.rmtree(tmp_path / "env")
