"""What an oracle knows in place of an estimate: demand as the logit model has it."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...market.config.rules import Rules
from ...market.demand.logit import Logit
from .shelf import MARKUPS, Demand

type Shelf = Mapping[str, float]
"""A price for each product that an outlet has."""

USUAL_STANDING = 0.9
"""Of a machine that is mostly full, at prices that people mostly pay."""


def true_demand(rules: Rules, site: str, weather: str, own: Shelf, rivals: Sequence[Shelf]) -> Demand:
    """Each product's demand at each price, while the rest of `own` stays. Rivals are taken to match any cut."""
    model, names = rules.settings(Logit), list(rules.products)
    liked = model.appeal_at(rules, site, weather)
    appeal = np.array([liked.get(name, 0) for name in names])[:, None]
    sensitivity = np.array([model.sensitivity(site, name) for name in names])[:, None]

    def weight(markups: np.ndarray) -> np.ndarray:
        effect = np.exp(sensitivity * (1 - markups)) * (markups <= model.highest_price)
        return (USUAL_STANDING * effect) ** (1 / model.loyalty)

    def markups_of(shelf: Shelf) -> np.ndarray:
        return np.array([shelf.get(name, np.inf) / rules.products[name].usual_price for name in names])[:, None]

    theirs = [markups_of(shelf) for shelf in rivals]
    odds_now = appeal * sum(map(weight, (markups_of(own), *theirs))) ** model.loyalty
    mine = weight(MARKUPS)
    nest = mine + sum(weight(np.where(np.isinf(each), each, np.minimum(each, MARKUPS))) for each in theirs)
    odds = appeal * nest**model.loyalty
    certain = np.zeros(len(names))
    return Demand(odds / (1 + odds_now.sum() - odds_now + odds) * mine / nest.clip(1e-300), certain, certain)
