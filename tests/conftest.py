import os

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)
