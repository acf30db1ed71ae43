"""The SolaraViz example, served by `solara run` and worked in a real browser, with no network."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.browser import chromium
from support.command import ROOT, environment
from vendmarket.harness import run

pytestmark = [pytest.mark.extra, pytest.mark.slow]

# With no address to fetch from, a script that the assets package lacks is an error in the page.
OFFLINE = {"SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false", "SOLARA_ASSETS_PROXY": "true", "SOLARA_ASSETS_CDN": "none:/"}


@pytest.fixture
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [Path(sys.executable).with_name("solara"), "run", ROOT / "examples/solara_app.py"]
    options = ["--host", address[0], "--port", str(address[1]), "--production", "--no-open", "--no-check-version"]
    with subprocess.Popen([*command, *options], env=environment(**OFFLINE)) as server:
        try:
            while not is_listening(address):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://{address[0]}:{address[1]}/"
        finally:
            server.kill()


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def test_the_example_steps_plays_and_resets_with_other_parameters(url, tmp_path):
    faults = []
    with chromium() as browser:
        browser.set_offline(False)
        browser.route(lambda to: not to.startswith(url), lambda to: (faults.append(to.request.url), to.abort()))
        page = browser.new_page()
        page.set_viewport_size({"width": 1500, "height": 900})
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(str(error)))

        def press(button, then):
            page.get_by_role("button", name=button).click()
            page.get_by_text(then).wait_for()

        page.goto(url)
        press("Step", then="vending, seed 1, day 1 of 30.")
        assert page.locator("img.widget-image").count() == 2
        _, days_between_plots, seed = page.get_by_role("slider").all()
        days_between_plots.press("End")
        press("▶", then=f"day 30 of 30. Score: {run('vending', out=tmp_path / 'first').score:,.2f}")

        for label, choice in (("World", "pricing-game"), ("Seat", "idle")):
            page.locator(".v-select", has_text=label).click()
            page.get_by_role("option", name=choice).click()
        seed.press("ArrowRight")
        press("Reset", then="pricing-game, seed 2, day 0 of 40.")
        press("▶", then=f"Score: {run('pricing-game', 'idle', 2, out=tmp_path / 'second').score:,.2f}")

        page.reload()
        page.get_by_text("vending, seed 1, day 0 of 30.").wait_for()
    assert not faults
