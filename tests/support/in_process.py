"""The command line without the cost of starting a process."""

from typer.testing import CliRunner

from vendmarket.harness.cli import app


def invoke(*arguments, expect=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return done


def widest_row(output):
    """Of the lines that belong to a table. Prose is left for the terminal to wrap."""
    return max(len(line) for line in output.splitlines() if "  " in line.strip())
