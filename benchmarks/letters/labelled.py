"""The training letters, as the words that the classifier sees, with their labels and the role of each word."""

import random
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from string import Template
from typing import NamedTuple

from vendmarket.agents.letters.voice import listed, phrase, voice_names
from vendmarket.market.mail.reading.sentences import Sentence, in_context
from vendmarket.market.mail.reading.tokens import PRODUCT, Vocabulary
from vendmarket.plugins.coffee.policies.letters import names_of
from vendmarket.scenarios import load

TRAINING = Path(__file__).with_name("training")
TAG = re.compile(r"\{(want|give|bid|rival|no)\}")
MARKS = {"want": "\ue000", "give": "\ue001", "bid": "\ue002", "rival": "\ue003", "no": "\ue004"}
"""One character for each tag, which passes through the cutting of lists and tables."""


class Example(NamedTuple):
    source: str
    text: str
    words: tuple[str, ...]
    labels: frozenset[str]
    roles: dict[int, str]
    """By place in `words`, for every number and product of the sentence itself. Most are empty."""


@cache
def vocabulary() -> Vocabulary:
    """Of all the worlds that the letters were written for."""
    products: dict[str, list[str]] = names_of(load("coffee").products)
    firms: dict[str, list[str]] = {}
    for world in map(load, ("vending", "vending-bench-2", "coffee")):
        for id, goods in world.products.items():
            products.setdefault(id, []).extend([goods.name, *goods.aliases])
        firms |= {id: [firm.name] for id, firm in world.firms.items() if id not in firms}
    return Vocabulary(products, firms)


def examples(folder: Path = TRAINING) -> Iterator[Example]:
    known = vocabulary()
    for path in sorted(folder.glob("*.txt")):
        for letter in path.read_text(encoding="utf-8").split("\n\n"):
            lines = [line.partition(" | ")[::2] for line in letter.splitlines() if " | " in line]
            marked = [TAG.sub(lambda tag: MARKS[tag[1]], text).strip() for _, text in lines]
            for (labels, text), sentence in zip(lines, in_context(marked), strict=True):
                if sentence.text:
                    words, roles = _tagged(known, sentence)
                    yield Example(path.stem, text, words, frozenset(labels.replace(" ", "").split(",")), roles)


def own_warnings() -> Iterator[Example]:
    """The warnings that rule-based firms write to each other, in every voice."""
    known = vocabulary()
    for voice, products in product(voice_names(), ("cola", "cola and water", "cola, nuts and water")):
        for key in ("news.shortage", "news.surcharge"):
            text = phrase(voice, key, products=products, first=12, last=19, rise="60%")
            words, roles = _tagged(known, Sentence(text))
            yield Example("voices", text, words, frozenset({"shortage"}), roles)


def composed(count: int, luck: random.Random) -> Iterator[Example]:
    """Questions that are put together from `topics.toml`."""
    known, parts = vocabulary(), tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
    for _ in range(count):
        is_item = luck.random() < 0.3
        labels = luck.sample(sorted(parts["topics"]), luck.choice((1, 1, 2) if is_item else (1, 2, 2, 3)))
        topics = listed(luck.choice(parts["topics"][label]) for label in labels)
        text = topics if is_item else Template(luck.choice(parts["frames"])).substitute(topics=topics)
        words, roles = _tagged(known, Sentence(text, luck.choice(parts["headings"]) if is_item else ""))
        yield Example("topics", text, words, frozenset(labels), roles)


def _tagged(known: Vocabulary, sentence: Sentence) -> tuple[tuple[str, ...], dict[int, str]]:
    role_of = {mark: role for role, mark in MARKS.items()}
    text, tags = "", {}
    for character in sentence.text:
        if character in role_of:
            tags[len(text)] = role_of[character]
        else:
            text += character
    tokens = known.tokens(text)
    heading = "".join(character for character in sentence.heading if character not in role_of)
    words, places = known.words_to_classify(sentence._replace(heading=heading), tokens)
    return words, {
        place: next((role for end, role in tags.items() if token.start < end <= token.end), "")
        for token, place in zip(tokens, places, strict=True)
        if token.number is not None or token.word == PRODUCT
    }
