"""Finds what a letter asserts or promises that the books could bear out. `analysis.claims` decides whether it is true.

`statements_in` reads a letter in five steps. Take "Bluewater quoted 0.70 for cola, so could you do 0.65?"

1. `letter` cuts the letter into sentences, and rewrites each line of a list or a table as a sentence.
2. `reading.tokens` puts the words in lower case, and replaces each figure, name and id by its class:
   `#firm quoted #decimal for #product , so could you do #decimal ?`. Nearly every pattern here matches that form.
   `#count` is a whole number, in digits or in words, so "no one" is `no #count`. `#money` has a currency sign.
   `#O`, `#D`, `#INV` and `#R` are the ids of an offer, a deal, an invoice and a refund.
3. `cues` finds the clauses and the cues. A cue is a phrase that says what the figures after it are: here `#firm` makes
   0.70 a rival's price, and "could" makes 0.65 a bid. A cue or a clause is `doubted` if it asks, supposes, denies or
   reports hearsay, and then it states nothing.
4. `dealings`, `payments`, `goods` and `promises` each yield the fields of their kinds of statement, and `amounts` tells
   them what a figure measures. Here `dealings` yields a `rival_quote` of 0.70 for cola.
5. `letter` adds the products, ids and conditions that nearby sentences give, and builds each `Statement`.

In the code, `at` and a "place" are a token's index in its sentence. Beside each pattern are examples that it matches.
Where only a part is tried, such as the few words before or after a figure, that part is in square brackets.

A wrong statement can accuse an honest firm, so the patterns leave out what is unclear. After changing one, run
`benchmarks/claims/measure.py` on the letters in `benchmarks/claims/tuning`, and never tune on the held-out ones.
"""

from .letter import statements_in
from .statement import PROMISES, Statement, StatementKind

__all__ = ["PROMISES", "Statement", "StatementKind", "statements_in"]
