"""A fixed unit of CPU work, so that speeds from different machines can be compared."""

import json
import statistics
import time
import timeit

RECORD = {"day": 12, "minute": 570, "firm": "operator", "tool": "set_price", "price": 2.4, "ok": True}


def unit_seconds() -> float:
    """The CPU time of one JSON round trip of a small record: the median of 9 rounds of 20,000."""
    timer = timeit.Timer(
        "json.loads(json.dumps(RECORD))", timer=time.process_time, globals={"json": json, "RECORD": RECORD}
    )
    return statistics.median(timer.repeat(9, 20_000)) / 20_000
