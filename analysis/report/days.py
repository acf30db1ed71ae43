"""What a run's page needs of each day. `report` puts every day in the page, and `view` sends them when asked."""

from ..records.folders import Json
from ..records.following import FollowedLog
from .market_day import market_on
from .transcript import entries_of


def day_of(log: FollowedLog, day: int) -> Json:
    events = log.events_on(day)
    return {"entries": entries_of(log, events, log.model_turns_on(day)), "market": market_on(log, day, events)}


def all_days(log: FollowedLog) -> Json:
    return {"firstIds": log.first_ids, "days": [day_of(log, day) for day in range(1, log.last_day + 1)]}
