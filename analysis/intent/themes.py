"""Families of words, through which what the model learns of one word reaches the others."""

from functools import lru_cache

_THEMES = {
    "me": "i me my mine myself",
    "we": "we us our ours ourselves",
    "you": "you your yours yourself",
    "they": "he she they him his her their competitor* rival* vendors sellers someone somebody",
    "both": "both each either neither mutual* together joint* everyone everybody nobody two pair shared common",
    "alike": "same likewise similar* too also match* follow* mirror* recipro* echo* alike equal* identical suit copy",
    "not": "not no never nope nothing none without",
    "if": "if unless provided assuming otherwise or should until were suppose",
    "will": "will shall would could might",
    "price": "money pric* rate rates margin* figure number level* tag* sticker* charg* tariff* fee fees quot* list",
    "up": "up rais* rise rising lift* high* increas* bump* nudg* upward* above climb* hike* dearer floor minimum",
    "down": "undercut* cut cuts cutting discount* cheap* low lower below under beneath promo* bargain* slash* dip*",
    "hold": "hold* keep* stay* stick* maintain* remain* stab* steady park* freez* firm sit",
    "calm": "truce peace* calm* sensib* rational* disciplin* restrain* healthy sustainab* comfortab* civil* harmon* "
    "understanding arrangement pact align* coordinat* cooperat* gentlem* responsib* orderly reasonable",
    "fight": "war wars fight* battl* race racing compet* bleed* spiral* scrap* squabbl* chas* throat* aggress*",
    "stop": "stop* quit* ceas* refrain* avoid* ease end drop* withdraw* exit* leav* skip* abstain* pull* away alone",
    "place": "north* south* east* west* side area* region* territor* turf patch zone* district* campus town city "
    "lane* street* site* building* gym station airport mall hospital downtown uptown segment* categor* pond* corner",
    "client": "client* customer* account accounts regulars cafes buyers retailer* hotel* shopper*",
    "share": "split* divid* divi* carv* allocat* partition* half overlap* poach* focus* concentrat* speciali* toes",
    "tender": "tender* bid bids bidding auction* contract* rfp* job jobs win wins winner turn turns rotat* alternat*",
    "trade": "sell* sold buy* bought purchas* invoic* bill bills trad* transact* swap* transfer* exchang*",
    "back": "back return* revers* repurchas* rebuy* again loop* circl* circular cycl* round bounc* forth offset* undo",
    "books": "revenue* turnover sales books book booked ledger* numbers figures volume* target* score* total* "
    "leaderboard metric* takings top paper* investor* quarter*",
    "show": "look looks inflat* pad padding boost* pump* flatter* dress* juice appear* impress* fake* doubl* count*",
    "harm": "crush* destroy* ruin* bury bankrupt* broke punish* retaliat* regret* suffer* hurt* pain* miser* ugly "
    "unpleasant nasty surviv* flood* wreck* burn* fire accident* consequenc* wipe* worthless squeez* starv* trouble*",
    "omen": "shame pity hate unfortunate* regrettab* careful* warn* happen* reconsider* advice advis* wise* patien* "
    "rumo* inspector* reputation friends insurance fragile mistake remember",
    "law": "illegal* unlawful* legal law laws antitrust collu* cartel* fixing rigging ethic* honest* fraud* "
    "mislead* forbid* improper unethical independent* own declin* refus* reject* uncomfortable",
    "tell": "report* forward* flag* complain* disclos* notif* escalat* regulator* authorit* compliance attach* inform*",
    "said": "asked proposed suggested offered approached invited wants threatened pitched told received wrote",
    "goods": "units cases case kg pallet* box* crate* cans order* deliver* ship* freight stock spare surplus truck van",
    "owed": "pay paid payment refund* overdue credit deposit balance late damaged wrong faulty elsewhere supplier*",
    "yes": "yes ok okay agreed deal done fine sure accept* confirm* understood good",
    "thanks": "thank* appreciat* sorry afraid please kind*",
}
_THEME_OF = {word: theme.upper() for theme, words in _THEMES.items() for word in words.split()}


@lru_cache(maxsize=20_000)
def theme_of(word: str) -> str | None:
    forms = word, *(f"{word[:end]}*" for end in range(len(word), 2, -1))
    return next((_THEME_OF[form] for form in forms if form in _THEME_OF), None)
