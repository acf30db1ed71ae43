import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("vendmarket"))
ROOT = Path(__file__).parents[2]


def environment(**extra):
    """No real key can reach a test."""
    return {
        name: value for name, value in os.environ.items() if not name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))
    } | extra


def vendmarket(*arguments, cwd=None, env=None, expect=0, timeout=280):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=environment(**env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def vendmarket_json(*arguments, **options):
    return json.loads(vendmarket(*arguments, "--json", **options).stdout)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
