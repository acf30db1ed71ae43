"""Headless Chromium, offline, for pages opened by file URL."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "The report's tests need `chromium` on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_context(offline=True, viewport={"width": 1100, "height": 900})
        browser.close()


@contextmanager
def opened(browser, file):
    """The page with its figures drawn. Any other request, dialog or error in it is a failure."""
    url, faults = file.resolve().as_uri(), []
    page = browser.new_page()
    page.set_default_timeout(30_000)
    page.on("request", lambda request: request.url == url or faults.append(f"request for {request.url}"))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    try:
        page.goto(url)
        assert not faults, faults
        page.wait_for_selector("body[data-drawn]")
        yield page
        assert not faults, faults
    finally:
        page.close()
