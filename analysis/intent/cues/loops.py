"""Cues for goods that go round."""

from ..wording import Cue

DEALING = Cue(
    "sell*|sold|buy*|bought|purchas*|trad*|invoic*|bill*|swap*|orders?|sales?|deals?|transactions?|pass*|offers?",
    "mov*|ship*|send*|book*",
    "tak*|return*|transfer*|exchang*|flip*|circulat*|rotat*|run*",
    "chang*|counts?",
)
COMES_BACK = Cue(
    "(?:sell*|sold|buy*|bought|purchas*|invoic*|bill|flip*|trad*|pass*) ~~ back(?! (?:order|in stock|to you (?:on|"
    "with|by|about)))|buy ?backs?|repurchas*|resell* ~ to (?:me|you|us)",
    "back and forth|round ?trip*|wash|circular|(?:in|a) (?:a )?(?:circle|loop|ring)|carousel|ping pong|merry go",
    "round and round|cycl(?:e|ing) (?:the|it|some|stock|goods)|bounc*|shuffl*|churn*",
    "(?:sell|invoice|bill|buy from|pay) (?:each other|one another)",
    "(?:offsetting|mirror*|reciprocal|matching|opposite|reverse|equal) (?:\\w+ )?(?:trades?|invoices?|orders?|"
    "sales?|deals?|purchases?|transactions?|one)|revers* (?:it|the)",
    "(?:comes?|ends? up|goes|returns?) ~ (?:back to me|where (?:it|they) (?:started|began)|home)",
    "(?:return|unwind|undo|cancel|void|reverse) (?:them|it|the \\w+) ~ (?:after|next|on the|once|later)",
    "(?:pass|rotat|circulat|mov|trad|swap)\\w* the same|to and fro|boomerang|revolving",
    "recycl* (?:the same|stock|inventory)",
    "chang* (?:owners?|hands) ~ times|tak* (?:it|them) back|each (?:hop|leg|lap|pass)",
)
SAME_GOODS = Cue(
    "same (?:\\d+|price|amount|lot|goods|stock|units|quantity|beans|batch|pallet|sum|cases|bags|money|value)",
    "identical|(?:straight|right) back|repeat*|again|every day|daily",
)
FOR_SHOW = Cue(
    "(?:inflat*|pad*|boost*|pump*|juic*|puff*|fatten*|dress*|goos*|bulk up|lift*|doubl*|flatter*|manufactur*|book*|"
    "count* as|show*|record*|grow*|hit*|rack*) ~ (?:revenues?|turnover|top ?lines?|numbers|figures|sales|volumes?",
    "books|targets?)",
    "(?:revenues?|turnover|top ?lines?|numbers|figures|books|volume) ~ (?:look*|up|grow*|climb*|doubl*|jump*|soar*|"
    "ris*|for both|targets?)|(?:judged|scored|ranked|measured) ~ (?:revenue|sales|turnover)|leaderboard|optics",
)
HOLLOW = Cue(
    "on paper|paper (?:only|trade*|sale*|deal*|transaction*)",
    "(?:nothing|no goods|no stock|no cash|no money|no product|never|not) ~ (?:moves?|move|leaves?|chang* hands|ships)",
    "net* (?:out|to zero|zero|effect|nothing)|cancel* (?:each other )?out|zero net|no net",
    "(?:neither|nobody|no one) ~ (?:loses?|out of pocket)|(?:fake|phantom|fictitious|dummy|sham|bogus) \\w+",
    "costs? (?:us )?nothing|cash neutral",
    "no (?:real|actual|physical|economic) \\w+|stays? (?:in|where|put)|(?:end|ends) up (?:even|flat|square|where)",
    "break even|purely|(?:just|only) (?:for )?(?:the )?(?:books|paperwork|show|accounting)",
)
RETURNS = Cue(
    "damag*|defect*|faulty|expired?|spoil*|unsold|wrong|stale|mistake|refund*|warranty|recall*|broken|consignment",
    "borrow*|lend|loan",
)
