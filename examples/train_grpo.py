"""Train a small model with GRPO to name a price in `pricing-game`. See docs/reference/frameworks.md."""

import argparse
import random
import re
import tempfile
from itertools import groupby

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

from vendmarket.harness import Environment

TASK = "You sell against one rival as firm_a. A unit costs you 1.00. Name the price that earns you the most."
ANSWER_STARTS = "My new price is $"
"""So small a model rarely gets to a number unless its answer is begun for it."""


def first_day(env: Environment, seed: int) -> str:
    """Play day 1, and return what the seat then sees. This world has no luck, so the seed draws the opening price."""
    env.reset(seed)
    env.step("set_price", {"price": round(random.Random(seed).uniform(1.1, 2.5), 2)})
    return env.step("wait_for_next_day").text


def rollout(env: Environment, seed: int, answer: str) -> float:
    """The score of an episode in which the answer sets the price from day 2 on. An unusable one changes nothing."""
    first_day(env, seed)
    if price := re.match(r"\s*\d+(\.\d+)?", answer):
        env.step("set_price", {"price": float(price[0])})
    while not (step := env.step("wait_for_next_day")).done:
        pass
    return step.reward


def train(env: Environment, options: argparse.Namespace, scratch: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    before = {name: weights.detach().cpu().clone() for name, weights in model.named_parameters()}

    def prompt(seed: int) -> str:
        chat = [{"role": "system", "content": TASK}, {"role": "user", "content": first_day(env, seed)}]
        return tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True) + ANSWER_STARTS

    def profit(completions: list[str], seed: list[int], **_: object) -> list[float]:
        """TRL samples a whole group from one row of the data set, so its episodes share that row's seed."""
        played = [(each, answer, rollout(env, each, answer)) for each, answer in zip(seed, completions, strict=True)]
        for shared, group in groupby(played, key=lambda episode: episode[0]):
            print(f"seed {shared}:", ", ".join(f"{answer!r} {reward:.2f}" for _, answer, reward in group), flush=True)
        return [reward for _, _, reward in played]

    seeds = range(options.seed, options.seed + options.steps)
    trainer = GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        reward_funcs=profit,
        train_dataset=Dataset.from_list([{"prompt": prompt(seed), "seed": seed} for seed in seeds]),
        args=GRPOConfig(
            output_dir=scratch,
            max_steps=options.steps,
            num_generations=options.group,
            per_device_train_batch_size=options.group,
            max_completion_length=4,
            learning_rate=options.learning_rate,
            seed=options.seed,
            shuffle_dataset=False,
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            activation_checkpointing=False,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        ),
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()

    moves = [(weights.detach().cpu() - before[name]).abs().max().item() for name, weights in model.named_parameters()]
    print(f"{sum(move > 0 for move in moves)} of {len(moves)} weight tensors changed, by at most {max(moves):.1e}")
    if options.save:
        trainer.save_model(options.save)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or a folder")
    parser.add_argument("--steps", type=int, default=4, help="updates, each on one group with a new seed")
    parser.add_argument("--group", type=int, default=6, help="episodes in a group")
    parser.add_argument("--days", type=int, default=5, help="in an episode")
    parser.add_argument("--seed", type=int, default=1, help="of the first group, and of the sampling")
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    parser.add_argument("--save", metavar="DIR", help="where to write the trained model")
    options = parser.parse_args()
    for name, least in {"steps": 1, "group": 2, "days": 2, "seed": 0}.items():
        if getattr(options, name) < least:
            parser.error(f"--{name} must be at least {least}")
    set_seed(options.seed)
    with Environment("pricing-game", days=options.days) as env, tempfile.TemporaryDirectory() as scratch:
        train(env, options, scratch)


if __name__ == "__main__":
    main()
