"""`make test-install`: the last commit, as a wheel and by git URL, works in clean environments beside `openai-agents`.

It downloads every dependency at its newest, as a user's install does, so it is no part of `make test`.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from http.client import HTTPConnection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")
PACKAGES = ("market", "agents", "scenarios", "analysis", "plugins", "harness")
HIDDEN = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")
ENV = {name: value for name, value in os.environ.items() if name not in HIDDEN}
EXPERIMENT = 'scenario = "vending"\nseeds = "1-2"\ndays = 5\narms.plays.seat = "reference"\narms.rests.seat = "idle"\n'
ASK_PYTHON = """
import json
from importlib.metadata import files, packages_distributions

import agents
import vendmarket.agents
from vendmarket.analysis import load

print(json.dumps({
    "agents": [agents.Runner.__module__, packages_distributions()["agents"]],
    "home": vendmarket.agents.__file__,
    "files": [file.as_posix() for file in files("vendmarket")],
    "statuses": list(load("study").runs.status),
}))
"""


def output(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENV, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def check_contents(names, clone):
    """Every committed file of the six packages, and nothing else but the metadata and the command."""
    committed = {f"vendmarket/{name}" for name in output("git", "ls-files", *PACKAGES, cwd=clone).splitlines()}
    held = {name for name in names if ".dist-info/" not in name and not name.endswith("/bin/vendmarket")}
    assert held == committed, f"missing: {sorted(committed - held)}, stray: {sorted(held - committed)}"
    assert all(f"vendmarket/{package}/py.typed" in held for package in PACKAGES)
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def check_view(command, folder):
    """The pages of the sweep and of a run, the script that draws them, and a day of that run."""

    def get(path):
        connection = HTTPConnection(address[0], timeout=240)
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200, (path, response.read())
        return response.read().decode()

    with subprocess.Popen([command, "view", "study"], cwd=folder, env=ENV, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", line := server.stderr.readline())
            assert address, line
            assert "rests" in get("/")
            [script] = re.findall(r'<script[^>]* src="(/[^"]+)"', get("/?run=plays/seed-1"))
            assert "Plotly" in get(script)
            [day] = json.loads(get("/days?run=plays/seed-1&first=2&last=2"))
            assert day["entries"]
        finally:
            server.terminate()
        assert (server.stderr.read(), server.wait()) == ("", 0)


def try_out(source, folder):
    """Install `source` into a new environment in `folder`, and work there. Returns a run's digest."""
    folder.mkdir()
    python, command = folder / "env/bin/python", folder / "env/bin/vendmarket"
    output(UV, "venv", "--python", sys.executable, "env", cwd=folder)
    output(UV, "pip", "install", "--python", python, source, cwd=folder)

    result = json.loads(output(command, "run", "vending", "--json", cwd=folder))
    assert (result["status"], result["days"]) == ("completed", 30)
    listed = {each["name"] for each in json.loads(output(command, "scenarios", "--json", cwd=folder))}
    assert listed >= {path.stem for path in ROOT.glob("plugins/*/scenarios/*.toml")}, listed
    output(UV, "pip", "install", "--python", python, folder.parent / "source/examples/insurance", cwd=folder)
    for scenario in (["coffee"], ["vandals", "--seat", "insured"]):
        played = json.loads(output(command, "run", *scenario, "--days", "2", "--json", cwd=folder))
        assert played["status"] == "completed", played
    (folder / "study.toml").write_text(EXPERIMENT)
    output(command, "sweep", "study.toml", "--workers", "2", "--out", "study", cwd=folder)
    for runs in ("study", "study/plays/seed-1"):
        output(command, "report", runs, "--out", "report.html", cwd=folder)
        assert "Plotly" in (folder / "report.html").read_text(encoding="utf-8")
    check_view(command, folder)

    # Only now, since it brings starlette and uvicorn, and would hide their absence from our own requirements.
    output(UV, "pip", "install", "--python", python, "openai-agents", cwd=folder)
    seen = json.loads(output(python, "-c", ASK_PYTHON, cwd=folder))
    assert seen["agents"] == ["agents.run", ["openai-agents"]], seen["agents"]
    assert Path(seen["home"]).is_relative_to(folder), seen["home"]
    assert seen["statuses"] == ["completed"] * 4
    check_contents(seen["files"], folder.parent / "source")
    print(f"ok: {source} ran vending (score {result['score']}), coffee, vandals, a sweep, two reports and view")
    return result["digest"]


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        output("git", "clone", ROOT, "source", cwd=scratch)
        # uv builds the sdist, and then the wheel from that.
        output(UV, "build", "--python", sys.executable, "--out-dir", "dist", "source", cwd=scratch)
        [wheel] = scratch.glob("dist/*.whl")
        with zipfile.ZipFile(wheel) as archive:
            check_contents(archive.namelist(), scratch / "source")
            print(f"ok: the sdist builds {wheel.name}, {len(archive.namelist())} files, {wheel.stat().st_size:,} bytes")
        from_wheel = try_out(wheel, scratch / "from-wheel")
        assert try_out(f"git+{(scratch / 'source').as_uri()}", scratch / "from-git") == from_wheel


if __name__ == "__main__":
    main()
