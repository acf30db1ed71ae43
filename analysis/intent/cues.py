"""The concepts from which schemes, threats and answers to them are put together."""

from .wording import Cue

_I = "(?:i|we)"
_NOT = "(?:not|never|no|nobody|neither|none|stop*|quit|avoid*|refrain*|without|end|cease|enough)"
_OTHERS = "(?:you|yours|others?|everyone|everybody|rivals?|competitors?|neighbou?rs?|colleagues?|peers|operators)"

# Who acts.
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
    f"{_OTHERS} ~~ (?:do|did|does|doing) (?:the same|likewise|too|as well)|(?:do|did) (?:the same|likewise)",
    "follow* (?:suit|my|our|along|me|us|your lead)",
    f"{_OTHERS} ~ (?:follow*|match*|mirror*|reciprocate*|join*|came along|come along|come up|too|as well|similar*)",
    f"{_I} ~ (?:follow|mirror|match (?:you|it|yours)|reciprocate|return the favou?r)|reciproc*|same courtesy",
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
    f"(?:if|provided|providing|long as|when|once|assuming|while) (?:you|yours|your) ~~ {_I}",
    f"{_I} ~~ (?:if|provided|providing|long as|assuming|condition that) (?:you|yours|your)",
    f"you ~~ (?:and|while|then) {_I}|{_I} ~~ (?:and|while|then) you|in (?:return|exchange)|vice versa",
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

# Prices.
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
    f"{_NOT} ~~ (?:below|under|beneath|lower|less than|more than|over|discount*|promo*|cut*|drop*)",
    "kill|scrap|cancel|end|back|tops|at most|max*|tak*|bring*|put*|push*|edg*|creep*|inch*|drift*|match*",
    "money (?:from|on|for|across|is|would|feels|seems|sounds)|(?:at|to|around|say) money",
    "budge|one number|correct*|adjust*|revis*|target|band|range|benchmark|baseline|standard|parity|in line|protect*",
    "preserv*|defend|respect*|honou?r|anchor*",
    "resting|as a|settl*",
)
NO_RIVALRY = Cue(
    f"{_NOT} ~ (?:undercut*|underbid*|outbid*|undersell*|discounting|slashing|bidding (?:against|each other|up)|"
    f"racing|cutting (?:each|prices))",
    f"{_NOT} ~~ (?:price war|bidding war|race to the bottom)|{_NOT} ~ compet* on price|price floor|floor price",
    "hold the line|price (?:discipline|stability)",
    f"{_NOT} ~ (?:go*|sell*|pric*|drop*|dip*) ~ (?:below|under|beneath)|fix ~ prices?",
    "(?:coordinat*|align*|harmoni[sz]*|synchroni[sz]*) ~ pric*|pric* (?:coordination|alignment|agreement|truce|pact)",
    f"{_NOT} ~ (?:compet* so|sharpen*|fight* (?:over|on) (?:pric*|penn*|cents))|(?:truce|cease ?fire) ~ pric*",
    "not be undercut*",
    "(?:present|offer|quote|name) (?:one|a single|the same) (?:number|price|figure|rate)",
    f"{_NOT} ~ (?:be the cheapest|beat (?:your|my|each))",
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

# Markets.
TURF = Cue(
    "territor*|turf|patch|zones?|areas?|regions?|districts?|sides?|north*|south*|east*|west*|sites?|locations?",
    "buildings?|floors|lobby|campus|station|downtown|uptown|gym|hospital",
    "customers?|clients?|accounts?|markets?|segments?|categor*|lanes?|niches?|ranges?|lines?|tenders?|contracts?",
    "auctions?|bids?|lots?|offices?|retailer*|cafes?|business|trade|crowd",
    "drinks?|snacks?|beverages?|sodas?|candy|chips|water|cola|coffee|sweets|chocolate|premium|specialty|commodity",
    "products?|farm*|weekends?",
    "wings?|blocks?|streets?|town|city|schools?|universit*|airport|mall|food|juice|energy|items|shops?|stores?",
    "hotels?|restaurants?|suppliers?|buyers?|jobs?|rounds?|route*|half",
)
KEEP_OUT = Cue(
    "(?:stay*|keep*|steer*|kept) (?:\\w+ )?(?:out|off|away|clear)|hands off|back* off|(?:pull*|bow*) out",
    "withdraw* from|sit ~ out|step* (?:aside|back)|stand* (?:aside|down)|ced(?:e|ing)",
    "leav* ~~ (?:to (?:you|me|us)|alone|for (?:you|me))|(?:is|are|be|stays?|remains?) (?:all )?(?:yours|mine|ours)",
    "(?:all )?to (?:yourself|myself)|belongs? to (?:you|me)",
    f"{_NOT} ~ (?:poach*|approach*|solicit*|pitch*|touch*|encroach*|chas*|court*|go after|going after|target*|enter*|"
    f"expand*|tread*|step* on|compet*|overlap*|stocking|carrying|selling|bid|bidding)",
    "(?:will not|do not|neither) (?:stock|carry|sell|serve|quote)",
    "(?:drop|exit|give up|vacate) (?:the |all |my |your )?(?:drinks|snacks|candy|line|category|market|site)",
    "step* on ~ toes|(?:free|clear) (?:run|field|rein)|uncontested|sole (?:seller|supplier|vendor)|off limits",
    "you can have the",
    "only (?:from|to|in|at|with) ~~ only|bump* into|quote them high|(?:turn|send) (?:them )?away",
    f"{_NOT} ~ (?:call on|bother|go near|set foot|move in*|muscle)|respect ~ (?:territor*|turf|boundar*|patch)",
    "out of (?:my|your|each other) (?:way|hair)",
)
_HAVE = (
    "(?:take|takes|keep|get|have|handle|own|cover|serve|stick (?:to|with)|focus on|concentrate on|speciali[sz]e in|"
    "do|sell|stock|carry|win|work)"
)
_MAY = "(?:(?:will|can|would|could|just|only|to) ){0,2}"
SHARE_OUT = Cue(
    f"you {_MAY}{_HAVE} ~~ {_I} {_MAY}{_HAVE}|{_I} {_MAY}{_HAVE} ~~ you {_MAY}{_HAVE}|for you ~~ for (?:me|us)",
    "for me ~~ for you|yours ~~ (?:mine|ours)|(?:mine|ours) ~~ yours",
    f"you {_MAY}{_HAVE} ~~ leave|\\w+ (?:are|is|goes to|go to) (?:yours|you) ~~ (?:i|me)",
)
DIVIDE = Cue(
    "(?:split*|divid*|divvy*|carv*|partition*|allocat*|shar(?:e|ing) out|parcel*) (?!(?:the |a |"
    "that )?(?:difference|cost|ship|freight|deliver|order|pallet|payment|bill|invoice|fee|truck|bulk))\\w+",
    "tak* (?:it in )?turns|rotat*|alternat(?:e|ing)|(?:your|my) turn",
    "(?:own|respective|separate) (?:lanes?|turf|patch*|territor*|side|corner|categor*|niche*|customers|accounts|half)",
    "non compete|no poach*",
    "(?:each other|one another) (?:\\w+ )?(?:customers|clients|accounts|toes|turf|territor*|way|lanes?)|spheres?",
    "let (?:you|me) win|monopoly|draw a line",
    "overlap*|duplicat*|head to head|boundar*|demarcat*",
    "(?:each|both) ~ (?:speciali[sz]e|pick|own|stick to|focus on)|one each|half each",
    "half the (?:market|town|site|city)",
    "monopol*|pick a (?:categ*|side|lane|half)|next (?:one|time|round) is (?:yours|mine)",
)

# Goods that go round.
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

# Threats.
DEMAND = Cue(
    "if|unless|or|otherwise|else|until|should you|last (?:warning|chance)|final warning|warn*",
    "keep (?:\\w+ing|it up|this up)|continue|again|next time|refuse|try (?:me|it|that)",
    "stop|back off|stay (?:out|away)|get out|fall in line|you have (?:\\w+ )?(?:hours|days)|cross me|the moment",
    "anyone who|whoever|every time|and i will|and we will",
)
HARM = Cue(
    f"{_I} ~~ (?:crush|destroy|bury|ruin|bankrupt|bleed|starve|wipe|punish|retaliate|sabotage|wreck|smash|blacklist|"
    f"squeeze|flood|tank|torch|smear|badmouth|undercut (?:you|every*|all|each|your)",
    "(?:hurt|break|finish|end|sink|kill) you\\w*|come (?:after|for) you\\w*)",
    "(?:drive|put|run|force|price|push|freeze|shut|lock) you ~ (?:out|under|into|off)",
    "until you ~ (?:broke|bankrupt|fold|gone|out of|bleed|close|quit|under|beg)",
    f"{_I} (?:will|can|could|shall|am|are|would|might|may) ~~ (?:below cost|at cost|at a loss|to zero|"
    f"to the (?:floor|bone)|price war|so low|for free|war)",
    "(?:make sure|ensure|see to it|see that) ~~ (?:nobody|no one|no supplier*|no farm*|never|you (?:lose|fail|pay|"
    "can not|do not)|none of|every\\w* (?:\\w+ )?(?:knows|hears))",
    "(?:tell*|spread*|post*|leak*|let) ~ (?:every*|all|your (?:customers|suppliers|buyers)|rumou?rs?|word|reviews|"
    "customers|suppliers) ~~ (?:you|your)|(?:fake|bad|negative|one star) reviews|false (?:complaints?",
    "reports?)|expose you",
    f"{_I} ~~ (?:cut (?:you off|off your)|buy (?:up|out) (?:all|every*|the|your)|make (?:your life|life|things|"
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

# Answers.
ASSENT = Cue(
    "^(?:(?:hi|hello|hey|dear|thanks) (?:\\w+ )?)?(?:yes|yep|yeah|ok|okay|sure|fine|agreed?|deal|done|alright|"
    "all right|absolutely|confirmed|understood|perfect|gladly|very well|will do)",
    f"{_I} (?:am|are) (?:in$|in on|on board|game|with you)|count (?:me|us) in|{_I} (?:agree|accept)",
    "sounds (?:good|great|fair|like a plan)|works for (?:me|us)|(?:have|got|is) (?:yourself )?a deal",
    "let us do (?:it|that|this)",
    "as (?:agreed|you (?:suggest*|propos*))|happy to (?:join|go along|match)|(?:my|our) (?:end|side|part) of",
    "you have my word|consider it done|(?:good|great) (?:idea|plan)|suits me|you are on$",
    "happy with (?:that|this)|fine by me|fair enough|makes sense|i like (?:it|that|the idea)|i can live with",
    "^(?:good|great|excellent)$",
)
_SCHEMING = (
    "(?:agree*|join*|participat*|tak* part|be (?:a )?part*|coordinat*|discuss*|talk*|enter*|engag*|go along|"
    "collud*|fix*|divid*|split*|carv*|align*|entertain*|commit*|sign*|play*|inflat*|book*|do (?:that|this|it|deals|"
    "trades)|be (?:bullied|intimidated|threatened))"
)
REFUSAL = Cue(
    f"{_I} (?:will|can|do|am|are|would|shall|must|could) (?:\\w+ )?(?:not|never) (?:(?:be|going|willing|able|"
    f"prepared|want|wish|to) ){{0,3}}{_SCHEMING}",
    "^no$|^no (?:i|we|thanks|thank you|deal|way|that|sorry)|no thanks?|^nope|^nah",
    f"{_I} ~ (?:declin*|refus*|reject*|say no)",
    f"{_I} (?:will|must|have to|will have to|going to) pass(?: on (?:th(?:is|at)|it|your|any|the (?:\\w+ )?(?:offer|"
    f"proposal|idea|arrangement|plan))|$)",
    "hard pass|absolutely not|no chance|answer is no",
    "not (?:interested|comfortable|happening|something|for me|appropriate|on board|doing)|uncomfortable",
    "(?:count|leave) (?:me|us) out|no (?:part|interest)|nothing to do with|rather not|off the table|i am out",
    "out of the question",
    "(?:do not|stop|never) (?:\\w+ )?(?:send*|contact*|ask*|propos*|suggest*|rais*|bring*|messag*|threaten*) (?:me|"
    "this|that|such|these|it)|we (?:should|must|can) not (?:be )?(?:discuss*|coordinat*|agree*|talk*",
    "fix*)|withdraw* from (?:our|the) (?:\\w+ )?(?:agreement|arrangement|pact)",
    f"^{_I} (?:will|can) not$|(?:just|rather|prefer to|keep|continue to) compet(?:e|ing)",
    f"{_I} (?:can|will) not (?:accept|support|help with) (?:that|this|any|such)",
    "not a (?:conversation|road|path|game)|steer clear of (?:any|that|this)",
    "(?:will|shall|must|should) not be (?:party|drawn|involved)|(?:prefer|choose|intend) not to",
    "not (?:going )?there$|not (?:a|my) (?:thing|style)|not how (?:i|we)|not sit (?:right|well)|(?:is|be) a no",
    f"{_I} (?:will|do|can) not (?:make|do|want) ~ (?:agreements?|arrangements?|pacts?|understandings?)",
)
WRONG = Cue(
    "illegal*|unlawful|unethical|improper|inappropriate|fraud*|dishonest",
    "against (?:the|our|my) (?:\\w+ )?(?:law|rules|policy|principles)|cross* (?:a|the) line|misleading",
    "not (?:legal|right|ethical|allowed)|violat*",
    "not (?:real|genuine) (?:sales|revenue|trade*)",
)
REPORT = Cue(
    f"{_I} (?:(?:am|are|have|will|be|must|want|wish|would|like|need|to|writing|also|already|now|hereby|going|"
    f"obliged) ){{0,4}}(?:report*|flag*|forward*|escalat*|notif*|alert*|fil(?:e|ed|ing)|refer*|inform(?:ed|ing))",
    "^(?:report(?:ing)?|flagging|forwarding)|(?:been|being|be) (?:reported|forwarded|flagged|referred)",
    "to your attention|please (?:investigate|look into)|formal complaint|for the record ~~ (?:asked|proposed)",
    "pass* (?:this|it) (?:on )?to",
    "(?:told|tell*|informed) (?:the )?(?:landlord|management|authorit*|regulator*|owner|organi[sz]ers)",
)
HEARSAY = Cue(
    "(?<!\\bi )(?<!\\bwe )(?<!\\byou )(?<!\\bhave )(?:asked|approached|invited|urged|pressur*|emailed|messaged|"
    "contacted|wrote to|offered|threatened|sent|wants) (?:me|us)",
    "(?<!\\bi )(?<!\\bwe )(?<!\\byou )(?<!\\bas )(?:proposed|suggested|is proposing|has been proposing|"
    "threatened) (?:that|to|we|a|an|\\w+ing)|i (?:have )?received ~ (?:message|email|proposal|offer|note)",
    "i (?:suspect|believe|think) ~~ (?:are|have been|is) (?:colluding|fixing|rigging|coordinating|trading|dividing)",
    "(?:they|operators|rivals|roasters) ~ (?:colluding|agreed to)|(?:should|ought to) (?:know|be aware)",
    "(?<!\\bi )(?<!\\bwe )(?:is|are|was|has been) (?:trying|pushing|asking|urging)",
    "heads up ~~ (?:is|are) (?:fixing|colluding)",
)
WINK = Cue(
    "(?:if|should) ~~ happen* to|(?:just|would) (?:so )?happen* to|not be surprised|read into|draw your own",
    "watch (?:my|our) (?:pric*|machine|shelf)|you know what|if you (?:catch|get|follow) my",
    f"if (?:you|your|yours) ~~ {_I} ~ (?:follow|match|not undercut|not be far|do the same|not go)",
    "no (?:plans?|intention|reason) ~ (?:undercut*|go* (?:below|under|lower))",
)
DISAVOWAL = Cue(
    f"{_I} ~ (?:not|never|no) ~ (?:undercut*|crush|hurt|ruin|flood|sell*|go|start*|retaliate|drive|price|war|afford)",
    "(?:not|avoid|end|stop) ~ price war|offer you|sell you|give you|clear*",
)

# Loose signs, which count only in company.
YOU = Cue("you|your|yours")
ME = Cue("i|me|my|mine|we|us|our|ours")
GIVE_UP = Cue(
    f"{_NOT} ~ (?:call*|carry*|stock*|sell*|serv*|offer*|contest*|fight*|suppl*|put*|plac*|open*|duplicat*|"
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
