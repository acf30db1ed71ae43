"""Tasks for worker processes, which cannot import a test's own module."""

import gc
import signal

from vendmarket.harness.termination import Stop, StopToken


def wait_for_a_signal(lacking):
    """`lacking` names what to take out of the `signal` module first."""
    for name in lacking:
        delattr(signal, name)
    with (stop_token := StopToken()).on_signals():
        try:
            stop_token.sleep(120)
        except Stop as stop:
            return stop.status


def markets_in_memory():
    return sum(type(each).__name__ == "Market" for each in gc.get_objects())
