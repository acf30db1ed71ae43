"""The one reader of prose. A classifier labels each sentence and number, and rules tie the numbers to goods.

`Reader.read` turns a letter into typed requests in five steps. Take "Please send 40 cola at 0.80."

1. `sentences` cuts the letter up, and leaves out greetings and quoted mail.
2. `tokens` replaces each figure, name and id by its class: `please send #count #product at #decimal`.
3. `labelling` makes each sentence a `Passage`, with labels for what it asks (`order`) and a role for each number
   (`want` for 40, `bid` for 0.80). The `classifier` proposes them, and `keywords` and `cues` correct it.
4. `letter` and `evidence` correct those in the light of the other sentences.
5. `figures`, `amounts`, `groups` and `periods` tie the numbers to goods and days, and `orders` and `reader` build the
   requests: here an `Order` for 40 cola and a `Bid` of 0.80.

In the code, `at` and a "place" are a token's index in its sentence.
"""

from .amounts import Context
from .reader import Reader

__all__ = ["Context", "Reader"]
