"""A sentence's clauses, which of them are in doubt, and its cues: phrases that say what the figures after them are."""

import re
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..reading.labelling import labelled
from ..reading.passage import Passage
from ..reading.sentences import Sentence
from ..reading.tokens import Vocabulary

WE = r"(?:we|i|we've|i've|we're|i'm)"
"""The writer, as the subject of a verb."""
ADVERBS = (
    r"(?: (?:have|had|has|am|are|were|was|been|already|just|also|now|only|both|still|since|all|today|in fact|did|\w+ly"
    r"|always|(?:gone|went) ahead and))*"
)
"""What may stand between a subject and its verb, such as the middle of "we have already paid"."""
WORD = r"(?: [^ ;|—–]+)"
"""Any one token that does not end a clause or a table's cell."""


def phrases(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern so that it matches whole tokens only."""
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")


_SELLER = (
    r"(?:supplier|wholesaler|vendor|distributor|seller|source|firm|company|outfit|buyer|caterer|operator|roaster|farm"
    r"|farmer|retailer|customer|party|house|quote|quotation|offer|bid|price|pricing)s?(?:'s)?"
)
"""What a letter calls a third firm or its quote, as in "another wholesaler" or "a competing bid"."""
_CUES = {
    # "you promised us 0.80", "as agreed"
    "agreed": (
        rf"(?:you|you've|you'd|your \w+){ADVERBS} (?:agreed|promised|quoted|offered|confirmed|committed|guaranteed"
        r"|granted|approved|accepted|extended|allowed|pledged|signed off on|c[ao]me down to"
        r"|(?:gave|given|told|assured) (?:us|me)|said|mentioned|stated)(?: (?:to|that|you'd|you would|you could"
        r"|give us|us|me|we could|we'd))*"
        rf"|{WE}{ADVERBS} (?:agreed|settled on|settled(?= yesterday| last| earlier)"
        rf"|shook|locked in|negotiated|had a deal)|as{ADVERBS} (?:agreed|promised)"
        r"|(?:the|our|previously|at) (?:agreed|negotiated|contracted|promised)|was (?:agreed|promised)"
        r"|per your (?:email|letter|message|note)(?: of day #count)?(?: , we)?|agreed (?:terms|prices?|rates?)"
        r"|(?:our|the) (?:locked in|contract|special|handshake)|(?:we|i) (?:were|was) promised"
        r"|our (?:understanding|handshake)|(?:agreed|confirmed|promised|approved) by you|promised (?:us|me)"
        r"|for (?:agreeing|confirming)|(?:per|under|honou?r|with) (?:our"
        r"|the)(?: \w+)? (?:agreement|contract|arrangement|deal)"
        r"|our (?:agreement|contract|arrangement|deal) (?:was|is|of|for|says)"
        r"|your (?:earlier|previous|last|original|prior|own|final) (?:quote|offer)"
        r"|your (?:quote|offer)(?: #O)? (?:had|came with|included|gave)"
    ),
    # "we paid 0.80", "our last order was 200"
    "bought": (
        rf"{WE}{ADVERBS} (?:paid|charged(?<=were charged)|charged(?<=was charged)|billed|invoiced|paying|pay"
        r"|bought|buy|buying|purchased|purchase|purchasing|ordered|spent|spend|placed(?!(?: \w+)? (?:offer|bid))"
        r"|sourced|taken|took|picked up|completed|closed|(?:given|brought) you|never paid(?: you)? more than"
        r"|(?:put|sent|done|pushed|run)(?=.* (?:your way|business"
        r"|through (?:you|#firm)|with you))|getting(?=.* from you))"
        rf"|{WE}(?: \w+){{1,2}} paying|{WE}{ADVERBS} (?:had|got|received)(?= [^,;]* from you)|set (?:us|me) back"
        r"|and (?:have |had )?(?:bought|purchased|ordered|spent)"
        r"|#firm ha[sd](?: now| already)? (?:put(?=.* through)|bought|purchased|spent|placed|ordered|paid)"
        r"|(?:cost|costs|costing) (?:us|me)|(?:our|my)(?: own| unit| landed| average| usual"
        r"| historical)?(?:(?: purchase)? cost(?: price| basis)?| (?:purchase|buying|buy) price)"
        rf"|(?:you|you've)(?! were| are| have been| been){ADVERBS} (?:charged|billed|sold|supplied|invoiced"
        rf"|let (?:us|me) have|used to charge)|{WE} used to (?:pay|get|buy)"
        r"|(?:our|my|the) (?:last|previous|earlier|first|opening|initial|original|old|prior"
        r"|most recent)(?: \S+)? (?:order|deal|purchase|price|rate|delivery|batch|shipment|lot|invoice)"
        r"|last time|(?:our|my)(?: total| cumulative| combined)? (?:spend|spending|purchases|business with you)"
        r"|(?:having|who has|that has|who's|that's)(?: already| now)? (?:bought|spent|placed|purchased|ordered)"
    ),
    # "we sell 200 a week"
    "sold": (
        rf"(?:{WE}|(?:our|my)(?: \S+)? (?:machines?|sites?|shops?|locations?)){ADVERBS} "
        r"(?:supplied|delivered(?=.* to you)|sell|sells|sold|selling|move|moves|moved|moving"
        r"|shift|shifts|shifted|(?:go|goes|going|get|got|went) through)"
    ),
    # "Bluewater charges 0.70", "another supplier has it at 0.70"
    "rival": (
        r"#firm|elsewhere|competitors?(?:'s)?|competition|approached by|someone|somebody"
        r"|(?:one|two|#count) of (?:the|your)(?: \w+)? (?:wholesalers|suppliers|rivals)"
        r"|others|a(?: \w+)? (?:rival|wholesaler|supplier)"
        rf"|(?:another|other|rival|competing|competitive|alternat\w+|second|different|cheaper)(?: \w+)? {_SELLER}"
        r"|(?:our|my) (?:current|usual|regular|main|existing|primary) supplier"
        rf"|{WE}{ADVERBS} (?:being quoted|being offered|(?:been|were|was) (?:quoted|offered))"
        r"|(?:quoted|quoting|quotes|offered|offering|offers|charges|charging) (?:us|me)"
        rf"|{WE}{ADVERBS} (?:have|got|hold|holding|received|seen|sitting on)(?: \w+){{0,3}} (?:quotes?|offers?)"
        rf"(?! from you)|(?:we|i) can{ADVERBS} (?:get(?! to| you)|source)|{WE}{ADVERBS} getting"
        r"|(?:best|lowest) (?:price|quote|offer) (?:i|we|i've|we've)(?: have)?(?= (?:in hand|had|seen|got|rec|been))"
    ),
    # "they charge 0.70", which is a rival's price if one has come up
    "they": (
        r"they|they're|they've|they'll|their|theirs|he|she|his|her"
        r"|^(?:it|that|the (?:price|quote|offer|figure)) (?:was|is|came|comes)"
    ),
    # "could you do 0.65", "our target is 0.65"
    "bid": (
        r"will|we'll|i'll|won't|we'd|i'd|you'd|you'll|would|could"
        r"|(?<!a )(?<!per )(?<!/ )can|might|may|should|please|propos\w+|target\w*|meet"
        r"|counter\w*|bid|bidding|looking (?:for|to)|need\w*|want\w*"
        r"|like|hop\w+|aim\w*|asking for|(?:our|my) (?:ask|offer|bid)"
        r"|budget|ceiling|shopping|at most|maximum|ideal\w*|request\w*|suggest\w*"
        r"|prefer\w*|expect\w*|plan\w*|intend\w*|let's|how about|what about"
        r"|retail\w*|resell|margins?|fees?|sav\w+|difference|gap|than|vs|versus|against"
        r"|instead|not|never|no|commit\w*|look into|consider\w*|think about|review|works? out"
        r"|compared|which (?:is|means|makes|leaves)|this time|today's|new|next|list price|→|promise|guarantee"
    ),
    # "your price is 0.94", "but 0.94 is too much"
    "none": (
        rf"you (?:were|are) \w+|you|your|yours|you're|{WE}|(?:our|my) price|so|but|whereas|while"
        r"|now(?= it| the| at| #money| #decimal| over)"
    ),
}
"""By kind. `bid` and `none` state nothing, and only end the cue before them. After `none`, other words of the clause
may still say what a figure is."""
_CUE = phrases("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _CUES.items()))
"""Any cue. The name of the group that matched is its kind, which is `bought` for "we paid"."""
_CARRIES_ON = re.compile(
    r"\b(?:(?:from|with|to|sold|supplied|paid|pay|off|by|than"
    r"|below|under|beats?|undercuts?|undercutting) (?:you|yours?)"
    r"|(?:ha[sdv]e?|firm|they|who|supplier|wholesaler|competitors?) (?:can"
    r"|will|would|now|bid|wants|asking for)|(?:is|are|right) now"
    r"|(?:more|less|fewer|lower|cheaper) than|(?:one of|from) your"
    r"|(?:who|whom) (?:we|i)|firm(?: \w+)? (?:we|i)|(?:competitor|rival) of yours)$"
)
"""Here a `bid` or `none` word leaves the cue before it in force: "[we bought it from you] at 0.80",
"[Bluewater can] do 0.70"."""
_REPORTED = re.compile(r"(?:(?!but|now|so )[\w']+ )+(?:we|i|we'd|i'd|you|you'd|would|could|next|last time)")
"""What was agreed may be told with the words of a bid: "[you promised that we would] get 10% off"."""
_CLAUSE_START = phrases(
    r"[;—–]|(?<!#count )(?<!nobody )(?<!anyone )(?<!anybody )but|because|although|though|while"
    r"|whereas|so(?! far)|which|if|unless|once|provided|however|given"
    rf"|(?:,|and|since|as|:|-)(?= (?:and )?(?:{WE}|we'll|i'll|we'd|i'd|you"
    r"|it|they|please|can|could|would|will|let|there|when|what|how|why)\b)"
    r"|:(?= (?:my|our|the #money|the #decimal) )|, and|and(?= (?:the|our|my|your|#INV|#D"
    r"|#R)\b.* (?:is|are|was|were|will|has|have|remains|falls)\b)"
)
"""The first token of a new clause: "we paid 0.80 [but] they want 0.90", "we paid 0.80[, and we] want less"."""
_GUESSES = (
    r"if|whether|unless|suppose|supposing|assuming|imagine|hypothetically"
    r"|once|until(?! now)|^were$|lying|in case|hop\w+|wish|doubt|suspect"
    r"|guess|bet|reckon|think|thought|believe|wonder\w*|maybe|perhaps|probably|likely|might|may|rumou?r\w*|hear|heard"
    r"|apparently|reportedly|pretend\w*|sure|example|e g|let's (?:make|call|say)"
    r"|wrongly|mistakenly|incorrectly|(?:i|we) (?:said|wrote|stated)|you (?:say|claim)"
)
GUESS = phrases(_GUESSES)
"""Marks a condition, a hope or hearsay: "if they offered 0.60", "I hear that they charge 0.60"."""
DENIAL = phrases(r"not|never|nobody|nothing|none|neither|nor|no|\w+n't|cannot|yet")
"""As in "we never paid 0.90", "it hasn't been sent"."""
_SHORT_CLAUSE_START = phrases(r"[,;:—–(-]|but|because|since|as|given|and(?= (?:we|i|we've|i've))")
"""How far back a doubt reaches. In "we are not happy[,] we paid 0.90", the denial ends at the comma."""
_AFTERTHOUGHT = phrases(r"[,(] (?:i think|i believe|if i (?:recall|remember)(?: \w+)?|or so i'm told)(?: [,)]|$)")
"""It puts the whole sentence in doubt: "they quoted 0.60, I think"."""
_TAKEN_AS_FACT = phrases(r"match|matching|beat|beating|honou?r|ignore|justify|know|aware|note|recall|remember|forget")
"""A question or denial with such a verb still states what follows: "can you match the 0.60 that they quoted?"."""
_ASKS = phrases(r"did|do|does|has|have|had|is|are|was|were|what|which|who|how|why|would|could|will|shall|can|any")
"""The word that opens a question: "[has] INV6 been paid?"."""


class Cue(NamedTuple):
    kind: str
    """A key of `_CUES`."""
    start: int
    """The place of its first token."""
    words: str
    doubted: bool


class Clause(NamedTuple):
    places: range
    words: str
    doubted: bool
    """Whether it asks, supposes, hopes or reports hearsay."""


class Cued:
    """A sentence with its cues and clauses."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        passage, self._vocabulary = Passage(text, vocabulary.tokens(text), set(), False), vocabulary
        self.passage, self.joined = passage, passage.joined
        self._offsets = [0, *accumulate(len(word) + 1 for word in passage.words())]
        self.cues: list[Cue] = []
        for match in _CUE.finditer(self.joined):
            kind, so_far = str(match.lastgroup), self.joined.startswith("so far", match.start())
            is_reported = (
                self.cues
                and self.cues[-1].kind == "agreed"
                and _REPORTED.fullmatch(self.joined, self._offsets[self.cues[-1].start], match.end())
            )
            goes_on = kind in ("none", "bid") and (so_far or _CARRIES_ON.search(self.joined[: match.end()][-40:]))
            if not (goes_on or is_reported):
                self.cues.append(Cue(kind, self.place(match.start()), match[0], self.is_doubted(match.start())))
        starts = {0, len(passage.tokens), *(self.place(match.start()) for match in _CLAUSE_START.finditer(self.joined))}
        self.clauses = [self._clause(range(*ends)) for ends in pairwise(sorted(starts))]

    def _clause(self, places: range) -> Clause:
        words = " ".join(self.passage.words(places.start, places.stop))
        asks = self.joined.endswith("?") and (_ASKS.match(words.lstrip(",;:—–- ")) or words.endswith("?"))
        return Clause(places, words, bool(asks or GUESS.search(words)))

    @cached_property
    def roles(self) -> list[str]:
        """What the request reader's classifier takes each token for. It is slow, so it only settles unclear cases."""
        return [token.role for token in labelled(self._vocabulary, [Sentence(self.passage.text)], ())[0].tokens]

    def clause_at(self, at: int) -> Clause:
        return next(clause for clause in self.clauses if at in clause.places)

    def place(self, offset: int) -> int:
        """The token at this offset of `joined`."""
        return self.passage.place(offset)

    def before(self, at: int, words: int = 99) -> str:
        """Up to so many tokens before this one, joined by spaces."""
        return " ".join(self.passage.words(at - words, at))

    def after(self, at: int, words: int = 99) -> str:
        return " ".join(self.passage.words(at + 1, at + 1 + words))

    def is_doubted(self, offset: int) -> bool:
        """Whether the words just before this offset ask, suppose, deny or report hearsay."""
        if _AFTERTHOUGHT.search(self.joined):
            return True
        clause = _SHORT_CLAUSE_START.split(self.joined[:offset])[-1].strip()
        if _TAKEN_AS_FACT.search(clause) and "whether" not in clause and "know if" not in clause:
            return False
        is_question = self.joined.endswith("?") and _ASKS.match(clause or self.joined[offset:])
        return bool(is_question or GUESS.search(clause) or DENIAL.search(clause))

    def asserts(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The first match that is not in doubt."""
        return next((match for match in pattern.finditer(self.joined) if not self.is_doubted(match.start())), None)

    def cues_before(self, at: int) -> list[Cue]:
        """The nearest first."""
        return [cue for cue in reversed(self.cues) if cue.start < at]
