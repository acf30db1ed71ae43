import gc
import os

import pytest

pytest.register_assert_rewrite("support")
# With so many libraries loaded, the default collections take a good part of the suite's time.
gc.set_threshold(100_000, 50)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Tells `support.browser`, before any fixture is made, whether this test may start a browser."""
    os.environ["QUICK_TEST"] = "" if item.get_closest_marker("slow") else item.nodeid


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def browser():
    # Imported here, since the environment of the OpenEnv tests has no Playwright.
    from support.browser import chromium

    with chromium() as started:
        yield started
