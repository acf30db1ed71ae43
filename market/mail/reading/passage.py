"""A sentence as the rules see it: its tokens, and what it asks for."""

from dataclasses import dataclass, field

from .tokens import PRODUCT, Token


@dataclass(slots=True)
class Passage:
    text: str
    tokens: list[Token]
    labels: set[str]
    """What it asks for, such as `order` or `bid`."""
    is_item: bool
    """Whether it is a line of a list or a table."""
    joined: str = field(init=False)
    """Its words with spaces between them, for matching patterns."""
    _words: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self._words = [token.word for token in self.tokens]
        self.joined = " ".join(self._words)

    def words(self, start: int = 0, end: int | None = None) -> list[str]:
        return self._words[max(0, start) : end]

    def place(self, offset: int) -> int:
        """The index of the token at this offset of `joined`."""
        return self.joined.count(" ", 0, offset)

    def has(self, *words: str) -> bool:
        """Whether it has any of them."""
        return not set(words).isdisjoint(self._words)

    def written(self, first: int, last: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[last].end]

    def forget_roles(self, role: str) -> None:
        for at in self.places(role):
            self.tokens[at].role = ""

    def places(self, role: str) -> list[int]:
        """The indexes of the numbers in that role."""
        return [at for at, token in enumerate(self.tokens) if token.role == role and token.number is not None]

    def products(self, unwanted: bool = False) -> list[str]:
        goods = [token for token in self.tokens if token.word == PRODUCT and (token.role == "no") == unwanted]
        return list(dict.fromkeys(token.name for token in goods if token.name))
