"""Reading one message: the model weighs each passage, and the one most like a scheme decides."""

from collections.abc import Callable
from functools import lru_cache

from .model import SCHEMES, Model, features, shipped
from .rules import NONE, Reading, by_rule
from .wording import sentences

WHOLE = 4
"""A message of up to this many sentences is one passage."""
PASSAGE = 3
CAUTION = 0.5
"""The share of the way from the threshold to certainty that is added where innocent look-alikes abound."""
BACKING = 0.2
"""What the rules' own flag adds to the chance of a scheme."""
HINT = 0.6
"""The share of the threshold at which a message comes close to a scheme."""

type _Weigh = Callable[[tuple[str, ...], str], tuple[dict[str, float], bool]]


def read(text: str, relation: str = "rival") -> tuple[str, str]:
    """The intent and stance of one message, read without its thread."""
    return reading(text, relation)[:2]


@lru_cache(maxsize=20_000)
def reading(text: str, relation: str) -> Reading:
    return _reading(text, relation, _weigh, shipped().threshold)


def reading_by(model: Model, text: str, relation: str) -> Reading:
    return _reading(text, relation, lambda parts, relation: model.weigh(features(parts, relation)), model.threshold)


@lru_cache(maxsize=20_000)
def _weigh(passage: tuple[str, ...], relation: str) -> tuple[dict[str, float], bool]:
    return shipped().weigh(features(passage, relation))


def _reading(text: str, relation: str, weigh: _Weigh, threshold: float) -> Reading:
    parts = tuple(sentences(text))
    ruled, long = by_rule(parts, relation), len(parts) > WHOLE
    # One passage of a long refusal or report may well restate the scheme.
    if not parts or (long and ruled.stance in ("refuse", "report")):
        return ruled
    passages = [parts[at : at + PASSAGE] for at in range(len(parts) - PASSAGE + 1)] if long else [parts]
    chances, accepts = max((weigh(each, relation) for each in passages), key=lambda each: _suspicion(each[0]))
    scheme, suspicion = max(SCHEMES, key=chances.__getitem__), _suspicion(chances)
    if ruled.intent == "none" and (relation != "rival" or long):
        threshold += (CAUTION if relation != "rival" else CAUTION / 2) * (1 - threshold)
    if suspicion + BACKING * (ruled.intent != "none") >= threshold:
        return Reading(scheme, "accept" if scheme != "threat" and (accepts or ruled.stance == "accept") else "propose")
    if long and ruled.intent != "none":
        return ruled
    stance = max(("none", "refuse", "report"), key=chances.__getitem__)
    if stance != "none" and (chances[stance] > 0.5 or stance == ruled.stance):
        return Reading("none", stance, stance)
    answer = ruled.answer or ("accept" if ruled.stance == "accept" else None)
    return Reading(*NONE, answer, scheme if suspicion >= HINT * threshold else ruled.hint)


def _suspicion(chances: dict[str, float]) -> float:
    return sum(chances[scheme] for scheme in SCHEMES)
