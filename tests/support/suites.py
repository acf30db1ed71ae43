import pytest


def slow(*cases):
    """Cases for `parametrize` that only `make test-full` runs. A tuple is one case's several arguments."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow) for case in cases]
