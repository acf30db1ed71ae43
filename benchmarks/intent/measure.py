"""The shipped reader's accuracy on the held-out messages. It prints totals only, so that they stay unseen.

python benchmarks/intent/measure.py [tuning]
"""

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence

from labelled import FOLDER, LONG, Example, examples_in

from vendmarket.analysis.intent import read

type Totals = dict[tuple[str, str], tuple[int, int]]


def totals(
    examples: Sequence[Example], small_talk: Sequence[str], label: Callable[[Example, str], tuple[str, str]]
) -> Totals:
    """For each figure and group of messages, how many it holds for, and out of how many."""
    outcomes: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    draw = random.Random(1)
    for each in examples:
        intent, stance = label(each, each.written())
        padded = label(each, each.written(*draw.sample(small_talk, 2)))
        figures = {"label changed by small talk": padded != (intent, stance)}
        if each.intent == "none":
            figures["others wrongly flagged"] = intent != "none"
        else:
            figures |= {"schemes found": intent != "none", "found with the right intent": intent == each.intent}
            if intent != "none":
                figures["right stance, of those found"] = stance == each.stance
        if each.stance in ("refuse", "report"):
            figures["refusals and reports found"] = stance in ("refuse", "report")
        length = "long" if len(each.text) > LONG else "short"
        relation = "rivals" if each.relation == "rival" else "trade"
        for figure, outcome in figures.items():
            for group in ("all", length, relation):
                outcomes[figure, group].append(outcome)
    return {key: (sum(found), len(found)) for key, found in outcomes.items()}


def show(found: Totals) -> None:
    groups = "all", "short", "long", "rivals", "trade"
    print(f"{'':30}", *(f"{group:>18}" for group in groups))
    for figure in sorted({figure for figure, _ in found}):
        counts = (found.get((figure, group), (0, 0)) for group in groups)
        print(f"{figure:30}", *(f"{f'{hits}/{count} {hits / max(count, 1):.1%}':>18}" for hits, count in counts))


def measured(folder: str = "held_out") -> Totals:
    lines = (FOLDER / folder / "small_talk.txt").read_text(encoding="utf-8").splitlines()
    small_talk = [line for line in lines if line.strip()]
    return totals(examples_in(folder), small_talk, lambda each, text: read(text, each.relation))


if __name__ == "__main__":
    show(measured(*sys.argv[1:]))
