"""Print the table of docs/topics/speed.md. It takes about ten minutes and needs two idle cores."""

import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import scripted
import starting
from yardstick import unit_seconds

TEXT_AT_FIRST = 111_763
"""The characters that the routine in reading.py read in a month when it was written."""

type Row = tuple[str, str, str, bool]
"""A measure, what was measured, the target, and whether it was reached."""


def at_most(measure: str, figure: float, limit: float, unit: str, detail: str = "") -> Row:
    return (
        measure,
        f"{figure:{'.3g' if figure < 100 else ',.0f'}} {unit}{detail and f' ({detail})'}",
        f"At most {limit:,}",
        figure <= limit,
    )


def scripted_runs() -> Iterator[Row]:
    costs = {name: scripted.cost(name, rounds=3) for name in ("coffee", "vending-year", "prosus-365", "vending")}
    for name in ("coffee", "vending-year", "prosus-365"):
        a_day = f"{costs[name].units_a_day:,.0f} a simulated day"
        yield at_most(f"A tool call in `{name}`", costs[name].units_a_call, 14, "units", a_day)
    for name, days in (("coffee", 90), ("vending", 30)):
        short, long, measure = costs[name], scripted.cost(name, 10 * days), f"`{name}` at {10 * days} days over {days}"
        yield at_most(f"{measure}: CPU", long.units / short.units, 12, "times")
        sizes = f"{short.megabytes:.0f} to {long.megabytes:.0f} MB"
        yield at_most(f"{measure}: peak memory", long.megabytes / short.megabytes, 1.5, "times", sizes)
    crowded = scripted.cost("vending", settings=scripted.crowd(operators=30, suppliers=50))
    ratio = crowded.units_a_call / costs["vending"].units_a_call
    yield at_most("A call among 30 operators and 50 suppliers, over one in `vending`", ratio, 2, "times")


def result_text() -> Iterator[Row]:
    import reading

    characters = reading.characters_a_month()
    less = f"{1 - characters / TEXT_AT_FIRST:.0%} less than {TEXT_AT_FIRST:,}"
    yield at_most("Result text in a month of `vending`", characters, int(0.7 * TEXT_AT_FIRST), "characters", less)


def starts() -> Iterator[Row]:
    units = starting.units_a_reset()
    with tempfile.TemporaryDirectory() as folder:
        kept = f"{starting.units_a_reset(out=folder):,.0f} with `out`, which stores every episode"
    yield at_most("`Environment.reset` in `vending`", units, 2_000, "units", kept)
    seconds = starting.seconds_of(["--help", "scenarios", "show vending"])
    helping = seconds.pop("--help")
    for words, spent in seconds.items():
        yield at_most(
            f"`{words}` over `--help`: CPU", spent / helping, 3, "times", f"{spent:.2f} s over {helping:.2f} s"
        )


def model_replies() -> Iterator[Row]:
    import replies

    early, late = replies.growth()
    measure = f"The harness's work for reply {replies.LATE:,}, over reply {replies.EARLY}"
    yield measure, f"{late / early:.2f} times ({early:.0f} to {late:.0f} units)", "No growth", late <= 1.1 * early


def imports() -> Iterator[Row]:
    unwanted = "litellm", "mesa", "pandas"
    for words in ("--help", "scenarios", "show vending"):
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
    for rows in (scripted_runs, result_text, starts, imports, sweeps, model_replies):
        for measure, figure, target, reached in rows():
            missed += not reached
            print(f"| {measure} | {figure} | {target}{'' if reached else ': MISSED'} |", flush=True)
    print(f"\nA unit is {unit_seconds() * 1e6:.1f} microseconds here.")
    sys.exit(bool(missed))
