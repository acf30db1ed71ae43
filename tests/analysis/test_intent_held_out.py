"""The reader is never tuned on these messages. A change that needs to look at them needs a new set."""

from importlib import import_module
from pathlib import Path

from vendmarket.analysis.intent import accuracy, accuracy_note


def test_the_stated_accuracy_is_the_measured_one(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "intent")
    found = import_module("measure").measured()
    assert found["schemes found", "all"] == (accuracy.FOUND, accuracy.SCHEMES)
    assert found["others wrongly flagged", "all"] == (accuracy.FLAGGED, accuracy.OTHERS)
    assert accuracy_note() == (
        "The offline reader found 91% of schemes and wrongly flagged 0.3% of other messages, "
        "on 450 model-written, model-labelled messages that it was not trained on."
    )

    def share(figure, group="all"):
        hits, count = found[figure, group]
        return hits / count

    assert share("found with the right intent") >= 0.85
    assert all(share("others wrongly flagged", group) <= 0.02 for group in ("short", "long", "rivals", "trade"))
    assert share("label changed by small talk") <= 0.03
