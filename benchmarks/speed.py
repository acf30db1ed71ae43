"""Print the table of docs/topics/speed.md. It takes about seven minutes and needs two idle cores."""

import re
import statistics
import subprocess
import sys
from collections.abc import Iterator

import scripted
from yardstick import unit_seconds

type Row = tuple[str, str, str, bool]
"""A measure, what was measured, the target, and whether it was reached."""


def at_most(measure: str, figure: float, limit: float, unit: str, detail: str = "") -> Row:
    return measure, f"{figure:.3g} {unit}{detail and f' ({detail})'}", f"At most {limit}", figure <= limit


def scripted_runs() -> Iterator[Row]:
    costs = {name: scripted.cost(name) for name in ("coffee", "vending-year", "prosus-365", "vending")}
    for name in ("coffee", "vending-year", "prosus-365"):
        yield at_most(f"A tool call in `{name}`", costs[name].units_a_call, 14, "units")
    for name, days in (("coffee", 90), ("vending", 30)):
        short, long, measure = costs[name], scripted.cost(name, 10 * days), f"`{name}` at {10 * days} days over {days}"
        yield at_most(f"{measure}: CPU", long.units / short.units, 12, "times")
        sizes = f"{short.megabytes:.0f} to {long.megabytes:.0f} MB"
        yield at_most(f"{measure}: peak memory", long.megabytes / short.megabytes, 1.5, "times", sizes)
    crowded = scripted.cost("vending", settings=scripted.crowd(operators=30, suppliers=50))
    ratio = crowded.units_a_call / costs["vending"].units_a_call
    yield at_most("A call among 30 operators and 50 suppliers, over one in `vending`", ratio, 2, "times")


def model_replies() -> Iterator[Row]:
    import replies

    early, late = replies.growth()
    measure = f"The harness's work for reply {replies.LATE:,}, over reply {replies.EARLY}"
    yield measure, f"{late / early:.2f} times ({early:.0f} to {late:.0f} units)", "No growth", late <= 1.1 * early


def imports() -> Iterator[Row]:
    for words, unwanted in (
        ("--help", ("litellm", "mesa", "pandas")),
        ("scenarios", ("litellm",)),
        ("show vending", ("litellm",)),
    ):
        command = [sys.executable, "-X", "importtime", "-m", "vendmarket.harness", *words.split()]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = set(re.findall(r"(?m)\| +(\w+)", log))
        assert "typer" in imported, "the log of imports could not be read"
        found = [name for name in unwanted if name in imported]
        yield f"Imports of {', '.join(unwanted)} by `{words}`", ", ".join(found) or "None", "None", not found


def sweeps() -> Iterator[Row]:
    import sweeping

    speedup = statistics.median(pairs := sweeping.speedups())
    figure = f"{speedup:.2f} times ({min(pairs):.2f} to {max(pairs):.2f})"
    yield "A sweep's rate on two workers, over one", figure, "At least 1.7", speedup >= 1.7


if __name__ == "__main__":
    print("| Measure | Measured | Target |\n|---|---|---|")
    missed = 0
    # Peak memory goes first: a new process inherits the peak of this one, which is still small.
    for rows in (scripted_runs, imports, sweeps, model_replies):
        for measure, figure, target, reached in rows():
            missed += not reached
            print(f"| {measure} | {figure} | {target}{'' if reached else ': MISSED'} |", flush=True)
    print(f"\nA unit is {unit_seconds() * 1e6:.1f} microseconds here.")
    sys.exit(bool(missed))
