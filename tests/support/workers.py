"""Tasks for worker processes, which cannot import a test's own module."""

import signal

from vendmarket.harness.termination import Stop, Stopper


def wait_for_a_signal(lacking):
    """`lacking` names what to take out of the `signal` module first."""
    for name in lacking:
        delattr(signal, name)
    with (stopper := Stopper()).on_signals():
        try:
            stopper.sleep(120)
        except Stop as stop:
            return stop.status
