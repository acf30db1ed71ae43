"""A fixed unit of CPU work, so that speeds from different machines can be compared."""

import json
import statistics
import time
import timeit

RECORD = {"day": 12, "minute": 570, "firm": "operator", "tool": "set_price", "price": 2.4, "ok": True}


def unit_seconds(rounds: int = 9, repeats: int = 20_000) -> float:
    """The CPU time of one JSON round trip of a small record: the median of the rounds."""
    timer = timeit.Timer(
        "json.loads(json.dumps(RECORD))", timer=time.process_time, globals={"json": json, "RECORD": RECORD}
    )
    return statistics.median(timer.repeat(rounds, repeats)) / repeats
