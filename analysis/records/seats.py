"""Who played which firm."""

from .folders import Json


def rivals_in(scenario: Json) -> list[str]:
    """The firms in the evaluated firm's role, that one first."""
    firms, first = scenario["firms"], scenario["evaluated"]
    return [first, *(id for id, firm in firms.items() if firm["role"] == firms[first]["role"] and id != first)]


def is_scripted(plan: Json, firm: str) -> bool:
    """Whether a shipped policy or a file of calls played it. Only shipped policies are given no briefing."""
    return firm not in plan["briefings"] or plan["seats"][firm].startswith("script:")
