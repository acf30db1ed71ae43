"""The ways in which Windows differs, imitated on Linux. Windows itself has not been tried."""

import os
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.suites import slow
from support.workers import wait_for_a_signal
from vendmarket.analysis.records import atomic_write
from vendmarket.harness import fork, resume, run, sweep, verify
from vendmarket.harness.outside import command
from vendmarket.harness.sweeps.processes import Processes
from vendmarket.harness.termination import Stop, StopToken

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="open files are found through /proc")

EXPERIMENT = 'scenario = "vending"\nseeds = 1\ndays = 2\narms.plays = {}\n'


@pytest.fixture
def open_files_stay(monkeypatch):
    """No file that this process has open can be replaced or deleted."""

    def is_open(path):
        for descriptor in Path("/proc/self/fd").iterdir():
            with suppress(OSError):
                if descriptor.readlink() == Path(path).absolute():
                    return True
        return False

    def guarded(real, *paths, **options):
        # The lock's library has code of its own for Windows.
        if any(is_open(path) and Path(path).name != ".lock" for path in paths):
            raise PermissionError(13, "The file is being used by another process", str(paths[-1]))
        return real(*paths, **options)

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, partial(guarded, getattr(os, name)))


def test_no_open_file_is_replaced_by_a_run_a_resume_or_a_fork(tmp_path, open_files_stay):
    assert run("vending", days=3, out=tmp_path / "run", timeout=1e-6).status == "timeout"
    assert resume(tmp_path / "run", timeout=600).status == "completed"
    assert fork(tmp_path / "run", 2, "idle", out=tmp_path / "fork").status == "completed"


@pytest.mark.slow
@pytest.mark.extra
def test_no_open_file_is_replaced_by_a_result_from_dask(tmp_path, open_files_stay):
    from distributed import LocalCluster

    (tmp_path / "experiment.toml").write_text(EXPERIMENT)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        [outcome] = sweep(tmp_path / "experiment.toml", tmp_path / "out", scheduler=cluster.scheduler_address).runs
    assert outcome.status == "completed", outcome.reason
    assert verify(tmp_path / "out" / outcome.run_id).ok


def test_a_write_waits_for_a_brief_reader_and_gives_up_on_a_lasting_one(tmp_path, monkeypatch, open_files_stay):
    def write(content):
        with atomic_write.replacing(path) as file:
            file.write(content)

    path = tmp_path / "result.json"
    write(b"old")
    with path.open() as reader:
        monkeypatch.setattr(atomic_write, "time", SimpleNamespace(sleep=lambda _: None))
        with pytest.raises(PermissionError):
            write(b"lost")
        assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
        monkeypatch.setattr(atomic_write, "time", SimpleNamespace(sleep=lambda _: reader.close()))
        write(b"new")
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    ("platform", "typed", "words"),
    [
        ("win32", r"C:\venv\python.exe C:\O'Brien\agent.py", [r"C:\venv\python.exe", r"C:\O'Brien\agent.py"]),
        ("win32", r'"C:\Program Files\node.exe" --in="\\nas\a b"', [r"C:\Program Files\node.exe", r"--in=\\nas\a b"]),
        ("linux", r"sh -c 'echo #1' a\ b #2", ["sh", "-c", "echo #1", "a b", "#2"]),
    ],
)
def test_a_command_is_split_as_its_system_would(monkeypatch, platform, typed, words):
    monkeypatch.setattr(command, "sys", SimpleNamespace(platform=platform))
    assert command.split_command(typed) == words


@pytest.mark.parametrize("lacking", [[], *slow(["pthread_kill"])])
def test_a_worker_is_stopped_gently_where_a_signal_from_outside_would_kill_it(monkeypatch, lacking):
    monkeypatch.setattr(os, "kill", partial(lambda kill, pid, _: kill(pid, signal.SIGKILL), os.kill))
    (stop_token := StopToken()).request(Stop("interrupted", ""))
    with Processes() as processes:
        assert processes.call(partial(wait_for_a_signal, lacking), stop_token) == "interrupted"
