"""Give the real command input past each limit, with 1 GB of address space, and print the CPU time of each refusal."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

VENDING = 'extends = "vending"\n'
ARM = 'scenario = "vending"\n{}\n[arms.a]\n'
RUN, SWEEP = ["run", "given"], ["sweep", "given", "--out", "sweep"]
SCRIPT = ["run", "vending", "--seat", "script:given"]
BRIEFING = ["show", "vending", "--briefing", "--set", "briefing=given"]


def lines(template: str, count: int) -> str:
    return "".join(template.format(number) + "\n" for number in range(count))


REFUSED = {
    "a file of 2 GB": (RUN, 2**31),
    "a prompt of 2 GB": (["run", "vending", "--prompt", "given"], 2**31),
    "a script of 2 GB": (SCRIPT, 2**31),
    "400,000 nested lists": (RUN, "a = " + "[" * 400_000 + "]" * 400_000),
    "a key of 400,000 parts": (RUN, "a." * 400_000 + "a = 1"),
    "490,000 values": (RUN, VENDING + "tools.disable = [" + "1," * 490_000 + "]"),
    "190,000 wrong values": (RUN, VENDING + "tools.disable = [" + "1," * 190_000 + "]"),
    "20,000 firms": (RUN, VENDING + lines('firms.f{}.role = "operator"', 20_000)),
    "a large role for 480 firms": (
        RUN,
        VENDING + lines('firms.f{}.role = "operator"', 480) + "[roles.operator]\n" + lines("k{}=1", 90_000),
    ),
    "a million slots": (
        RUN,
        VENDING + "firms.operator.outlets.gym_machine.slots = [" + "{count=200,capacity=9}," * 5_000 + "]",
    ),
    "a billion days": (["run", "vending", "--days", "1000000000"], ""),
    "a trillion seeds": (SWEEP, ARM.format('seeds = "1-1000000000000"')),
    "20 million runs": (SWEEP, ARM.format('seeds = "1-20000"\nrepeats = 1000')),
    "50,000 arms": (SWEEP, ARM.format("seeds = 1") + lines("[arms.a{}]", 50_000)),
    "a script of 900,000 lines": (SCRIPT, '{"tool":"get_status"}\n' * 900_000),
    "a call of 19 MB": (SCRIPT, '{"tool":"get_status","arguments":[' + "[]," * 6_300_000 + "0]}"),
    "a template that doubles its text": (BRIEFING, "{{ id" + "|list|upper" * 30 + " }}"),
    "a template that loops for ever": (BRIEFING, "{% for a in briefing %}" * 9 + "{% endfor %}" * 9),
    "a template of 50,000 characters": (BRIEFING, "{{ briefing }}" * 3_500),
}
PLAYED = {
    "vending": ["run", "vending"],
    "coffee for 900 days": ["run", "coffee", "--days", "900"],
    "a report": ["report", "vending", "--out", "report.html"],
}


def capped(name: str, arguments: list[str], folder: Path, expected: int) -> bool:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [sys.executable, "-m", "vendmarket.harness", *arguments],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    ok = done.returncode == expected and "Traceback" not in done.stderr
    said = "" if ok and not expected else done.stderr.strip().rpartition("\n")[2][:110]
    print(f"{'ok' if ok else 'FAILED':7}{name:36}{seconds:5.1f} s  {said}", flush=True)
    return ok


def main() -> None:
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, (arguments, content) in REFUSED.items():
            with (folder / "given").open("w") as file:
                file.truncate(content) if isinstance(content, int) else file.write(content)
            passed.append(capped(name, arguments, folder, expected=2))
        for name, arguments in PLAYED.items():
            out = [] if "--out" in arguments else ["--out", name]
            passed.append(capped(name, [*arguments, *out], folder, expected=0))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
