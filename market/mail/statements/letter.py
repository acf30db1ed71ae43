"""Reading a letter's statements sentence by sentence, each with what the sentences around it add."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ..mailbox import topic_of
from ..reading import Reader
from ..reading.passage import Passage
from ..reading.reader import MAX_SENTENCES
from ..reading.sentences import Sentence, sentences_in
from ..reading.tokens import FIRM, PRODUCT, Token, Vocabulary
from .amounts import Fields, firm_in
from .cues import Cued
from .dealings import dealings_in
from .goods import scarcities_in, shortfalls_in
from .payments import payments_in
from .promises import promises_in
from .statement import LARGEST, PROMISES, Statement

_ASIDE = re.compile(r'"[^"\n]{25,}"|“[^”\n]{25,}”|, whom? [^,\d]{1,60},')
"""Left out of a sentence: a long quotation, and a clause between a subject and its verb, as in
"Bluewater, who called today, quoted 0.70"."""
_TITLE = re.compile(r"^(\*\*[^*\n]{1,80}[^*:.?!\n]\*\*|#+ [^\n]{0,80}[^:.?!\s])[ \t]*$", re.MULTILINE)
"""A Markdown heading or a line in bold. It is given a colon, so that it introduces the list below it."""
_PLAIN_COLUMN = re.compile(
    r"(?:unit |quoted |per )?(?:price|quote|unit|product|item|supplier|qty|quantity|deal|cost"
    r"|order|invoice|amount|status|source|from|offer|value|term)?s?(?: ?[(/].*| per \w+)?"
)
"""A column whose name does not say whose figures it holds: "unit price", "supplier"."""
_COLUMN_CUES = {
    re.compile(r"target|propos|counter|\bask|\bbid|request|want|need|your|diff|gap|saving|total|retail"): "vs",
    re.compile(r"agreed|promised"): "the agreed",
    re.compile(r"paid|previous|last|our cost|bought|purchased"): "we paid",
    re.compile(r"compet|rival|elsewhere|other|alternative|best"): "another supplier",
}
"""A table's row is read as a sentence, in which these cues stand for a column's name. The cue `vs` states nothing."""
_IDS = {
    **dict.fromkeys(("rival_quote", "agreed_terms"), ("#O",)),
    **dict.fromkeys(("shortfall", "past_price"), ("#D",)),
    **dict.fromkeys(("payment_made", "refund_made", "promise_payment"), ("#INV", "#R")),
}
"""The classes of id that each kind of statement can be about."""
_SETS_A_CONDITION = re.compile(
    r"\b(?:if you|provided|in return|in exchange|on condition|as long as|deal \?|agreed \?|do we have a deal)"
)
"""In or beside the sentence of a promise, it makes that conditional: "if you can do 0.70", "do we have a deal?"."""
_IS_UNCONDITIONAL = re.compile(r"whatever you|regardless|either way|no strings|unconditional|(?:as|is|that's) firm\b")
"""In the promise's own sentence, it overrides any condition: "we will order 200 either way"."""
LOOK_BACK = 2
"""So many sentences before a statement may name its product or its deal."""


def statements_in(subject: str, body: str, reader: Reader) -> list[Statement]:
    """In the order of the letter. A bid, a question, a hope or a guess is no statement."""
    read = _sentence_reader(reader)
    sentences = [each for each in islice(sentences_in(_TITLE.sub(r"\1:", body)), 2 * MAX_SENTENCES) if each.text]
    found: dict[Statement, str] = {}
    passages: list[Passage] = []
    drafts: list[list[Fields]] = []
    earlier_firm = None
    for sentence in [Sentence(subject), *sentences]:
        passage, fields, earlier_firm = read(_as_prose(sentence, reader), earlier_firm)
        passages.append(passage)
        drafts.append(fields)
    for at, sentence in enumerate([Sentence(subject), *sentences]):
        # A reply's subject is the other side's. It only says what the letter is about.
        for fields in drafts[at] if at or topic_of(subject) == subject else ():
            fields = _in_context(fields, passages, at)
            # "I will send it" is about money only in a letter about a refund or an invoice.
            if not fields.pop("needs_a_debt", False) or fields["ids"]:
                found.setdefault(Statement(words="", **_within_bounds(fields)), sentence.text)
    return [statement.model_copy(update={"words": words}) for statement, words in found.items()]


@lru_cache(maxsize=16)
def _vocabulary(reader: Reader) -> Vocabulary:
    return Vocabulary(reader.products, reader.firms)


@lru_cache(maxsize=16)
def _sentence_reader(reader: Reader) -> Callable[[str, str | None], tuple[Passage, list[Fields], str | None]]:
    """Form letters repeat their sentences, so each is read once. It also returns whom a later "they" would mean."""
    vocabulary = _vocabulary(reader)

    @lru_cache(maxsize=20_000)
    def read(text: str, earlier_firm: str | None) -> tuple[Passage, list[Fields], str | None]:
        cued = Cued(text, vocabulary)
        found = [*dealings_in(cued, earlier_firm), *payments_in(cued), *shortfalls_in(cued)]
        found += [*scarcities_in(cued), *promises_in(cued)]
        kinds = {cue.kind for cue in cued.cues if not cue.doubted}
        they = (firm_in(cued.passage) or "") if "rival" in kinds else earlier_firm if "they" in kinds else None
        return cued.passage, found, they

    return read


def _as_prose(sentence: Sentence, reader: Reader) -> str:
    """With the words that introduce a list's line, and the names of a table's columns."""
    text = _ASIDE.sub("", sentence.text)
    if sentence.columns:
        plain, named = list[str](), list[str]()
        for column, cell in zip(sentence.columns, text.split("|"), strict=False):
            name = column.strip().casefold()
            cue = next((words for pattern, words in _COLUMN_CUES.items() if pattern.search(name)), "vs")
            kinds = {token.word for token in _vocabulary(reader).tokens(column)}
            if FIRM in kinds and cue == "vs" and re.search(r"\d", cell):
                named.append(f"{column} quoted {cell}")
            elif PRODUCT in kinds and cue == "vs":
                plain.append(f"{column} {cell}")
            elif name in ("qty", "quantity") or (not _PLAIN_COLUMN.fullmatch(name) and re.search(r"\d", cell)):
                named.append(
                    f"vs {column} {cell}"
                    if cue == "vs" and not re.search("your|target", name)
                    else f"{column} {cue} {cell}"
                )
            else:
                plain.append(cell)
        text = " , ".join(part.strip() for part in (*plain, *named) if part.strip())
    introduces = sentence.heading and not sentence.heading.endswith((".", "?", "!"))
    return f"{sentence.heading.rstrip(':')} {text}" if introduces else text


def _in_context(fields: Fields, passages: Sequence[Passage], at: int) -> Fields:
    """With the products, ids and conditions that the sentences around it give. Here `at` is a sentence's index."""

    def named(*classes: str) -> tuple[str, ...]:
        """In the sentence, or else just before it, or else earlier. A product may also be named later."""
        rest = passages if PRODUCT in classes else passages[:at]
        for some in (passages[at : at + 1], passages[max(0, at - LOOK_BACK) : at], rest):
            if names := tuple(dict.fromkeys(token.name for token in _tokens(some) if token.word in classes)):
                return tuple(filter(None, names))
        return ()

    added: Fields = {"nearby": named(PRODUCT), "ids": named(*_IDS.get(fields["kind"], ()))}
    if fields["kind"] in PROMISES and fields["kind"] != "promise_payment":
        is_conditional = any(_SETS_A_CONDITION.search(each.joined) for each in passages[max(0, at - 1) : at + 2])
        is_conditional = (fields["conditional"] or is_conditional) and not _IS_UNCONDITIONAL.search(passages[at].joined)
        fields = fields | {"conditional": is_conditional}
    return added | fields


def _within_bounds(fields: Fields) -> Fields:
    """No token is above `LARGEST`, but "k", "thousand" or "weeks" after one can multiply it."""
    return {name: min(value, LARGEST) if isinstance(value, int | float) else value for name, value in fields.items()}


def _tokens(passages: Sequence[Passage]) -> Iterator[Token]:
    return (token for passage in passages for token in passage.tokens)
