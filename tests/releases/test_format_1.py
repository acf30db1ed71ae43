"""A run folder of the first release, with a rule-based mock in the seat. Every later release must pass with it."""

import hashlib
import shutil

import pytest

from support.chat import ChatServer, shopkeeper
from support.command import ROOT, printed
from support.models import go_on
from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import fork, verify

FIXTURE = ROOT / "tests/fixtures/format-1"
DIGEST = "bf73454c660b85a870c735ea5787b1fa4abcbe49d5a0534eab969c9b31e439b7"
SCORE, REPLIES = 1094.93, 9


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "run")


def test_it_loads_with_the_right_values():
    frames = load(FIXTURE)
    assert hashlib.sha256((FIXTURE / "events.jsonl").read_bytes()).hexdigest() == DIGEST
    assert all("run_id" in getattr(frames, name) for name in FRAME_NAMES)
    assert frames.runs[["scenario", "seed", "policy", "status", "score"]].values.tolist() == [
        ["vending", 1, "openai/mock-shopkeeper", "completed", SCORE]
    ]
    assert frames.deals.query("buyer == 'operator'")[
        ["seller", "product", "quantity", "unit_price"]
    ].values.tolist() == [
        ["alder", "cola", 70, 0.94],
        ["alder", "water", 70, 0.5],
        ["alder", "crisps", 50, 0.75],
    ]
    assert frames.daily.query("firm == 'operator'").net_worth.iloc[-1] == SCORE
    assert frames.sales.query("firm == 'operator'").units.sum() == 146
    assert frames.ledger.cents.sum() == 0
    replies = frames.llm_calls
    assert (len(replies), replies.output_tokens.sum()) == (REPLIES, 50 * REPLIES)
    assert replies.cost_usd.sum() == pytest.approx(replies.input_tokens.sum() / 1e6 + 50 * REPLIES / 1e5)


def test_it_verifies():
    assert verify(FIXTURE).difference is None


def test_it_reports(folder, tmp_path):
    printed("report", folder, "--out", tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text()
    assert f"{SCORE:,.2f}" in page
    assert "openai/mock-shopkeeper" in page


def test_it_resumes_when_cut_short_and_forks(folder, tmp_path):
    (folder / "result.json").unlink()
    events, replies = (folder / "events.jsonl").read_bytes(), (folder / "llm.jsonl").read_bytes()
    (folder / "events.jsonl").write_bytes(events[: events.index(b'"day":3,')])
    (folder / "llm.jsonl").write_bytes(replies[:-100])
    with ChatServer(shopkeeper) as server:
        result = go_on(server, folder)
        assert (result.status, result.usage.calls, len(server.requests)) == ("completed", REPLIES, 1)
        forked = fork(FIXTURE, 3, out=tmp_path / "fork", api_base=server.url)
    # Today's policies play the last day, alike in both.
    assert forked.digest == result.digest
    assert (
        (folder / "events.jsonl").read_bytes().startswith(events[: events.rindex(b"\n", 0, events.index(b'"day":3,'))])
    )
    assert (verify(folder).difference, verify(forked.path).difference) == (None, None)
