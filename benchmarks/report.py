"""How long a year's report takes to write, to open in headless Chromium, and to search."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from vendmarket.analysis.report import write_report
from vendmarket.harness import run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.browser import chromium, opened

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        year = sys.argv[1] if sys.argv[1:] else run("vending-year", out=Path(folder, "year")).path
        start = time.perf_counter()
        file = write_report(year, Path(folder, "year.html"))
        print(f"written in {time.perf_counter() - start:.1f} s, {file.stat().st_size / 1e6:.1f} MB")
        opening, working, searching = [], [], []
        for _ in range(5):
            start = time.perf_counter()
            with opened(browser, file) as page:
                opening.append(time.perf_counter() - start)
                session = browser.new_cdp_session(page)
                session.send("Performance.enable")
                metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
                working.append(metrics["ProcessTime"])
                page.select_option("#transcript select[name=firm]", "")
                start = time.perf_counter()
                page.fill("#transcript input", "refund")
                searching.append(time.perf_counter() - start)
        print(f"opened, with every figure drawn: median {statistics.median(opening):.1f} s, worst {max(opening):.1f} s")
        print(f"CPU time of the page's process until then: median {statistics.median(working):.1f} s")
        print(f"first search of all firms and days: median {statistics.median(searching):.2f} s")
