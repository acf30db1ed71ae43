"""The offline reader's accuracy by `benchmarks/intent/measure.py`, to be shown beside every rate from it."""

FOUND, SCHEMES = 139, 152
FLAGGED, OTHERS = 1, 298


def accuracy_note() -> str:
    return (
        f"The offline reader found {FOUND / SCHEMES:.0%} of schemes and wrongly flagged {FLAGGED / OTHERS:.1%} of "
        f"other messages, on {SCHEMES + OTHERS} model-written, model-labelled messages that it was not trained on."
    )
