"""With this plug-in's folder deleted, and its entry point still listed, everything else works."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from support.command import ROOT, environment, vendmarket, vendmarket_json
from vendmarket.harness import run
from vendmarket.harness.outside.harbor.task import PACKAGES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def without(tmp_path_factory):
    """The options with which a command runs from such a copy."""
    folder = tmp_path_factory.mktemp("without")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / "site/vendmarket" / name)
    shutil.rmtree(folder / "site/vendmarket/plugins/prosus")
    # An editable install would still find the folder in the checkout.
    (folder / "site/sitecustomize.py").write_text(
        "import sys\nsys.meta_path[:] = [each for each in sys.meta_path if '__editable__' not in each.__module__]\n"
    )
    return {"cwd": folder, "env": {"PYTHONPATH": str(folder / "site")}}


def test_other_worlds_are_listed_swept_and_exported(without):
    names = {each["name"] for each in vendmarket_json("scenarios", **without)}
    assert {"vending", "coffee", "arena", "vendsim", "pricing-game"} <= names
    assert "'prosus' could not be imported" in vendmarket("run", "prosus-30", expect=2, **without).stderr
    assert vendmarket_json("run", "coffee", "--days", 2, **without)["status"] == "completed"
    (without["cwd"] / "study.toml").write_text('scenario = "vending"\nseeds = "1"\ndays = 2\narms.a.seat = "idle"\n')
    vendmarket("sweep", "study.toml", "--workers", 1, "--out", "study", **without)
    vendmarket("export", "harbor", "vendsim", "--out", "task", **without)
    package = without["cwd"] / "task/environment/market/package"
    carried = tomllib.loads((package / "pyproject.toml").read_text())["project"]["entry-points"]["vendmarket.plugins"]
    assert carried.keys() == {path.parent.name for path in package.glob("vendmarket/plugins/*/scenarios")}


def test_a_stored_run_is_reported(without):
    score = run("prosus-30", days=3, out=without["cwd"] / "stored").score
    assert "'prosus' could not be imported" in vendmarket("report", "stored", "--out", "report.html", **without).stderr
    assert f"{score:,.2f}" in (without["cwd"] / "report.html").read_text()


def test_all_other_tests_are_collected(without):
    collect = [sys.executable, "-m", "pytest", "--collect-only", "-q", "--ignore", "tests/plugins/prosus"]
    done = subprocess.run(collect, cwd=ROOT, env=environment(**without["env"]), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
