"""Fuzz the seeds of an experiment file and of `--seeds`."""

from runner import fuzz

from vendmarket.harness import InputError
from vendmarket.harness.sweeps.experiment import Experiment, parse_seeds
from vendmarket.market.config.validation import validated

SAMPLES = ("1-20", "7", "1, 2, 5-9", "0..3; 10 – 12", "100-200 300", "9223372036854775807")


def parse(text: str) -> None:
    seeds = validated(Experiment, {"scenario": "vending", "seeds": text, "arms": {"a": {}}}, "fuzz").seeds
    assert parse_seeds(", ".join(map(str, seeds))) == seeds
    assert str(seeds[0]) in text and str(seeds[-1]) in text


fuzz(parse, SAMPLES, allowed=(InputError,), words=("-", "..", ", ", "20000", "000", "–"))
