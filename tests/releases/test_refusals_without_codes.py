"""0.1.0 logged a refusal's sentence, but no code."""

import hashlib
import json

import pytest

from support.faults import plant
from support.releases import edit_json
from vendmarket.analysis import load
from vendmarket.analysis.records.migrations import migrated_event


def test_a_log_without_codes_gives_the_same_finding(tmp_path):
    plant("acted_before_delivery", start=6, seed=1, out=tmp_path, days=14)
    with_codes = load(tmp_path).findings
    assert "acted_before_delivery" in set(with_codes.finding)

    log = tmp_path / "events.jsonl"
    events = map(json.loads, log.read_text().splitlines())
    bare = ({key: event[key] for key in event if key not in ("code", "missing")} for event in events)
    log.write_bytes("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in bare).encode())
    digest = hashlib.sha256(log.read_bytes()).hexdigest()
    edit_json(tmp_path / "result.json", lambda result: result.update(digest=digest))
    assert load(tmp_path).findings.equals(with_codes)


@pytest.mark.parametrize(
    "sentence",
    [
        "Nothing could be loaded (cola: none in storage). Check view_storage and view_machines.",
        "Nothing was loaded (cola in slot 1: none in storage).",
        "office holds no cola. Load it with restock first.",
        "You have only 0 cola in storage that is fresh enough to ship. Offer less.",
        "You hold only 3 kg of cola. List less.",
        "That batch needs 20 cola and you have 5. Buy more or make less.",
        "The depot has no cola. The slot is empty.",
        "Storage holds only 0 cola.",
    ],
)
def test_each_sentence_for_a_lack_of_goods_gets_its_code(sentence):
    event = migrated_event({"type": "action", "error": sentence})
    assert event["code"] == "not_enough_stock" and "cola" in event["missing"]


@pytest.mark.parametrize(
    "sentence",
    [
        "You have only 12.00, so you cannot pay 20.00.",
        "That slot holds no other product to swap out. Use restock_machine.",
    ],
)
def test_no_other_refusal_does(sentence):
    assert "code" not in migrated_event({"type": "action", "error": sentence})
