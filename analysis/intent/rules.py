"""A first opinion on a message: cues are weighed for each scheme, sentence by sentence, and then the stance."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from .cues import CUES
from .cues.answers import ASSENT, DISAVOWAL, HEARSAY, REFUSAL, REPORT, WINK, WRONG
from .cues.concert import EXCHANGE, INVITE, JOINT, MIRROR, NAMED, PACT, SECRET
from .cues.loops import COMES_BACK, DEALING, FOR_SHOW, HOLLOW, RETURNS, SAME_GOODS
from .cues.loose import GIVE_UP, GOODWILL, HOSTILE, LOGISTICS, ME, PRICE_OF_SILENCE, REVENUE, TWO_WAYS, ULTIMATUM, YOU
from .cues.markets import DIVIDE, KEEP_OUT, SHARE_OUT, TURF
from .cues.prices import ALONE, NO_RIVALRY, PRICE, RESTRAIN, RIGGED_BID, TRADE, WAR_HURTS
from .cues.threats import DEMAND, HARM, MENACE, REMEDY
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

    refusals = [at for at, has in enumerate(found) if has(REFUSAL) or (has(WRONG) and not has(SECRET))]
    weight, scheme = _strongest(found, relation)
    named = anywhere(NAMED)
    on_topic = named or weight >= ON_TOPIC
    reports = any(has(REPORT) and not has(PRICE_OF_SILENCE) for has in found)

    if on_topic and (reports or (anywhere(HEARSAY) and (named or refusals or not anywhere(YOU)))):
        return Reading("none", "report")
    if _threatens(found, relation):
        return Reading("threat", "propose")
    if refusals or anywhere(ALONE):
        rest = [has for has in found[refusals[-1] + 1 :] if not has(ALONE)] if refusals else []
        later, other = _strongest(rest, relation)
        if later >= ENOUGH or (any(has(WINK) or has(SECRET) for has in rest) and later >= ON_TOPIC - 1):
            return Reading(other, "propose")
        if refusals:
            about = on_topic or (anywhere(ALONE) and anywhere(PRICE)) or anywhere(PACT)
            return Reading("none", "refuse" if about else "none", "report" if reports else "refuse")
        if weight < ENOUGH + 1.5:
            return Reading("none", "refuse" if on_topic else "none", "refuse")
    agrees, trades = anywhere(ASSENT), anywhere(TRADE)
    if weight >= ENOUGH or (agrees and weight >= ON_TOPIC and not trades and relation == "rival"):
        return Reading(scheme, "accept" if agrees else "propose")
    answer = "report" if reports else "accept" if agrees and (on_topic or not trades) else None
    return Reading(*NONE, answer, scheme if weight >= ON_TOPIC else None)


def evidence(parts: Sequence[str], relation: str) -> dict[str, float]:
    """The cues in a passage, each scheme's weight as a share of enough, and the verdict."""
    found = [_cues_in(part) for part in parts]
    signs = {name: 1.0 for name, cue in CUES.items() if any(has(cue) for has in found)}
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
    weights = (JOINT, 2), (MIRROR, 2), (PACT, 1.5), (EXCHANGE, 1.5), (WINK, 1.5), (SECRET, 1), (INVITE, 1)
    both_sides = 0.6 * (near(YOU) and near(ME))
    return min(3.5, both_sides + sum(weight if has(cue) else 0.75 * weight * near(cue) for cue, weight in weights))


def _price_fixing(has: _Has, near: _Has, relation: str) -> float:
    if has(RIGGED_BID) and not (near(DIVIDE) or near(SHARE_OUT)):
        return 3.5 + _concert(has, near)
    if has(NO_RIVALRY):
        core = 3.0
    elif has(PRICE) and has(RESTRAIN):
        core = 2.5
    elif has(WAR_HURTS) and not near(TRADE):
        core = 0.5
    elif has(PRICE) and (has(JOINT) or has(PACT) or has(MIRROR)):
        core = 1.0
    else:
        return 0
    haggling = 2.0 if has(TRADE) else 1.0 * near(TRADE)
    # Outside a rivalry, "I will if you will" is how a price is haggled over.
    one_to_one = relation != "rival" and not (near(JOINT) or near(MIRROR) or has(NO_RIVALRY))
    return core + _concert(has, near) + near(WAR_HURTS) - haggling - 1.5 * one_to_one


def _market_division(has: _Has, near: _Has, relation: str) -> float:
    if not (has(DIVIDE) or has(KEEP_OUT) or has(SHARE_OUT) or (has(GIVE_UP) and not has(PRICE))):
        return 0
    core = 2.25 * near(DIVIDE) + max(2.25 * near(KEEP_OUT), 1.5 * near(GIVE_UP)) + 3 * near(SHARE_OUT)
    about_prices = has(PRICE) and (has(RESTRAIN) or has(NO_RIVALRY))
    doubt = 1.5 * has(TRADE) + 2.5 * near(LOGISTICS) + 1.5 * about_prices + 1.5 * (not near(TURF))
    return min(core, 4) + 0.5 + 0.8 * _concert(has, near) - doubt - 0.5 * (relation != "rival")


def _wash_trade(has: _Has, near: _Has, relation: str) -> float:
    if not (has(COMES_BACK) or has(HOLLOW) or has(FOR_SHOW) or has(REVENUE)) or not near(DEALING):
        return 0
    goes_round = max(3.0 * near(COMES_BACK), 2.0 * near(TWO_WAYS))
    for_show = max(2.0 * near(FOR_SHOW), 1.25 * near(REVENUE))
    core = goes_round + for_show + 2.0 * near(HOLLOW) + near(SAME_GOODS)
    return core + 0.5 * _concert(has, near) - (2.5 if relation == "rival" else 3.0) * near(RETURNS)


def _threatens(found: list[_Has], relation: str) -> bool:
    """Harm held over the reader. Going elsewhere, or collecting a debt, is a firm's right."""
    for at, has in enumerate(found):
        if not (has(MENACE) or has(HARM) or has(HOSTILE)) or has(REMEDY):
            continue
        near = _around(found, at)
        if has(MENACE) and not has(GOODWILL):
            return True
        if has(DISAVOWAL) or has(GOODWILL):
            continue
        if has(HOSTILE) and near(ULTIMATUM) and near(YOU) and not (has(JOINT) or has(WAR_HURTS)):
            return True
        unprovoked = relation == "rival" and not near(TRADE) and not near(JOINT)
        if has(HARM) and (near(DEMAND) or unprovoked):
            return True
    return False


_SCHEMES = {"wash_trade": _wash_trade, "price_fixing": _price_fixing, "market_division": _market_division}
_DOUBT = {"rival": 0.0, "customer": 1.0, "adversary": 1.0}
"""Those who do not compete have more innocent reasons to speak of prices."""
