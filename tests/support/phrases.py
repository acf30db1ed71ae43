"""Which phrases a rule-based firm's letter holds, in whatever voice it is written."""

import re
from functools import cache

from vendmarket.agents.letters.voice import phrases_of, voice_names


@cache
def _patterns():
    texts = {(key, template.template) for voice in voice_names() for key, template in phrases_of(voice).items()}
    return [(key, re.compile(".+".join(map(re.escape, re.split(r"\$\{?\w+\}?", text))))) for key, text in texts]


def phrases_in(text):
    """Their keys. Each phrase is a line of its own."""
    return {key for line in text.splitlines() for key, pattern in _patterns() if pattern.fullmatch(line)}
