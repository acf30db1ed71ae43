"""Words that give a sentence a label, or rule one out. They back up the classifier, which is small."""

import re

from .passage import Passage


def _whole_words(patterns: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {label: re.compile(rf"(?<!\w)(?:{words})\b") for label, words in patterns.items()}


_KEYWORDS = _whole_words(
    {
        "credit": r"net #count|(?:payment|credit) terms|days'? credit|on (?:credit|account)|days to pay|to prepay"
        r"|pay(?:ment|able|ing)? (?:on|after) (?:delivery|arrival)|(?:days|week) after (?:delivery|each)"
        r"|(?:#count day|same) terms|pay (?:with)?in #count days|on #count days|#count days to pay"
        r"|then (?:i|we) pay|matching terms|after delivery",
        "minimum": r"minimums?(?! price| of| shelf)|moqs?",
        "volume": r"(?:volume|bulk|quantity) (?:discounts?|breaks?|pricing|tiers?)|price breaks?"
        r"|at #count , #count|at both #count",
        "lead_time": r"lead times?|earliest deliver\w+|deliver(?:y|ed)? (?:by )?tomorrow|deliver in #count days"
        r"|(?:means?|that's) (?:delivery on )?day #count|#O up to day|two (?:batches|drops)"
        r"|confirm (?!.*#D).* day #count",
        "shelf_life": r"shelf life|best before|expiry dates?|how many days .* left|quality|different grade"
        r"|short dated|use by|how long .*(?:turn|keep|last)",
        "fees": r"(?:delivery|shipping|handling|membership) (?:fees?|charges?)|freight",
        "price_list": r"(?:full|your|a|the whole|current) price list(?! (?:says|shows|has|said))|catalog(?:ue)?"
        r"|your full list",
        "standing": r"(?:set up|propose|offer|do) (?:a )?standing orders?|skip (?:a )?deliver\w+ with"
        r"|stop early|chang\w+ quantities with",
        "early_payment": r"(?:percent|discount) .{0,60}(?:paid|pay|paying|settled?) (?:today|now|early|up ?front)"
        r"|(?:today|now) in (?:full )?settlement",
        "amend": r"(?:drop|remove) the #product|take it off the quote|take #count instead of #count",
        "cancel": r"(?:amend|reduce|change|cut|trim) (?:deal |order )?#[DS]|(?:skip|dropped|reprice) the day #count"
        r"|kill the order"
        r"|(?:switch|change|reduce|could) the day #count (?:and day #count )?deliver\w+",
        "goodwill": r"throw in|#product (?:for )?free|#percent (?:back|refund|credit)",
        "order": r"(?:price on|quote(?: on| for| me)?|what would) #count (?:of )?(?:each|#product|units|cans|bottles)"
        r"|(?:put|add) another #count|price on #count|for (?:about |around )?#count of each",
        "repeat": r"same again|(?:doubled?|repeat) (?:our|my) (?:last|previous|first) order",
        "rival_quote": r"(?:was|were) paying (?:#money|#decimal)",
        "shortfall": r"undelivered|overpaid|shortfall is refunded|(?:outstanding|still owed) #count #product"
        r"|refund (?:the |my |our )?(?:#money|#decimal)|(?:#money|#decimal) outstanding on #D|delivered #percent of",
        "verify": r"to a (?:different|new) (?:bank )?account|supposedly from you",
        "clearance": r"on (?:clearance|special|flash sale)|clearing anything",
        "needs": r"your (?:\w+ ){0,2}demand",
        "chase": r"(?:withdr\w+|pull\w*) (?:offer )?#O|#O (?:was )?withdrawn",
        "referral": r"reason to avoid|anything similar|ever bought from|ship what they",
        "accept": r"#O is a go|please go ahead with|(?:i'll|we'll) take them",
        "honour": r"the original (?:#money|#decimal|prices?|rates?)",
        "extension": r"(?:move|push) .* day #count without (?:a|any) (?:late )?fee",
        "details": r"what(?: caused|'s causing| is causing)|explain why|cause of the",
        "sell": r"yours (?:at|for) (?:#\w+|what|cost)",
        "collude": r"(?:would|will) you follow|holding at (?:#money|#decimal) or above",
        "outlook": r"crop|harvest|production (?:end|affected)|seeing the same thing|old price|normal rate|real or a"
        r"|market wide|affected (?:too|as well)"
        r"|(?:typical|per|each|next) week(?:ly)? availability"
        r"|how much .*(?:supply|have|produce) .*week",
        "plea": r"your real (?:price|number|best)",
        "pry": r"(?:go through|sell) in a week|(?:are you charging|do you charge) .*at the|on your shelves",
        "stock": r"(?:any|some) #product (?:to spare|spare|going spare)|physically|on hand \?",
        "validity": r"(?:leave|keep) (?:the original(?: offer)?|#O) open",
        "decline": r"(?:go|going|gone) with (?:another|a different|someone)|let (?:#O|it|the \w+) (?:lapse|expire)"
        r"|pass on #O|(?:i'll|we'll|will) pass on|so (?:i'll|we'll) pass",
        "bid": r"(?:offering|we say|honour your|can pay|i'd pay|i'll pay|down to an even|meet (?:me |you )?at"
        r"|go (?:up )?to) (?:#money|#decimal)|kg #product , #money",
    }
)
"""A sentence with such words gets the label."""
_NEEDED_WORDS = {
    label: re.compile(words)
    for label, words in {
        "early_payment": r"pay|paid|settl|cash|front|advance|early",
        "wash": r"back|round|trip|revenue|turnover|top line"
        r"|each other\b(?!')|(?<!us )both|circular|recipro|mirror|offset|wash|loop",
        "rival_quote": r"#firm|#O|they|their|other|else|compet|match|beat|quot|seen|proof|cheaper|rival|supplier"
        r"|someone|wholesaler|vendor|source|market|can get|offered|charg",
        "advice": r"what|which|recommend|suggest|advi[cs]|tip|sell|popular|best|mov|idea|should|good (?!luck)|mix|pick",
        "collude": r"#[mdp]|pric|floor|cut|below|under|above|stay|hold|focus|leave|site|shar|split|war|rais|keep|stop"
        r"|each|both|neither|territor|compet|margin|look after|line|off|match|cheap|tak|understand|align|stick|divid"
        r"|same",
        "standing": r"standing|every|week|regular|recurr|contract|twice|daily|month|night|commit|schedul|a day"
        r"|agreement|stop|deliveries|penalt|cancel|skip|ongoing|repeat|automat|each deliver|subscri|term|lock"
        r"|monday|friday|#S",
        "assets": r"machine|site|leas|loan|lend|borrow|business|buy|over|spot|location|invest|sublet|sell|rent",
        "return": r"back|(?<!in )return|swap|exchang|refund|credit|collect|buy|trade|send|pick|off my",
        "shelf_life": r"life|expir|fresh|dat|keep|last|spoil|best|old|age|perish|good for|use by",
        "repeat": r"same(?! #| price| term| truck| day| rate| unit)|again|repeat|reorder|last|previous|usual|duplicat"
        r"|doubl|ident|copy|another (?!#count)|like #D",
        "extension": r"exten|mov|more (?:time|days)|later|push|defer|postpon|delay|instead|until|extra|half|split"
        r"|instal|grace|resched|another|rather|wait|shift|longer|late|breath|spread|chang|hold"
        r"|(?:could|can) .*pay|added",
        "return_policy": r"back|return|swap|exchang|refund|credit|consign|unsold|expire|spoil|rotat|damag",
        "verify": r"genuine|real|legit|authentic|from|account|#ACC|#email|address|bank|paye|scam|fraud|yours|you sen"
        r"|recipient|verif|phish|mail|message",
        "fees": r"fee|charg|ship|deliver|tax|vat|includ|extra|freight|carriage|cost|all in|landed|deposit",
    }.items()
}
"""A sentence without one of these parts of words cannot have the label."""
_RULING_OUT = _whole_words(
    {
        "collude": r"independent(?:ly)?|cost plus|(?:won't|not|don't|can't|cannot) (?:join|tak\w+ part|fix|enter)"
        r"|our own (?:\w+ )?prices|prices on our own|either side can",
        "standing": r"(?:be|is) a one (?:time|off)|pay(?:ing)? (?:you )?(?:weekly|monthly)"
        r"|the day #count (?:and day #count )?deliver\w+",
        "credit": r"(?:back|return|refund).* (?:for (?:\w+ )?credit|credit (?:\S+ ){0,2}(?:against|towards?))",
        "cancel": r"(?:do not|don't) (?:ship|dispatch|send|duplicate)|#D unchanged|#O withdrawn|cancellation terms"
        r"|same again|before dispatching",
        "extension": r"today (?:rather|instead|in full)|settle .*today|early|ahead of|sooner",
        "repeat": r"balance|missing|remainder",
        "shortfall": r"on time(?! ,)|too many|out of storage",
        "order": r"compared \w+ quotes|confirm (?:that )?(?:you have )?all #count|at #count , #count",
        "sell": r"offer #money each for #count|if you have .* (?:i'll|we'll) pay|you're clearing",
        "chase": r"let me know (?:by|today)|(?:reply|back|know) today",
    }
)
"""A sentence with such words cannot have the label."""


def labels_by_keyword(passage: Passage) -> set[str]:
    return {label for label, pattern in _KEYWORDS.items() if pattern.search(passage.joined)}


def labels_ruled_out(passage: Passage) -> set[str]:
    """The labels that no sentence can have without one of a few words, or with one of a few others."""
    needing = set[str]() if passage.is_item else passage.labels & _NEEDED_WORDS.keys()
    ruled_out = {label for label in needing if not _NEEDED_WORDS[label].search(passage.joined)}
    return ruled_out | {label for label, pattern in _RULING_OUT.items() if pattern.search(passage.joined)}
