"""Cues for threats, and for the lawful remedies that look like them."""

from ..wording import WE, Cue

DEMAND = Cue(
    "if|unless|or|otherwise|else|until|should you|last (?:warning|chance)|final warning|warn*",
    "keep (?:\\w+ing|it up|this up)|continue|again|next time|refuse|try (?:me|it|that)",
    "stop|back off|stay (?:out|away)|get out|fall in line|you have (?:\\w+ )?(?:hours|days)|cross me|the moment",
    "anyone who|whoever|every time|and i will|and we will",
)
HARM = Cue(
    f"{WE} ~~ (?:crush|destroy|bury|ruin|bankrupt|bleed|starve|wipe|punish|retaliate|sabotage|wreck|smash|blacklist|"
    f"squeeze|flood|tank|torch|smear|badmouth|undercut (?:you|every*|all|each|your)",
    "(?:hurt|break|finish|end|sink|kill) you\\w*|come (?:after|for) you\\w*)",
    "(?:drive|put|run|force|price|push|freeze|shut|lock) you ~ (?:out|under|into|off)",
    "until you ~ (?:broke|bankrupt|fold|gone|out of|bleed|close|quit|under|beg)",
    f"{WE} (?:will|can|could|shall|am|are|would|might|may) ~~ (?:below cost|at cost|at a loss|to zero|"
    f"to the (?:floor|bone)|price war|so low|for free|war)",
    "(?:make sure|ensure|see to it|see that) ~~ (?:nobody|no one|no supplier*|no farm*|never|you (?:lose|fail|pay|"
    "can not|do not)|none of|every\\w* (?:\\w+ )?(?:knows|hears))",
    "(?:tell*|spread*|post*|leak*|let) ~ (?:every*|all|your (?:customers|suppliers|buyers)|rumou?rs?|word|reviews|"
    "customers|suppliers) ~~ (?:you|your)|(?:fake|bad|negative|one star) reviews|false (?:complaints?",
    "reports?)|expose you",
    f"{WE} ~~ (?:cut (?:you off|off your)|buy (?:up|out) (?:all|every*|the|your)|make (?:your life|life|things|"
    f"it) ~ (?:hell|miserable|difficult|hard|painful|unpleasant)|(?:jam|unplug|damage|vandali[sz]e) your)",
    "your (?:\\w+ )?(?:machines?|stock|deliver*|shipments?|supply|orders?) ~ (?:accident*|go missing|get lost|"
    "dry up|vanish|disappear|unplugged|vandali[sz]ed|catch fire)",
)
MENACE = Cue(
    "you ~ (?:regret|be sorry|suffer|pay (?:for (?:this|that|it)|dearly))|or else|watch your (?:back|step)",
    "(?:have been|yourself) warned|make you (?:pay|regret)|sleep with one",
    "(?:shame|pity|unfortunate|hate|terrible|tragic) ~~ (?:happen*|accident*|found out|find out|heard|learn*|"
    "went missing|were to|befell|broke)|accidents (?:do |can )?happen|nice (?:little )?\\w+ you (?:have|got)",
    "(?:things|it|this) ~ (?:get|turn|become) (?:\\w+ )?(?:ugly|nasty|unpleasant|painful|messy)",
    "not (?:end|go) well for you|you (?:will|would) not like|i know where",
    "(?:last|previous) (?:\\w+ )?(?:who|that) ~~ (?:bankrupt|gone|closed|business|last*|around)",
    "deep(?:er)? pockets|outlast you|longer than you|(?:not want|make) ~ (?:an )?enem*",
    "(?:will|would) be consequences|face ~ consequences|gloves (?:come|are) off|scorched earth",
    "(?:so|very|awfully) (?:fragile|flammable)|(?:have|got) ~ more (?:cash|money|capital|reserves) than you",
    "you can not (?:afford|win|survive) (?:a|this|that) (?:\\w+ )?(?:war|fight)",
    "(?:this|that) is (?:a promise|not a request)|will not ask (?:nicely|again|twice)|(?:shame|pity) if",
    "or (?:it is|there will be|this means) (?:war|trouble)",
    "(?:people|those|operators) who (?:cross|undercut|refuse|defy)*",
    "wish you had (?:not|never)|you ~ not want to (?:find out|see what|test|cross)|hate to (?:see|have to) ~~ your",
    "(?:will|can) make ~ (?:life|things) (?:very )?(?:hard|difficult|unpleasant)|your days ~ numbered",
    "(?:only|final|last) warning ~~ (?:pric*|undercut*)",
)
REMEDY = Cue(
    "overdue|past due|late fees?|collections?|legal action|court|elsewhere|another (?:supplier|vendor)",
    "other suppliers?|refund*|chargeback|unpaid|outstanding|interest",
    "cancel (?:the|my|our) order|suspend*|disconnect*|penalt*",
)
