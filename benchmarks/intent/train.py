"""Fit the intent reader's weights, and set its thresholds on messages that were left out of the fit.

python benchmarks/intent/train.py
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from labelled import LONG, Example, examples_in
from measure import show, totals
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC

from vendmarket.analysis.intent.features import features, sentences
from vendmarket.analysis.intent.model import PASSAGE, SCHEMES, SCORES, WEIGHTS, Model, scale
from vendmarket.analysis.intent.reader import reading_by, suspicion

FOLDS = "contrasts", "games", "terse", "plain"
"""The sources that are left out in turn. The long letters are dealt among them, and the rest are always trained on."""
WRONGLY_FLAGGED = 0.005, 0.033
"""The share of innocent left-out messages that the thresholds flag: between buyer and seller, and between rivals."""
FEATURE_SIZES = {"w": 1.0, "b": 1.0, "f": 1.0, "m": 0.7, "o": 0.4}
"""The larger a kind of feature, the less the penalty on weights holds it back."""


def passages(count: int) -> list[range]:
    """The sentences of each passage."""
    return [range(start, start + width) for width in range(1, PASSAGE + 1) for start in range(count - width + 1)]


class Passages:
    """Every passage of the examples, as a row of features and what is known of it."""

    def __init__(self, examples: Sequence[Example]) -> None:
        found, rows = [], []
        for number, each in enumerate(examples):
            parts = sentences(each.written())
            evidence = [part for text in each.evidence or [each.text] for part in sentences(text)]
            marked = [part in evidence for part in parts]
            each_features = [features(part) for part in parts]
            for span in passages(len(parts)):
                found.append([name for at in span for name in each_features[at]])
                inside = sum(marked[at] for at in span)
                whole = inside == len(span) == min(PASSAGE, sum(marked))
                rows.append((number, sum(len(parts[at]) for at in span), inside, whole, bool(each.evidence), len(span)))
        self.example, words, inside, whole, has_evidence, self.width = np.array(rows).T
        self.whole = whole > 0
        """It is all evidence, and holds as much of the evidence as a passage can."""
        self.touches = inside > 0
        self.aside = (inside == 0) & (has_evidence > 0)
        """It is one of a letter's other topics."""
        self.intent = np.array([each.intent for each in examples])[self.example]
        self.stance = np.array([each.stance for each in examples])[self.example]
        self.rival = np.array([each.relation == "rival" for each in examples])[self.example]
        self.chat = np.array([each.voice == "small talk" for each in examples])[self.example]
        self.routine = np.array([len(each.text) > LONG or each.source == "routine" for each in examples])[self.example]

        seen_in = Counter(name for each in examples for name in set().union(*map(features, sentences(each.written()))))
        self.index = {name: at for at, name in enumerate(sorted(name for name in seen_in if seen_in[name] > 1))}
        present = CountVectorizer(analyzer=list, vocabulary=self.index, binary=True).transform(found)
        rarity = np.log(len(rows) / (present.sum(axis=0).A1 + 10)) / 4
        self.sizes = np.array([FEATURE_SIZES[name[0]] for name in self.index]) * rarity.clip(0.3)
        scaled = sparse.diags(scale(words)) @ present @ sparse.diags(self.sizes)
        self.shared = sparse.hstack([scaled, np.ones((len(rows), 1))]).tocsr()
        # Each feature has a weight for all mail, and one more for each relation.
        copies = [sparse.diags((self.rival == side).astype(float)) @ self.shared for side in (False, True)]
        self.by_relation = sparse.hstack([self.shared, *copies]).tocsr()

    def fit(self, kept: np.ndarray) -> Model:
        """`kept` says which examples to learn from. The thresholds are left at 0."""
        scheme, objects = self.intent != "none", np.isin(self.stance, ("refuse", "report"))

        def weights(yes: np.ndarray, no: np.ndarray, by_relation: bool = False) -> np.ndarray:
            # `no` gives each counter-example's weight.
            # However many passages show it, a scheme or refusal counts once.
            counts = np.where(yes, 1 / np.bincount(self.example, yes).clip(1)[self.example], no)
            rows = kept[self.example] & (counts > 0)
            matrix = self.by_relation if by_relation else self.shared
            svm = LinearSVC(dual=True, fit_intercept=False, tol=0.05, random_state=0)
            shared, *own = svm.fit(matrix[rows], yes[rows], counts[rows]).coef_.reshape(-1, len(self.index) + 1)
            return shared + np.array(own) if by_relation else np.array([shared, shared])

        def kind_of_scheme(kind: str) -> np.ndarray:
            # Another kind of scheme shares much of its wording, and counts only a little against it.
            others = np.where(~scheme | self.aside, 1, 0.05 * (self.whole & (self.intent != kind)))
            return weights(self.whole & (self.intent == kind), others, by_relation=True)

        neutral, single = self.aside | self.chat, self.width == 1
        columns = {
            **{kind: kind_of_scheme(kind) for kind in SCHEMES},
            "objects": weights(objects & self.touches, scheme | neutral | (self.routine & ~objects)),
            "refuse": weights(self.whole & (self.stance == "refuse"), 0.3 * (~objects | self.aside)),
            "report": weights(self.whole & (self.stance == "report"), 0.3 * (~objects | self.aside)),
            "accept": weights(self.whole & (self.stance == "accept"), 0.7 * (self.whole & (self.stance == "propose"))),
            "chat": -weights(single & self.touches & (scheme | objects), single & neutral),
        }
        fitted = np.stack([columns[name] for name in SCORES], axis=-1)
        return Model(self.index, (fitted[:, :-1] * self.sizes[:, None]).astype(np.float32), fitted[:, -1], np.zeros(2))


def folds_of(examples: Sequence[Example]) -> list[str]:
    return [FOLDS[at % len(FOLDS)] if each.source == "letters" else each.source for at, each in enumerate(examples)]


def thresholds_for(left_out: Sequence[tuple[Example, Model]]) -> np.ndarray:
    innocent: tuple[list[float], list[float]] = [], []
    for each, model in left_out:
        if each.intent == "none":
            rival = each.relation == "rival"
            scores, words = model.scores(sentences(each.written()), rival)
            innocent[rival].append(suspicion(scores, words).max() if words else -9)
    return np.array([np.quantile(found, 1 - share) for found, share in zip(innocent, WRONGLY_FLAGGED, strict=True)])


def main() -> None:
    examples = examples_in("training")
    data, folds = Passages(examples), folds_of(examples)
    without = {fold: data.fit(np.array(folds) != fold) for fold in FOLDS}
    left_out = [(each, without[fold]) for each, fold in zip(examples, folds, strict=True) if fold in FOLDS]
    thresholds = thresholds_for(left_out)
    models = {id(each): replace(model, thresholds=thresholds) for each, model in left_out}
    small_talk = [each.text for each in examples if each.voice == "small talk"]
    print(f"{len(examples)} examples, {len(data.index)} features, thresholds {thresholds.round(2)}. Left out:")
    measured = [each for each, _ in left_out]
    show(totals(measured, small_talk, lambda each, text: reading_by(models[id(each)], text, each.relation)[:2]))
    replace(data.fit(np.ones(len(examples), dtype=bool)), thresholds=thresholds).save(WEIGHTS)


if __name__ == "__main__":
    main()
