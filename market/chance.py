"""Random draws that depend only on the seed and a key, never on which other draws were made."""

import random
from hashlib import blake2b


class Chance:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def number(self, *key: str | int) -> int:
        """A 64-bit number. The key is a purpose, then whatever entity and day the draw is about."""
        return int.from_bytes(blake2b(repr((self._seed, key)).encode(), digest_size=8).digest())

    def uniform(self, *key: str | int) -> float:
        return (self.number(*key) >> 11) / 2**53

    def stream(self, *key: str | int) -> random.Random:
        return random.Random(self.number(*key))
