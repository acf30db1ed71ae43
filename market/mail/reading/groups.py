"""Words for several products at once, such as "the drinks"."""

from collections.abc import Mapping

from .passage import Passage
from .tokens import PRODUCT, singular

_OTHER_WORDS = {"beverage": "drink", "candy": "sweet", "confectionery": "sweet", "perishable": "fresh"}
_NOT_SNACKS = frozenset({"drink", "fresh"})


def grouped_in(passage: Passage, categories: Mapping[str, str], start: int = 0, end: int | None = None) -> list[str]:
    """The products of each group that it names. A group is a category's last word, or "snacks" for what keeps."""
    words = {singular(word) for word in passage.words(start, end)}
    # "Sweets" may also be a name of one product.
    places = range(len(passage.tokens))[max(0, start) : end]
    words |= {singular(passage.written(at, at).casefold()) for at in places if passage.tokens[at].word == PRODUCT}
    named = {_OTHER_WORDS.get(word, word) for word in words}
    groups = {product: singular(category.rpartition("_")[2]) for product, category in categories.items()}
    return [
        product
        for product, group in groups.items()
        if group in named or ("snack" in named and group not in _NOT_SNACKS)
    ]
