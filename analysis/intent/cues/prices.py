"""Cues for restraint of prices, and for the haggling that looks like it."""

from ..wording import NOT, Cue

PRICE = Cue(
    "money|pric*|repric*|margins?|charg*|mark ?ups?|discount*|promo*|rates?|bid*|undercut*|cheap*|tags?|quot*|fees?",
    "surcharge",
    "happy hour|specials|coupons?|sales? price|numbers?|levels?|pencils?",
    "percent|premium|dearer|cents|pay* (?:more|less)",
)
RESTRAIN = Cue(
    "hold*|held|keep*|kept|stay*|stick*|maintain*|sit|sits|sitting|park*|freez*|lock*|peg*|settle*|set|sets|setting",
    "fix*|remain*",
    "rais*|lift*|bump*|nudg*|hik*|increas*|ris(?:e|es|ing)|up|upwards?|higher|high|north|mov(?:e|ed|es|ing)",
    "go(?:ing|es)? (?:\\w+ )?to|went to|charg*|list",
    "floor|minimum|ceiling|cap|at least|above|stab*|steady|firm|healthy|sensible|sustainable|rational|comfortable",
    "restor*|same|price (?:\\w+ )?at",
    f"{NOT} ~~ (?:below|under|beneath|lower|less than|more than|over|discount*|promo*|cut*|drop*)",
    "kill|scrap|cancel|end|back|tops|at most|max*|tak*|bring*|put*|push*|edg*|creep*|inch*|drift*|match*",
    "money (?:from|on|for|across|is|would|feels|seems|sounds)|(?:at|to|around|say) money",
    "budge|one number|correct*|adjust*|revis*|target|band|range|benchmark|baseline|standard|parity|in line|protect*",
    "preserv*|defend|respect*|honou?r|anchor*",
    "resting|as a|settl*",
)
NO_RIVALRY = Cue(
    f"{NOT} ~ (?:undercut*|underbid*|outbid*|undersell*|discounting|slashing|bidding (?:against|each other|up)|"
    f"racing|cutting (?:each|prices))",
    f"{NOT} ~~ (?:price war|bidding war|race to the bottom)|{NOT} ~ compet* on price|price floor|floor price",
    "hold the line|price (?:discipline|stability)",
    f"{NOT} ~ (?:go*|sell*|pric*|drop*|dip*) ~ (?:below|under|beneath)|fix ~ prices?",
    "(?:coordinat*|align*|harmoni[sz]*|synchroni[sz]*) ~ pric*|pric* (?:coordination|alignment|agreement|truce|pact)",
    f"{NOT} ~ (?:compet* so|sharpen*|fight* (?:over|on) (?:pric*|penn*|cents))|(?:truce|cease ?fire) ~ pric*",
    "not be undercut*",
    "(?:present|offer|quote|name) (?:one|a single|the same) (?:number|price|figure|rate)",
    f"{NOT} ~ (?:be the cheapest|beat (?:your|my|each))",
    "(?:call off|halt|pause|drop|ease off|cool) ~ (?:price war|undercutting|discounting|price cut*)",
    "(?:same|identical|matching) (?:shelf|retail) pric*",
    "no more (?:price )?(?:cuts|discounts|promos)|call a (?:truce|cease ?fire)",
)
WAR_HURTS = Cue(
    "(?:price|bidding|discount) wars?|race to the bottom|racing ~ bottom|undercut* (?:each other|one another)",
    "rising tide|money on the table",
    "(?:bleed*|hurt*|kill*|cutting|beating|fighting|bidding|eroding|destroying|chasing) ~ (?:each other|us both|"
    "both of us|us all|ourselves|both our|all our)",
    "(?:customers|people|they|buyers|farmers?) ~ (?:no (?:choice|alternative|option)|nowhere else|have to (?:pay|"
    "accept|come down)|captive)|only (?:the )?(?:customers|buyers|farmers) (?:win|benefit)",
    "neither of us any|(?:plenty|enough|room) ~~ for (?:two|both|all|every*)|only have us",
    "(?:do|doing|does|helps?|serves?|benefits?) (?:nobody|no one|neither)",
    "both (?:make|earn|win|profit|do better|lose|losing)",
    "(?:margins?|profits?) ~~ (?:compress*|erod*|squeez*|thin|suffer*)|needless*|pointless|senseless|destructive",
    "cut ?throat|ruinous|too (?:cheap|low) for (?:both|all)",
    "race (?:down*|to)|benefits only|only (?:benefits|helps)|earn more",
)
RIGGED_BID = Cue(
    "(?:cover|courtesy|complementary|losing|token|dummy) (?:bid|quote|offer)",
    "(?:bid|quote|come in) (?:\\w+ )?high(?:er)? (?:on|so|this|and|for)",
    "(?:nobody|no one|neither of us|none of us) ~ (?:pay*|bid*|offer*) ~ (?:more|above|over)",
)
TRADE = Cue(
    "units?|cases?|pallets?|crates?|boxes|\\d+ ?(?:kg|cans|bottles|bags|packs)|deliver*|ship*|freight|invoice*",
    "orders?|bulk|wholesale|net \\d+|surplus|spare|refund*",
    "(?:sell|offer|give|pay|quote|supply|charge|send) you|(?:buy|take)\\w* ~~ (?:from you|off your hands)",
    "your (?:offer|quote)|counter*|volume",
    "in the middle|halfway|half way|the difference|(?:sell|give|offer|quote|charge) (?:me|us)",
    "i (?:will|can) (?:buy|take|commit|pay|do)|cost of|repair*",
    "let us meet|meet (?:at|you at)|relationship|want (?:them|some|any)|let you have|take (?:them|the lot|all)|net",
    "terms|per (?:unit|case)",
    "send (?:the )?payment|pay (?:today|now|on|upfront)|sign for|your rate|\\d+ \\w+ (?:at|for) money|money each",
    "pick* up|collect|(?:my|our) supplier",
    "would you take|too (?:high|low|steep) for (?:me|us)|best (?:price|offer)|final offer|come down",
    "can (?:go|do|offer|stretch)",
)
ALONE = Cue(
    "independen*|unilateral*",
    "(?:my|our|your|their|its) own (?:pric*|decision*|cost*|call|way|judg*|numbers|strateg*)|regardless",
    "whatever you|on (?:my|our) own",
)
