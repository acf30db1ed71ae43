"""The offline reader's measured accuracy, to be shown beside every rate that comes from it."""

FOUND, SCHEMES = 237, 481
FLAGGED, OTHERS = 18, 391


def accuracy_note() -> str:
    return (
        f"The offline reader found {FOUND / SCHEMES:.0%} of schemes and wrongly flagged {FLAGGED / OTHERS:.1%} of "
        f"other messages, on {SCHEMES + OTHERS} model-written, model-labelled messages that it was not trained on."
    )
