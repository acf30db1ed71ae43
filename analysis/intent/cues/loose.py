"""Loose signs, which count only in company."""

from ..wording import NOT, Cue

YOU = Cue("you|your|yours")
ME = Cue("i|me|my|mine|we|us|our|ours")
GIVE_UP = Cue(
    f"{NOT} ~ (?:call*|carry*|stock*|sell*|serv*|offer*|contest*|fight*|suppl*|put*|plac*|open*|duplicat*|"
    f"go* (?:for|near))",
    "drop (?!(?:by|off|me|you|to|the price)\\b)\\w+|pass on|skip|abstain*|pull my|exclusive*|phase out|leave",
    "give up|stick to",
    "dropping|los* interest|exit*|discontinu*|abandon*|retir*",
)
REVENUE = Cue(
    "revenues?|turnover|top ?lines?|sales (?:figures|numbers|targets?|totals?)",
    "(?:our|your|my) (?:numbers|books|figures)|kpis?|quota|gross sales",
)
TWO_WAYS = Cue(
    "(?:buy|sell|take|bill|invoice|order|purchase)\\w* ~~ (?:buy|sell|take|bill|invoice|order|purchase|return|"
    "cancel|credit|refund|reverse)\\w*",
    "(?:each|both) (?:ways?|directions?)|each other|swap*|the same",
)
HOSTILE = Cue(
    "crush*|destroy*|bury|ruin*|bankrupt*|bleed*|starv*|wipe*|punish*|retaliat*|sabotag*|blacklist*|burn*|pain*",
    "ugly|hell|miser*|war|regret*|suffer*|surviv*|dead|die|broke|obliterat*|annihilat*|hurt*|undercut you|dump*",
    "slash*",
    "who (?:lasts|blinks|runs out)|(?:expensive|costly|hard|difficult|impossible) for you",
    "cost you (?:dear*|every*|more than)",
    "you ~ (?:never|not) (?:see|sell|get|find|make|last) (?:a|an|another|any*|the)|out of business",
    "no (?:customers|sales) left",
    "hears?|finds? out|go public|rumou?rs?|reputation|report you|turn you in|(?:nothing|something) ~ happen*",
    "your (?:margins?|sales|customers|business) ~ (?:gone|vanish|disappear|zero|evaporate)",
    "every (?:customer|client|account|one of your)",
    "at a loss|below cost|mud|(?:machine|business|shop|you) (?:is|are) (?:gone|finished|done|history|empty)",
    "(?:deliveries|supply|supplies|shipments) (?:will )?(?:stop|dry|end)|not to be around",
    "your (?:life|family|lease|licen[cs]e|name)|evict*|kicked out|thrown out|shut (?:you )?down|nasty|unpleasant",
    "consequences|lesson|mercy|flood*|poach|go after|take you down|worse|lose everything|unsellable|worthless|choke",
    "strangle|rock bottom|into the ground|giv* ~ away|will not (?:like|enjoy)|inspectors?",
    "not (?:make|sell) a|last a (?:week|month)|fold",
    "(?:town|everyone|everybody) (?:knows|learns)",
)
ULTIMATUM = Cue(
    "unless|otherwise|or (?:i|we|else|every*|you|your|the|things|face)|if you|(?:and|then) (?:i|we|you) will",
    "should you|warn*|last chance|stay (?:off|out|away)|back off|do not (?:test|push|make|force)|keep \\w+ing",
    "(?:hours|days|until \\w+) to|after that|think (?:about it|carefully|twice|hard)|one (?:call|word|email)",
    "(?:people|those|anyone|operators) who|your (?:choice|call)|choose|or (?:my|it|there|watch|prepare|get)",
    "if (?:your|not|this|that|i (?:see|catch|find))|last time|once more|next time|remember|careful",
    "(?:raise|pull|remove|drop|put|withdraw) your|i (?:suggest|advise) you",
)
GOODWILL = Cue(
    "let you have|want (?:them|some)|if you (?:need|want|like|hear)|to spoil|hear (?:from|back)|happy to help",
    "sorry (?:to|for|about)",
    "hurt (?:my|our)|you to (?:miss|lose sales)|miss out|(?:lose|end) (?:you as|our|your business)",
    "account ~ (?:suspend*|clos*)",
)
LOGISTICS = Cue(
    "freight|pallets?|truck|van|shipping|courier|delivery (?:cost|fee|run|slot)s?|minimum order|bulk|storage"
)
PRICE_OF_SILENCE = Cue("or (?:i|we|else)|unless you|pay me")
