import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from vendmarket.harness.cli import execute

COMMAND = str(Path(sys.executable).with_name("vendmarket"))
ROOT = Path(__file__).parents[2]


def environment(**extra):
    """No real key can reach a test."""
    return {
        name: value for name, value in os.environ.items() if not name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))
    } | extra


def vendmarket(*arguments, cwd=None, env=None, expect=0, timeout=900):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=environment(**env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    return _checked(done, expect)


def in_process(*arguments, cwd=".", expect=0):
    """The same command line in the test's own process, which saves the seconds of starting one."""
    out, err = io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        execute(list(map(str, arguments)))
    return _checked(subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue()), expect)


def printed(*arguments, **options):
    return in_process(*arguments, **options).stdout


def refusal(*arguments, cwd="."):
    """The one line with which a command refuses bad input."""
    done = in_process(*arguments, cwd=cwd, expect=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
    return done.stderr.removeprefix("error: ").rstrip()


def _checked(done, expect):
    """None expects any exit code."""
    assert "Traceback" not in done.stderr, done.stderr
    assert expect in (done.returncode, None), done.stdout + done.stderr
    return done


def vendmarket_json(*arguments, **options):
    return json.loads(vendmarket(*arguments, "--json", **options).stdout)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def widest_row(output):
    """Of the lines that belong to a table. Prose is left for the terminal to wrap."""
    return max(len(line) for line in output.splitlines() if "  " in line.strip())
