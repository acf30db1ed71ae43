"""Headless Chromium, for pages that `report` wrote and for those that `view` serves."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.command import COMMAND, environment

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium():
    """The one on the PATH, or else Playwright's own. `make browser` fetches one."""
    quick = os.environ.get("QUICK_TEST")
    assert not quick, f"`make test` must pass with no browser, so mark {quick} as slow."
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_context()
        browser.close()


@contextmanager
def opened(browser, where, width=1100, scheme="light", hash=""):
    """A file or an address, with its figures drawn. A request to anywhere else, a dialog or an error is a failure."""
    url = where.resolve().as_uri() if isinstance(where, Path) else where
    own, faults = (url.rpartition("/")[0] + "/", "blob:", "data:"), []
    page = browser.new_page()
    page.set_default_timeout(200_000)
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    page.on("request", lambda request: request.url.startswith(own) or faults.append(f"request for {request.url}"))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    try:
        page.goto(url + hash)
        assert not faults, faults
        page.wait_for_selector("body[data-drawn]")
        yield page
        assert not faults, faults
    finally:
        page.close()


@contextmanager
def viewing(path):
    """Runs `vendmarket view`, and gives its address."""
    with subprocess.Popen([COMMAND, "view", path], env=environment(), stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/", line)
            assert address, line
            yield address[0]
        finally:
            server.terminate()
        assert (server.stderr.read(), server.wait()) == ("", 0)


if __name__ == "__main__":
    try:
        with chromium():
            pass
    except Exception as error:
        sys.exit(str(error).splitlines()[0])
