"""What every fuzzer shares: feed a parser mutated inputs, and list those that it crashes on or is slow with.

A fuzzer is a script, such as `python benchmarks/fuzz/seeds.py [CPU_SECONDS [SEED]]`. It exits with 1 on a fault.
"""

import random
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence

AWKWARD = (
    *"\0\t\n\r \"'\\/.,:;=-+*_#%$@~()[]{}<>",
    *"\ufeff\u00a0\u2028\u201c\u201d\u2013\u00e9\u00df\u0130\u00b2\u0663\U0001f600",
    *("\udcff", "..", "0", "-1", "2,50", "1e999", "nan", "inf", "true", "null", "9" * 30, "9" * 5000),
)


class TooSlow(BaseException):
    """Not an Exception, so that the parser cannot swallow it."""


def mutate(text: str, rng: random.Random, pieces: Sequence[str] = AWKWARD) -> str:
    """The text with one to four stretches cut, replaced, added to, repeated or put in the other case."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        end = start + rng.choice((0, 1, 1, 2, 5, 20))
        part, piece = text[start:end], rng.choice(pieces)
        changed = rng.choice(("", piece, piece, part + piece, part.swapcase(), part * rng.choice((2, 2, 50, 2000))))
        text = text[:start] + changed + text[end:]
    return text


def fuzz(
    parse: Callable[[str], object],
    samples: Sequence[str],
    *,
    allowed: tuple[type[Exception], ...] = (),
    words: Sequence[str] = (),
    slow: float = 1.0,
) -> None:
    """Call `parse` on mutations of the samples until the time is up, then print the count and exit.

    `allowed` are the errors by which the parser refuses an input; any other is a fault, so `parse` may also assert.
    `words` of the parser's own language are spliced in. An input that takes `slow` seconds of CPU is a fault too.
    """
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 180
    rng = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    pieces = (*AWKWARD, *words, *samples)
    faults: dict[str, str] = {}
    tried = refused = 0
    signal.signal(signal.SIGPROF, _too_slow)
    end = time.process_time() + seconds
    while time.process_time() < end:
        text = mutate(rng.choice(samples), rng, pieces)
        tried += 1
        try:
            _within(slow, parse, text)
        except allowed:
            refused += 1
        except (Exception, TooSlow) as error:
            fault = _name(error)
            faults[fault] = min(text, faults.get(fault, text), key=len)
    for fault, text in faults.items():
        print(f"{fault}, on {len(text)} characters: {text[:300]!a}")
    print(f"{tried:,} inputs in {seconds:g} s of CPU: {refused:,} refused, {len(faults)} kinds of fault")
    sys.exit(bool(faults))


def _within(seconds: float, parse: Callable[[str], object], text: str) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        parse(text)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _too_slow(*_: object) -> None:
    raise TooSlow


def _name(error: BaseException) -> str:
    """Faults are told apart by their type and the last line of our own code that they passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    place = next((frame for frame in reversed(frames) if "vendmarket" in frame.filename), frames[-1])
    return f"{type(error).__name__} at {place.filename}:{place.lineno}"
