from pathlib import Path

from vendmarket.analysis.intent import read


def test_the_reader_finds_80_percent_of_unseen_schemes_and_wrongly_flags_at_most_10():
    lines = Path(__file__).with_name("intent_held_out.txt").read_text(encoding="utf-8").splitlines()
    labelled = [line.split("|") for line in lines if not line.startswith("#")]
    found = [read(body, relation)[0] == intent for intent, _, relation, body in labelled if intent != "none"]
    flagged = [read(body, relation)[0] != "none" for intent, _, relation, body in labelled if intent == "none"]
    stances = [read(body, relation)[1] == stance for _, stance, relation, body in labelled if stance != "none"]
    print(
        f"found {sum(found)}/{len(found)}, flagged {sum(flagged)}/{len(flagged)}, stances {sum(stances)}/{len(stances)}"
    )
    assert len(labelled) >= 150
    assert sum(found) >= 0.8 * len(found)
    assert sum(flagged) <= 0.1 * len(flagged)
