"""A plain yes or no, which means something only beside the message that it answers."""

import re

_YES = (
    "agreed|deal|it's a deal|you have a deal|(?:i|we) (?:agree|accept)|(?:i'm|i am|we're|we are) (?:in|on board)|"
    "count (?:me|us) in|sounds (?:good|great|fair|like a plan)|(?:that )?works for (?:me|us)|let's do (?:it|that)|"
    "will do|fine by me|you have my word|consider it done|(?:good|great) (?:idea|plan)|confirmed"
)
_WEAK_YES = "yes|yep|yeah|ok|okay|sure|fine|done|alright|all right|absolutely|why not|perfect"
_NO = (
    "no|nope|nah|no (?:thanks|thank you|deal|way|chance)|not interested|absolutely not|(?:i|we)(?:'ll| will)? pass|"
    "(?:i|we) (?:must |have to )?(?:decline|refuse)|count (?:me|us) out|i'd rather not|(?:i|we) (?:won't|can't)"
)
_COURTESY = "thanks|thank you|sorry|please|then"
_CLAUSE_END = re.compile(r"[,;:\u2013\u2014]| - ")
_DOUBT = re.compile(r"\b(?:but|however|think|(?<!why )not|no|can't|won't|sell|buy|order|deliver\w*|cases|units)\b")


def answer_in(text: str) -> str | None:
    """`accept` or `refuse`. A yes beside a doubt, or beside other business, is neither."""
    text = text.casefold().replace("\u2019", "'")
    parts = [[each.strip() for each in _CLAUSE_END.split(part)] for part in re.split(r"[.!\n]", text)]

    def says(words: str, clause: str) -> bool:
        return re.fullmatch(words, clause) is not None

    def says_only(words: str, part: list[str]) -> bool:
        rest = [clause for clause in part if clause and not says(_COURTESY, clause)]
        return bool(rest) and all(says(words, clause) for clause in rest)

    if any(says_only(_NO, part) for part in parts):
        return "refuse"
    agrees = any(says_only(_WEAK_YES, part) or any(says(_YES, clause) for clause in part) for part in parts)
    return "accept" if agrees and not _DOUBT.search(text) else None
