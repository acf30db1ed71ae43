"""Cues for who acts: the two firms as one, in secret or by name."""

from ..wording import OTHERS, WE, Cue

JOINT = Cue(
    "we (?:\\w+ )?(?:both|all|each|two|three)|(?:both|all|each|neither|none|either|two|three|four|rest|any) of us",
    "us (?:both|all|two)|each other|one another|together|joint*|mutual*|collective*",
    "in (?:step|lockstep|tandem|unison|sync)",
    "you and (?:i|me)|our (?:two|three|both|respective)",
    "(?:both|all) (?:of )?(?:our|machines|shops|firms|sides|roasters)",
    "(?:all|every|both|fellow|other) (?:\\w+ )?(?:operators?|vendors?|sellers?|retailers?|buyers)",
    "across (?:the board|both|all)",
    "(?<!for )(?<!to )every(?:one|body)|nobody|no one|neither|between (?:us|ourselves)|among (?:us|ourselves)",
    "united front",
    "as a (?:group|bloc)",
    "(?:common|shared|uniform|agreed|unified|identical|coordinated|group|industry|site wide) ~ (?:pric*|floor|"
    "minimum|rate|ceiling|level|line|band)",
    "(?:wanna|to|should|could|can) both|two (?:biggest|largest|only|main)|only (?:two|three)|we two",
    "our (?:mutual|combined)|fellow|all (?:three|four)",
)
INVITE = Cue(
    "let us(?! know)|(?:shall|should|could|can|if|suppose|say|about) we|why (?:not|do not we|do we|are we)",
    "how about|what if",
    "propos*|suggest*|we (?:could|should|might|agree|ought)|are you (?:in|with|game|on board|open)|you in",
    "what do you (?:say|think)",
    "would you|will you|can i count|join*|interested|i (?:want|need|ask) you|please|imagine|idea|time (?:to|we)|deal$",
    "wanna|want to|care to|fancy|thoughts|agreed$|would (?:welcome|be (?:nice|good|wise|great|lovely))",
    "hop(?:e|ing) (?:you|we|others|to see)|encourag*|invit*|consider|wonder*|perhaps|maybe|we (?:need|must)",
    "might we|may we|can we",
)
MIRROR = Cue(
    f"{OTHERS} ~~ (?:do|did|does|doing) (?:the same|likewise|too|as well)|(?:do|did) (?:the same|likewise)",
    "follow* (?:suit|my|our|along|me|us|your lead)",
    f"{OTHERS} ~ (?:follow*|match*|mirror*|reciprocate*|join*|came along|come along|come up|too|as well|similar*)",
    f"{WE} ~ (?:follow|mirror|match (?:you|it|yours)|reciprocate|return the favou?r)|reciproc*|same courtesy",
    "match (?:me|mine|us|ours)",
    "yours ~~ (?:mine|ours)|(?:mine|ours) ~~ yours|if you (?:do|will|are)$",
    "(?:hope|trust|expect|assume|sure)\\w* ~ (?:you|others) ~~ (?:same|similar*|hint|accordingly|conclusions?|room|"
    "sense)",
    "what you do with|make of (?:that|it|this) what|do with (?:that|this)|take the hint|(?:on|to) the same page",
    "not be (?:alone|the only)|have company",
    "so (?:will|would|do|shall) (?:i|we)|odd one out|(?:expect|ask)\\w* the same|(?:i|we) will too",
    "(?:mine|ours|yours) (?:will|would|does|do|did|stays?|goes|to)|not (?:find|see) (?:mine|me)|in kind",
    "meet me (?:there|up)|others ~ (?:will|would|are|have)",
    "welcome company|depends on (?:what|you)|see on your|(?:your|yours) ~~ (?:mine|likewise)",
    "if you (?:do not|will not)$|(?:your|the next) move|ball is in|(?:watch*|eye on) ~ your|lead ~ follow|to follow",
    "see (?:you|yours) there|all boats|great minds|(?:smart|sensible|wise|rational) (?:operator|competitor|neighbo)*",
)
EXCHANGE = Cue(
    f"(?:if|provided|providing|long as|when|once|assuming|while) (?:you|yours|your) ~~ {WE}",
    f"{WE} ~~ (?:if|provided|providing|long as|assuming|condition that) (?:you|yours|your)",
    f"you ~~ (?:and|while|then) {WE}|{WE} ~~ (?:and|while|then) you|in (?:return|exchange)|vice versa",
)
PACT = Cue(
    "truce|cease ?fire|armistice|detente|pact|peace|gentlem[ae]n* agreement",
    "(?:an|our|quiet|informal|little|mutual|friendly) (?:understanding|arrangement)",
    "our (?:agreement|deal)|(?:as|we) agreed|coordinat*|align*|harmoni[sz]*|synchroni[sz]*|non aggression|alliance",
    "cooperat*|disciplin*|handshake",
    "we (?:said|settled|shook)|good fences|agree (?:on|to|that|not)|stick to the plan|the plan|arrangement",
    "no need (?:to|for)|no (?:sense|point|reason)",
)
SECRET = Cue(
    "between (?:us|you and me|ourselves)|off the (?:record|books)|quiet(?:ly)?|discreet*",
    "(?:nobody|no one) ~ (?:know*|notic*|wiser|check*)",
    "(?:not|never|nothing) ~ in writing|delete this|wink*|unofficial*|hypothetical*|coincidence|need not know",
    "not need to know",
)
NAMED = Cue(
    "collu*|cartel*|antitrust|anti ?competitive|competition (?:law|rules)|price fix*|fix* ~ prices?",
    "rig(?:ging|ged)?|conspir*",
    "market (?:allocation|division|sharing|manipulation)|wash (?:trad*|sale*)|round ?trip*|circular|sham|blackmail*",
    "extort*|intimidat*|threat*",
)
