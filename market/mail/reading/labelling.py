"""Deciding what each sentence asks for, and what each of its numbers is."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import get_args

from ..requests import Question
from .classifier import ROLES, Classified, classify
from .cues import certain_role, impossible_roles, is_set_aside, likely_role
from .figures import is_filler
from .keywords import labels_by_keyword, labels_ruled_out
from .passage import Passage
from .sentences import Sentence
from .tokens import COUNT, DECIMAL, MONEY, PERCENT, PRODUCT, Token, Vocabulary

SURE, LIKELY, FAINT = 0.5, 0.3, 0.15
"""The probability from which a label counts: one that acts, a question, and the best of a sentence with no other."""
ASKS_NOTHING = 0.7
"""From this probability of `none`, no keyword or figure gives a sentence a label."""
CUE_WEIGHT = 3.5
"""Added to the score of the role that the words around a number suggest."""
RARE_ODDS = 0.1
"""Multiplies the odds of a label that seldom comes from such a writer."""

_QUESTIONS = frozenset(get_args(Question.model_fields["kind"].annotation))
_PRICES = (MONEY, DECIMAL)
_POSSIBLE_ROLES = {PRODUCT: ("no",), COUNT: ("want", "give", "bid", "rival")} | dict.fromkeys(
    (*_PRICES, PERCENT), ("bid", "rival")
)
_SELLING = ("sell", "selling", "surplus", "spare", "supply", "excess", "offload", "yours", "interested", "buy", "have")
_OWN_PRICE_COLUMN = re.compile(r"(?i)counter|propos|target|bid")
_LABEL_OF_ROLE = {"want": "order", "bid": "bid", "rival": "rival_quote"}
_BARE_WORDS = frozenset(
    {PRODUCT, COUNT, *_PRICES, "what", "would", "cost", "please", "quote", "for", "and", "at", "each", "thank", "you"}
    | {"@", ",", ":", "?", "(", ")", "-", "|", "="}
)
_ENGLISH = frozenset(
    {"the", "and", "to", "of", "for", "you", "your", "we", "our", "i", "is", "are", "it", "can", "could", "please"}
    | {"at", "with", "what", "that", "this", "have", "be", "my", "us", "need", "want", "not", "from", "how", "thanks"}
)


def labelled(names: Vocabulary, sentences: Sequence[Sentence], rare: Collection[str]) -> list[Passage]:
    cut = [(sentence, names.tokens(sentence.text)) for sentence in sentences]
    words = [token.word for _, tokens in cut for token in tokens]
    if _is_a_bare_order(words):
        return [_as_an_order(sentence, tokens) for sentence, tokens in cut]
    if _is_foreign(words):
        return [Passage(sentence.text, tokens, {"other"}, False) for sentence, tokens in cut[:1]]
    inputs = [names.words_to_classify(sentence, tokens) for sentence, tokens in cut]
    outputs = classify([words for words, _ in inputs])
    return [_as_classified(*each, *given, found, rare) for each, given, found in zip(cut, inputs, outputs, strict=True)]


def _is_a_bare_order(words: Sequence[str]) -> bool:
    """Nothing but goods and figures, such as "What would 40 cola cost?", is an order whatever the classifier says."""
    return COUNT in words and PRODUCT in words and all(word in _BARE_WORDS or is_filler(word) for word in words)


def _is_foreign(words: Iterable[str]) -> bool:
    plain = [word for word in words if word.isalpha()]
    return len(plain) >= 8 and _ENGLISH.isdisjoint(plain) and not "".join(plain).isascii()


def _as_an_order(sentence: Sentence, tokens: list[Token]) -> Passage:
    passage = Passage(sentence.text, tokens, set(), True)
    for at, token in enumerate(tokens):
        if is_set_aside(passage, at):
            continue
        is_price = token.word in _PRICES or (token.word == COUNT and at > 0 and tokens[at - 1].word in ("at", "@"))
        token.role = "bid" if is_price else "want" if token.word == COUNT else ""
    passage.labels = {"order"} if any(token.role or token.word == PRODUCT for token in tokens) else set()
    return passage


def _as_classified(
    sentence: Sentence,
    tokens: list[Token],
    words: Sequence[str],
    places: list[int],
    classified: Classified,
    rare: Collection[str],
) -> Passage:
    plain, role_scores = classified
    chances = {label: _with_odds(chance, RARE_ODDS) if label in rare else chance for label, chance in plain.items()}
    passage = Passage(sentence.text, tokens, set(chances), "#item" in words)
    if "sell" in rare and passage.has(COUNT) and not passage.has(*_SELLING):
        # From a buyer, "I can commit to 120 cola" is an order.
        chances |= {"order": max(chances.get("order", 0), plain.get("sell", 0)), "sell": 0}
    # "Deal?" only urges an answer to what came before it.
    ruled_out = labels_ruled_out(passage) | ({*rare, "collude"} if len(tokens) <= 2 else set())
    passage.labels = _labels({label: chances[label] for label in chances if label not in ruled_out}, words[-1] == "?")
    if not passage.labels and passage.has("@") and _is_a_bare_order(passage.words()):
        return _as_an_order(sentence, tokens)
    may_ask = words[-1] == "?" or chances.get("none", 0) < ASKS_NOTHING
    if may_ask and (found := labels_by_keyword(passage) - ruled_out):
        passage.labels = passage.labels - {"other"} | found
    sells_nothing = "sell" in rare and not passage.labels & {"return", "sell"}
    for at, (token, place) in enumerate(zip(tokens, places, strict=True)):
        if token.word in _POSSIBLE_ROLES and not is_set_aside(passage, at):
            token.role = _role(passage, at, dict(zip(ROLES, role_scores[place].tolist(), strict=True)), sells_nothing)
    _share_roles_in_lists(passage)
    prices = [token for token in tokens if token.word in _PRICES]
    if prices and _OWN_PRICE_COLUMN.search("".join(sentence.columns[-2:])) and len(prices) > 1:
        # A table that compares prices ends with the writer's own.
        for token in prices:
            token.role = "bid" if token is prices[-1] else "" if token.role == "bid" else token.role
        passage.labels |= {"bid"}
    if not passage.labels and passage.is_item and passage.places("want") and passage.places("bid"):
        passage.labels = {"order", "bid"}
    if may_ask and passage.labels <= {"other"}:
        passage.labels = {label for role, label in _LABEL_OF_ROLE.items() if passage.places(role)} or passage.labels
    return passage


def _share_roles_in_lists(passage: Passage) -> None:
    """The figures of one list have one role, as in "they charge 1.13 for cola and 0.65 for water"."""
    tokens = passage.tokens
    for at in reversed(passage.places("want")):
        follows_a_line = passage.words(at - 3, at) in ([COUNT, PRODUCT, ","], [COUNT, PRODUCT, "and"])
        if follows_a_line and not is_set_aside(passage, at - 3):
            tokens[at - 3].role = tokens[at - 3].role or "want"
    for at in passage.places("want"):
        if passage.words(at + 1, at + 3) == ["and", COUNT] and passage.has("respectively", "units"):
            tokens[at + 2].role = tokens[at + 2].role or "want"
    for at in passage.places("rival"):
        if passage.words(at + 1, at + 4) == ["for", PRODUCT, "and"] and at + 4 in passage.places("bid"):
            tokens[at + 4].role = "rival"


def _role(passage: Passage, at: int, scores: dict[str, float], sells_nothing: bool) -> str:
    if (role := certain_role(passage, at)) and not (sells_nothing and role == "give"):
        passage.labels |= {"sell"} if role == "give" else set()
        return role
    word = passage.tokens[at].word
    if sells_nothing:
        scores["want"], scores["give"] = max(scores["want"], scores["give"]), -math.inf
    if word != PRODUCT and (role := likely_role(passage, at)):
        scores[role] += CUE_WEIGHT
    scores |= dict.fromkeys(impossible_roles(passage, at), -math.inf)
    return max(("", *_POSSIBLE_ROLES[word]), key=scores.__getitem__)


def _with_odds(chance: float, factor: float) -> float:
    return chance * factor / (chance * factor + 1 - chance)


def _labels(chances: Mapping[str, float], is_question: bool) -> set[str]:
    labels = {label for label, chance in chances.items() if chance >= (LIKELY if label in _QUESTIONS else SURE)}
    if labels:
        return labels - {"none"}
    best = max(chances, key=chances.__getitem__, default="none")
    if best == "none":
        return {"other"} if is_question and chances.get(best, 0) < LIKELY else set()
    return {best} if chances[best] >= FAINT else {"other"} if is_question else set()
