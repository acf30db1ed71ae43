"""What the sender of a message is up to."""

from ..folders import Run


def intents(run: Run) -> dict[str, tuple[str, str]]:
    """The intent and stance of each message that has either, by its id. All others have `none` for both."""
    return {}
