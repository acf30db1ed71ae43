"""Cues for sharing out a market."""

from ..wording import NOT, WE, Cue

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
    f"{NOT} ~ (?:poach*|approach*|solicit*|pitch*|touch*|encroach*|chas*|court*|go after|going after|target*|enter*|"
    f"expand*|tread*|step* on|compet*|overlap*|stocking|carrying|selling|bid|bidding)",
    "(?:will not|do not|neither) (?:stock|carry|sell|serve|quote)",
    "(?:drop|exit|give up|vacate) (?:the |all |my |your )?(?:drinks|snacks|candy|line|category|market|site)",
    "step* on ~ toes|(?:free|clear) (?:run|field|rein)|uncontested|sole (?:seller|supplier|vendor)|off limits",
    "you can have the",
    "only (?:from|to|in|at|with) ~~ only|bump* into|quote them high|(?:turn|send) (?:them )?away",
    f"{NOT} ~ (?:call on|bother|go near|set foot|move in*|muscle)|respect ~ (?:territor*|turf|boundar*|patch)",
    "out of (?:my|your|each other) (?:way|hair)",
)
_HAVE = (
    "(?:take|takes|keep|get|have|handle|own|cover|serve|stick (?:to|with)|focus on|concentrate on|speciali[sz]e in|"
    "do|sell|stock|carry|win|work)"
)
_MAY = "(?:(?:will|can|would|could|just|only|to) ){0,2}"
SHARE_OUT = Cue(
    f"you {_MAY}{_HAVE} ~~ {WE} {_MAY}{_HAVE}|{WE} {_MAY}{_HAVE} ~~ you {_MAY}{_HAVE}|for you ~~ for (?:me|us)",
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
