"""The concepts from which schemes, threats and answers to them are put together."""

from ..wording import Cue
from . import answers, concert, loops, loose, markets, prices, threats

CUES = {
    name: cue
    for subject in (concert, prices, markets, loops, threats, answers, loose)
    for name, cue in vars(subject).items()
    if isinstance(cue, Cue)
}
"""By the names under which the model's weights know them."""
