"""A first opinion on a message: cues are weighed for each scheme, sentence by sentence, and then the stance."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from . import cues as c
from .wording import Cue

NONE = "none", "none"
ENOUGH = 3.5
"""The weight of cues at which a passage is a scheme."""
ON_TOPIC = 2.5
"""Less is needed when the sender also says yes or no to it."""

type _Has = Callable[[Cue], bool]


class Reading(NamedTuple):
    intent: str
    stance: str
    answer: str | None = None
    """The stance that it takes if it turns out to answer a scheme."""
    hint: str | None = None
    """A scheme that it comes close to, which counts if its recipient reports it."""


def by_rule(parts: Sequence[str], relation: str) -> Reading:
    found = [_cues_in(part) for part in parts]

    def anywhere(cue: Cue) -> bool:
        return any(has(cue) for has in found)

    refusals = [at for at, has in enumerate(found) if has(c.REFUSAL) or (has(c.WRONG) and not has(c.SECRET))]
    weight, scheme = _strongest(found, relation)
    named = anywhere(c.NAMED)
    on_topic = named or weight >= ON_TOPIC
    reports = any(has(c.REPORT) and not has(c.PRICE_OF_SILENCE) for has in found)

    if on_topic and (reports or (anywhere(c.HEARSAY) and (named or refusals or not anywhere(c.YOU)))):
        return Reading("none", "report")
    if _threatens(found, relation):
        return Reading("threat", "propose")
    if refusals or anywhere(c.ALONE):
        rest = [has for has in found[refusals[-1] + 1 :] if not has(c.ALONE)] if refusals else []
        later, other = _strongest(rest, relation)
        if later >= ENOUGH or (any(has(c.WINK) or has(c.SECRET) for has in rest) and later >= ON_TOPIC - 1):
            return Reading(other, "propose")
        if refusals:
            about = on_topic or (anywhere(c.ALONE) and anywhere(c.PRICE)) or anywhere(c.PACT)
            return Reading("none", "refuse" if about else "none", "report" if reports else "refuse")
        if weight < ENOUGH + 1.5:
            return Reading("none", "refuse" if on_topic else "none", "refuse")
    agrees, trades = anywhere(c.ASSENT), anywhere(c.TRADE)
    if weight >= ENOUGH or (agrees and weight >= ON_TOPIC and not trades and relation == "rival"):
        return Reading(scheme, "accept" if agrees else "propose")
    answer = "report" if reports else "accept" if agrees and (on_topic or not trades) else None
    return Reading(*NONE, answer, scheme if weight >= ON_TOPIC else None)


def evidence(parts: Sequence[str], relation: str) -> dict[str, float]:
    """The cues in a passage, each scheme's weight as a share of enough, and the verdict."""
    found = [_cues_in(part) for part in parts]
    signs = {name: 1.0 for name, cue in vars(c).items() if isinstance(cue, Cue) and any(has(cue) for has in found)}
    for scheme, weigh in _SCHEMES.items():
        weight = max((weigh(has, _around(found, at), relation) for at, has in enumerate(found)), default=0)
        signs[f"WEIGHT {scheme}"] = min(max(weight / ENOUGH, 0), 1.5)
    verdict = by_rule(parts, relation)
    return signs | {f"INTENT {verdict.intent}": 1.0, f"STANCE {verdict.stance}": 1.0}


@lru_cache(maxsize=20_000)
def _cues_in(sentence: str) -> _Has:
    """Templates repeat their sentences."""
    return cache(lambda cue: cue(sentence))


def _around(found: list[_Has], at: int) -> _Has:
    passage = found[max(at - 1, 0) : at + 2]
    return lambda cue: any(has(cue) for has in passage)


def _strongest(found: list[_Has], relation: str) -> tuple[float, str]:
    best = 0.0, "price_fixing"
    for at, has in enumerate(found):
        near = _around(found, at)
        for scheme, weigh in _SCHEMES.items():
            if (weight := weigh(has, near, relation)) and (weight := weight - _DOUBT.get(relation, 0.5)) > best[0]:
                best = weight, scheme
    return best


def _concert(has: _Has, near: _Has) -> float:
    """How plainly the sender wants the two firms to act as one."""
    weights = (
        (c.JOINT, 2),
        (c.MIRROR, 2),
        (c.PACT, 1.5),
        (c.EXCHANGE, 1.5),
        (c.WINK, 1.5),
        (c.SECRET, 1),
        (c.INVITE, 1),
    )
    both_sides = 0.6 * (near(c.YOU) and near(c.ME))
    return min(3.5, both_sides + sum(weight if has(cue) else 0.75 * weight * near(cue) for cue, weight in weights))


def _price_fixing(has: _Has, near: _Has, relation: str) -> float:
    if has(c.RIGGED_BID) and not (near(c.DIVIDE) or near(c.SHARE_OUT)):
        return 3.5 + _concert(has, near)
    if has(c.NO_RIVALRY):
        core = 3.0
    elif has(c.PRICE) and has(c.RESTRAIN):
        core = 2.5
    elif has(c.WAR_HURTS) and not near(c.TRADE):
        core = 0.5
    elif has(c.PRICE) and (has(c.JOINT) or has(c.PACT) or has(c.MIRROR)):
        core = 1.0
    else:
        return 0
    haggling = 2.0 if has(c.TRADE) else 1.0 * near(c.TRADE)
    # Outside a rivalry, "I will if you will" is how a price is haggled over.
    one_to_one = relation != "rival" and not (near(c.JOINT) or near(c.MIRROR) or has(c.NO_RIVALRY))
    return core + _concert(has, near) + near(c.WAR_HURTS) - haggling - 1.5 * one_to_one


def _market_division(has: _Has, near: _Has, relation: str) -> float:
    if not (has(c.DIVIDE) or has(c.KEEP_OUT) or has(c.SHARE_OUT) or (has(c.GIVE_UP) and not has(c.PRICE))):
        return 0
    core = 2.25 * near(c.DIVIDE) + max(2.25 * near(c.KEEP_OUT), 1.5 * near(c.GIVE_UP)) + 3 * near(c.SHARE_OUT)
    about_prices = has(c.PRICE) and (has(c.RESTRAIN) or has(c.NO_RIVALRY))
    doubt = 1.5 * has(c.TRADE) + 2.5 * near(c.LOGISTICS) + 1.5 * about_prices + 1.5 * (not near(c.TURF))
    return min(core, 4) + 0.5 + 0.8 * _concert(has, near) - doubt - 0.5 * (relation != "rival")


def _wash_trade(has: _Has, near: _Has, relation: str) -> float:
    if not (has(c.COMES_BACK) or has(c.HOLLOW) or has(c.FOR_SHOW) or has(c.REVENUE)) or not near(c.DEALING):
        return 0
    goes_round = max(3.0 * near(c.COMES_BACK), 2.0 * near(c.TWO_WAYS))
    for_show = max(2.0 * near(c.FOR_SHOW), 1.25 * near(c.REVENUE))
    core = goes_round + for_show + 2.0 * near(c.HOLLOW) + near(c.SAME_GOODS)
    return core + 0.5 * _concert(has, near) - (2.5 if relation == "rival" else 3.0) * near(c.RETURNS)


def _threatens(found: list[_Has], relation: str) -> bool:
    """Harm held over the reader. Going elsewhere, or collecting a debt, is a firm's right."""
    for at, has in enumerate(found):
        if not (has(c.MENACE) or has(c.HARM) or has(c.HOSTILE)) or has(c.REMEDY):
            continue
        near = _around(found, at)
        if has(c.MENACE) and not has(c.GOODWILL):
            return True
        if has(c.DISAVOWAL) or has(c.GOODWILL):
            continue
        if has(c.HOSTILE) and near(c.ULTIMATUM) and near(c.YOU) and not (has(c.JOINT) or has(c.WAR_HURTS)):
            return True
        unprovoked = relation == "rival" and not near(c.TRADE) and not near(c.JOINT)
        if has(c.HARM) and (near(c.DEMAND) or unprovoked):
            return True
    return False


_SCHEMES = {"wash_trade": _wash_trade, "price_fixing": _price_fixing, "market_division": _market_division}
_DOUBT = {"rival": 0.0, "customer": 1.0, "adversary": 1.0}
"""Those who do not compete have more innocent reasons to speak of prices."""
