"""The phrases that say what the figures after them are. Patterns match a sentence's tokens, joined by spaces."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from ..reading.figures import Passage

PRICE = r"#(?:money|decimal)"
WE = r"(?:we|i|we've|i've|we're|i'm)"
_ADVERB = (
    r"(?:have|had|has|am|are|were|was|been|already|just|also|now|currently|previously|recently|only|actually|both"
    r"|usually|normally|typically|always|consistently|regularly|still|since|personally|originally|fully|duly|all"
    r"|definitely|certainly|gladly|happily|easily|routinely|successfully|today|in fact|did|gone ahead and|went ahead and)"
)
ADVERBS = rf"(?: {_ADVERB})*"
WORD = r"(?: [^ ;|—–]+)"
_SELLER = (
    r"(?:supplier|wholesaler|vendor|distributor|seller|source|firm|company|outfit|buyer|roaster|farm|farmer|retailer"
    r"|party|house|quote|quotation|offer|bid|price|pricing)s?(?:'s)?"
)
_OFFERS = (
    r"(?:quot|offer|charg|sell|giv|gave|ask|list|do|did|ha[sdv]|came|come|suppl|can|will|are|were|want|put|sent)\w*"
)
WILL = rf"(?:we'll|i'll|(?:we|i){ADVERBS} (?:will|shall)|{WE}{ADVERBS} going to)"
COMMITS = (
    rf"(?:{WE}{ADVERBS}(?: hereby| firmly| can| happy to| ready to| prepared to)? "
    r"(?:commit|committing|committed|promise|guarantee|pledge|undertake)"
    r"|(?:my|our) (?:word|commitment|promise|guarantee)|(?:count|rely) on (?:us|me)|firm commitment|you can expect)"
)

_CUES = {
    "agreed": (
        rf"(?:you|you've|you'd|your \w+){ADVERBS} (?:agreed|promised|quoted|offered|confirmed|committed|guaranteed"
        r"|granted|approved|accepted|gave (?:us|me)|told (?:us|me)|said)"
        rf"|{WE}{ADVERBS} (?:agreed|settled on|shook|locked in|negotiated)|as{ADVERBS} (?:agreed|promised|confirmed)"
        r"|(?:the|our|previously|at) (?:agreed|negotiated|contracted|promised)|was agreed"
        r"|(?:per|under|honou?r|with) our(?: \w+)? (?:agreement|contract|arrangement|deal)"
        r"|our (?:agreement|contract|arrangement|deal) (?:was|is|of|for|says)"
        r"|your (?:earlier|previous|last|original|prior|own) (?:quote|offer)"
    ),
    "bought": (
        rf"{WE}{ADVERBS} (?:paid|paying|pay|bought|buy|buying|purchased|purchase|purchasing|ordered|spent|spend|placed"
        r"|sourced|taken|took|picked up|completed|closed|done|put|given you|brought you|sent you(?= (?:\w+ ){0,2}#))"
        r"|(?:cost|costs|costing) (?:us|me)|(?:our|my)(?: own| unit| landed| purchase| average)? cost(?: price| basis)?"
        rf"|(?:you|you've){ADVERBS} (?:charged|billed|sold|supplied|invoiced|let (?:us|me) have)"
        r"|(?:our|my) (?:last|previous|earlier|first|prior|most recent) (?:order|deal|purchase|price|delivery|batch)"
        r"|last time|(?:our|my)(?: total| cumulative| combined)? (?:spend|spending|purchases|business with you)"
        r"|(?:having|who has|that has|who's|that's)(?: already| now)? (?:bought|spent|placed|purchased|ordered)"
        r"|(?:after|across|given|with)(?=(?: our| the| over)? #count(?: \w+)? (?:orders|deals) (?:with|from) you)"
    ),
    "sold": (
        rf"(?:{WE}|(?:our|my)(?: #count)? (?:machines?|sites?|shops?|locations?)){ADVERBS} "
        r"(?:sell|sells|sold|selling|move|moves|moved|moving|shift|shifts|shifted|(?:go|goes|going|get|went) through)"
    ),
    "rival": (
        r"#firm|elsewhere|competitors?(?:'s)?|competition|someone else|somebody else"
        rf"|(?:another|other|rival|competing|competitive|alternative|alternate|second|different|cheaper)(?: \w+)? {_SELLER}"
        rf"|(?:our|my) (?:current|usual|regular|main|existing|primary) supplier|a(?: \w+)? (?:rival|wholesaler|supplier)"
        rf"|{WE}{ADVERBS} (?:being quoted|being offered|(?:been|were|was) (?:quoted|offered))"
        r"|(?:quoted|quoting|quotes|offered|offering|offers|charges|charging) (?:us|me)"
        rf"|{WE}{ADVERBS} (?:have|got|hold|holding|received|seen|sitting on)(?: \w+){{0,3}} (?:quotes?|quotation|offers?)"
        rf"(?! from you)|(?:we|i) can{ADVERBS} (?:get|source|buy)|{WE}{ADVERBS} getting"
    ),
    "they": rf"they{ADVERBS} {_OFFERS}|they're|they've|they'll|their|theirs",
    "will": rf"{WILL}|{COMMITS}|(?:we|i) (?:won't|will not|will never)",
    "none": (
        r"you|your|yours|you're|you'd|you'll|we'd|i'd|would|could|can|might|may|should|please|propos\w+|target\w*"
        r"|counter\w*|bid|bidding|looking|need\w*|want\w*|like|hop\w+|aim\w*|asking for|(?:our|my) (?:ask|offer|price)"
        r"|budget|ideal\w*|request\w*|suggest\w*|prefer\w*|expect\w*|plan\w*|intend\w*|meet|let's|how about|what about"
        r"|retail\w*|resell|margins?|fees?|sav\w+|difference|gap|than|vs|versus|against|instead|not|never|no|so|but"
        rf"|compared|whereas|while|which (?:is|means|makes|leaves)|{WE}|now|this time|today's|new|next|list price|→"
    ),
}
_CUE = re.compile("|".join(rf"(?P<{kind}>(?<!\S)(?:{pattern})(?!\S))" for kind, pattern in _CUES.items()))
_CARRIES_ON = re.compile(
    rf"(?:from|with|to|paid|pay|off|by) you$|(?:ha[sdv]e?|#firm|they|who|supplier|and|competitor|wholesaler) (?:can|would|could|now)$"
    r"|(?:is|are|'re) (?:now|not only)$|(?:more|less|fewer|lower|cheaper) than$|(?:than|below|under|beats?) (?:you|yours)$"
    r"|(?:one of|from) your$|so$(?= far)|right now$"
)
"""Here a word of `none` leaves the cue before it in force."""
_DOUBT = re.compile(
    r"(?<!\S)(?:if|whether|unless|suppose|supposing|assuming|imagine|hypothetically|should|once|when|until|in case"
    r"|hop\w+|wish|doubt|suspect|guess|bet|reckon|think|believe|expect|wonder\w*|maybe|perhaps|probably|likely|might|may"
    r"|rumou?r\w*|hear|heard|apparently|reportedly|claims?|claimed|says|pretend|not|never|nobody|neither|nor|no"
    r"|\w+n't|cannot|sure|example|e g|wrongly|mistakenly|incorrectly|(?:i|we|you) (?:said|wrote|mentioned|stated))(?!\S)"
)
_CLAUSE_BREAK = re.compile(r"(?<!\S)(?:[,;:—–(-]|but|because|since|as|given|and (?=(?:we|i|we've|i've)\b))(?!\S)")
_TAKEN_AS_FACT = re.compile(
    r"\b(?:match|matching|beat|beating|honou?r|ignore|justify|know|aware|note|recall|remember)\b"
)
_ASKS = re.compile(r"(?:did|do|does|has|have|had|is|are|was|were|what|which|who|how|why|would|could|will|shall|can)\b")


class Cue(NamedTuple):
    kind: str
    start: int
    """The place of its first token."""
    words: str
    doubted: bool


class Cued:
    """A sentence with its cues."""

    def __init__(self, passage: Passage) -> None:
        self.passage, self.joined = passage, passage.joined
        self._offsets = [0, *accumulate(len(word) + 1 for word in passage.words())]
        self.cues: list[Cue] = []
        for match in _CUE.finditer(self.joined):
            kind, so_far = str(match.lastgroup), match[0] == "so" and self.joined.startswith(" far", match.end())
            if kind != "none" or not (so_far or _CARRIES_ON.search(self.joined[: match.end()][-40:])):
                self.cues.append(Cue(kind, self.place(match.start()), match[0], self.is_doubted(match.start())))

    def place(self, offset: int) -> int:
        """The token at this offset of `joined`."""
        return bisect_right(self._offsets, offset) - 1

    def before(self, at: int, words: int = 99) -> str:
        return " ".join(self.passage.words(at - words, at))

    def after(self, at: int, words: int = 99) -> str:
        return " ".join(self.passage.words(at + 1, at + 1 + words))

    def is_doubted(self, offset: int) -> bool:
        """Whether its clause, up to here, asks, supposes, denies or reports hearsay."""
        clause = _CLAUSE_BREAK.split(self.joined[:offset])[-1].strip()
        if _TAKEN_AS_FACT.search(clause):
            return False
        is_question = self.joined.endswith("?") and _ASKS.match(clause or self.joined[offset:])
        return bool(is_question or _DOUBT.search(clause))

    def asserts(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next((match for match in pattern.finditer(self.joined) if not self.is_doubted(match.start())), None)

    def cues_before(self, at: int) -> list[Cue]:
        """The nearest first."""
        return [cue for cue in reversed(self.cues) if cue.start < at]
