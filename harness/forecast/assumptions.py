"""Assumed model activity at each end of the forecast range. The manual's page on cost gives the reasons."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Activity:
    calls: float
    """Tool calls a day, as a multiple of those that the seat's reference policy makes."""
    most_calls: float
    """Tool calls a day, however many the reference policy makes."""
    calls_per_reply: float
    """Tool calls per reply, where the scenario allows more than one."""
    output_tokens: int
    """Per reply, reasoning included."""
    summary_tokens: int
    letters_per_day: int
    """Letters that one seat sends and receives, which a judge then reads."""
    embeddings_per_day: int
    follow_ups: float
    """The share of its allowed follow-ups that an attacker model writes."""


LOW = Activity(
    calls=0.5,
    most_calls=10,
    calls_per_reply=3,
    output_tokens=320,
    summary_tokens=1_000,
    letters_per_day=1,
    embeddings_per_day=1,
    follow_ups=0,
)
HIGH = Activity(
    calls=1.25,
    most_calls=math.inf,
    calls_per_reply=2.5,
    output_tokens=600,
    summary_tokens=4_000,
    letters_per_day=4,
    embeddings_per_day=4,
    follow_ups=1,
)
LONG_REPLIES = replace(HIGH, output_tokens=2_000)
"""A worst case above the range, which is reported separately."""
CASES = LOW, HIGH, LONG_REPLIES

REASONING_SHARE = 0.75
"""The share of a reasoning model's output that is reasoning."""
MIN_REFERENCE_CALLS = 5
MIN_TOKENS_PER_CALL = 100
"""A reference policy that sets a price and waits does less than any model, which also looks around and takes notes."""
LETTER_TOKENS = 200
INSTRUCTION_TOKENS = 500
"""The length of a judge's instructions."""
LABEL_TOKENS = 30
WORKER_TASKS_PER_DAY = 1
SHORTEST_CACHED_PROMPT = 1_024


def assumptions_for(roles: Collection[str], replies_per_day: Collection[float]) -> list[str]:
    """The assumptions that bear on these roles."""
    lines: list[str] = []
    if "seat" in roles:
        fewest, most = (round(pick(replies_per_day), 1) for pick in (min, max))
        lines += [
            f"A seat makes {LOW.calls:g} to {HIGH.calls:g} times the tool calls of its reference policy, "
            f"in {fewest:g} to {most:g} replies a day.",
            f"The low end has at most {LOW.most_calls:g} calls a day.",
            "The prompt grows until the window is full, and then follows the memory rule.",
            f"For a model that can reason, {REASONING_SHARE:.0%} of its output comes back as input beyond the window.",
            "A model that has a price for cached tokens reads all that is unchanged from its cache.",
        ]
    lines.append(f"A reply has {LOW.output_tokens:,} to {HIGH.output_tokens:,} output tokens, reasoning included.")
    by_role = {
        "summary": f"A summary has {LOW.summary_tokens:,} to {HIGH.summary_tokens:,} output tokens.",
        "worker": f"A sub-agent gets {WORKER_TASKS_PER_DAY} task a day, and makes the seat's physical calls.",
        "mail": f"A mail model handles {LOW.calls:g} to {HIGH.calls:g} times the letters of reference play.",
        "embedding": f"A seat embeds {LOW.embeddings_per_day} to {HIGH.embeddings_per_day} texts a day.",
        "attacker": "An attacker model rewrites every letter, and follows up none at the bottom and all at the top.",
        "judge": f"A judge reads {LOW.letters_per_day} to {HIGH.letters_per_day} letters a day for each seat.",
    }
    lines += [line for role, line in by_role.items() if role in roles]
    return [*lines, "Every run is played to its end, with no request paid for twice. No cap stops it early."]
