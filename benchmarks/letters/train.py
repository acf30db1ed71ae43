"""Fit the mail reader's classifier to the training letters. It needs PyTorch, and downloads the encoder.

python benchmarks/letters/train.py [--leave-out GLOB]
"""

import argparse
import random
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from labelled import TRAINING, Example, composed, examples, own_warnings
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from vendmarket.market.mail.reading.classifier import HEADS, LARGEST_WEIGHT, LAYERS, MAX_PIECES, ROLES, WEIGHTS, Pieces

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384
COMMON_PIECES = 6_000
"""The encoder's commonest pieces are kept, beside those that the letters use."""
STAND_INS = {
    **{"#product": "snacks", "#firm": "walmart", "#size": "ml", "#email": "email", "#date": "10th"},
    **{"#count": "40", "#decimal": "cents", "#money": "$", "#percent": "%", "#ACC": "account", "#INV": "bill"},
    **{"#O": "offer", "#D": "shipment", "#S": "contract", "#L": "listing", "#R": "claim", "#C": "claim", "#M": "mail"},
    **{"#start": ".", "#item": "-"},
}
"""The word from whose vector each class of token starts."""
BATCH, DROPOUT, JOINED_SHARE = 32, 0.1, 0.08
COMPOSED = 1_000
"""Composed questions in each epoch."""


def layer() -> nn.ModuleDict:
    sizes = {"project": (1, 3), "combine": (1, 1), "expand": (1, 4), "reduce": (4, 1)}
    parts = {name: nn.Linear(WIDTH * inputs, WIDTH * outputs) for name, (inputs, outputs) in sizes.items()}
    return nn.ModuleDict(parts | {name: nn.LayerNorm(WIDTH, eps=1e-12) for name in ("attended", "output")})


class Model(nn.Module):
    """`Classifier` in PyTorch. Words keep their vectors, so that those not trained on keep their meaning."""

    def __init__(self, vectors: torch.Tensor, labels: int) -> None:
        super().__init__()
        self.fixed, self.classes = vectors, nn.Embedding(len(STAND_INS) + 1, WIDTH, padding_idx=len(STAND_INS))
        nn.init.zeros_(self.classes.weight)
        self.positions = nn.Parameter(torch.zeros(MAX_PIECES + 1, WIDTH))
        self.input = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(layer() for _ in range(LAYERS))
        self.mean, self.peak = nn.Linear(WIDTH, labels), nn.Linear(WIDTH, labels)
        self.roles, self.roles_by_label = nn.Linear(WIDTH, len(ROLES)), nn.Linear(labels, len(ROLES))
        nn.init.constant_(self.mean.bias, -4.5)

    def vectors(self, pieces: torch.Tensor) -> torch.Tensor:
        return self.fixed[pieces] + self.classes(pieces.clamp(max=len(STAND_INS)))

    def forward(self, pieces: torch.Tensor, real: torch.Tensor, own: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        def dropped(values: torch.Tensor) -> torch.Tensor:
            return functional.dropout(values, DROPOUT, self.training)

        states = dropped(self.input(self.vectors(pieces) + self.positions[: pieces.shape[1]]))
        for each in self.layers:
            projected = each["project"](states).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(*projected, attn_mask=real[:, None, None])
            states = each["attended"](states + dropped(each["combine"](mixed.transpose(1, 2).flatten(2))))
            hidden = functional.gelu(each["expand"](states), approximate="tanh")
            states = each["output"](states + dropped(each["reduce"](hidden)))
        mean = (states * own[..., None]).sum(1) / own.sum(1, keepdim=True)
        peak = self.peak(states).masked_fill(~own[..., None], -1e4).amax(1)
        scores = self.mean(mean) + peak
        return scores, self.roles(states) + self.roles_by_label(scores.sigmoid().detach())[:, None]


def pretrained(data: list[Example], labels: int) -> tuple[Model, list[str]]:
    stored = load_file(hf_hub_download(ENCODER, "model.safetensors"))
    whole = Path(hf_hub_download(ENCODER, "vocab.txt")).read_text(encoding="utf-8").splitlines()
    cutter = Pieces(whole)
    used = {piece for word in {word for each in data for word in each.words} for piece in cutter.of([word])[0]}
    plain = [index for index, piece in enumerate(whole) if piece.isascii() and piece.removeprefix("##").isalpha()]
    letters = [index for index in plain if len(whole[index].removeprefix("##")) == 1]
    kept = sorted({*used, *plain[:COMMON_PIECES], *letters, whole.index("[UNK]")})
    rows = [cutter.of([word])[0][1] for word in STAND_INS.values()] + kept
    model = Model(stored["embeddings.word_embeddings.weight"][rows], labels)
    positions = stored["embeddings.position_embeddings.weight"] + stored["embeddings.token_type_embeddings.weight"][0]
    state = {"positions": positions[: MAX_PIECES + 1]}
    names = {"combine": "attention.output.dense", "attended": "attention.output.LayerNorm"}
    names |= {"expand": "intermediate.dense", "reduce": "output.dense", "output": "output.LayerNorm"}
    for kind in ("weight", "bias"):
        state[f"input.{kind}"] = stored[f"embeddings.LayerNorm.{kind}"]
        for at in range(LAYERS):
            theirs = f"encoder.layer.{at}"
            state |= {f"layers.{at}.{own}.{kind}": stored[f"{theirs}.{name}.{kind}"] for own, name in names.items()}
            parts = [stored[f"{theirs}.attention.self.{name}.{kind}"] for name in ("query", "key", "value")]
            state[f"layers.{at}.project.{kind}"] = torch.cat(parts)
    model.load_state_dict(state, strict=False)
    return model, [*STAND_INS, *(whole[index] for index in kept)]


@torch.no_grad()
def start_from(model: Model, path: Path) -> None:
    """Take over weights that were saved with the same labels."""
    with np.load(path) as stored:

        def values(name: str) -> torch.Tensor:
            return torch.tensor(stored[name] * stored.get(f"{name}.scale", 1), dtype=torch.float32)

        names = [name for name in model.state_dict() if "classes" not in name]
        model.load_state_dict({name: values(name.removeprefix("layers.")) for name in names}, strict=False)
        model.classes.weight[:-1] = (values("vectors")[: len(STAND_INS)]) - model.fixed[: len(STAND_INS)]


def joined(first: Example, second: Example, link: tuple[str, ...]) -> Example:
    """Two sentences as one, which asks for what both do."""
    head = (*first.words[: -1 if first.words[-1] == "?" else None], *link)
    roles = first.roles | {len(head) + place - 1: role for place, role in second.roles.items()}
    labels = (first.labels | second.labels) - {"none"} or frozenset({"none"})
    return first._replace(words=(*head, *second.words[1:]), labels=labels, roles=roles)


def batches(data: list[Example], pieces: Pieces, labels: list[str]) -> Iterator[tuple[torch.Tensor, ...]]:
    """Of sentences of like length, in a random order."""
    cut = sorted(((*pieces.of(each.words), each) for each in data), key=lambda row: (len(row[0]), random.random()))
    for start in random.sample(range(0, len(cut), BATCH), k=-(-len(cut) // BATCH)):
        rows = cut[start : start + BATCH]
        shape = len(rows), len(rows[-1][0])
        ids, roles = torch.zeros(shape, dtype=torch.long), torch.full(shape, -100)
        real, own = torch.zeros(shape, dtype=torch.bool), torch.zeros(shape, dtype=torch.bool)
        for row, (sentence, starts, first_own, example) in enumerate(rows):
            ids[row, : len(sentence)] = torch.tensor(sentence)
            real[row, : len(sentence)] = own[row, first_own : len(sentence)] = True
            for place, role in example.roles.items():
                roles[row, starts[place]] = ROLES.index(role)
        yield ids, real, own, torch.tensor([[float(name in row[3].labels) for name in labels] for row in rows]), roles


def fit(
    model: Model, data: list[Example], pieces: Pieces, labels: list[str], epochs: int, rate: float
) -> Iterator[int]:
    """Yields after each epoch."""
    heads = [
        value
        for part in (model.mean, model.peak, model.roles, model.roles_by_label, model.classes)
        for value in part.parameters()
    ]
    groups = [{"params": [*model.layers.parameters(), *model.input.parameters()]}, {"params": heads}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    extra = int(len(data) * JOINED_SHARE)
    steps = epochs * -(-(len(data) + extra + COMPOSED) // BATCH)
    rates = [rate, 8 * rate]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, steps, pct_start=0.08, anneal_strategy="linear")
    short = [each for each in data if each.words[0] == "#start" and 4 < len(each.words) < 18]
    for epoch in range(1, epochs + 1):
        links = (("and",), (",", "and"), (";",), (",", "but"), (",", "and", "also"))
        pairs = [joined(*random.sample(short, 2), random.choice(links)) for _ in range(extra)]
        model.train()
        for ids, real, own, wanted, roles in batches(
            [*data, *pairs, *composed(COMPOSED, random.Random(epoch))], pieces, labels
        ):
            scores, role_scores = model(ids, real, own)
            loss = functional.binary_cross_entropy_with_logits(scores, wanted, reduction="sum")
            # Making the labels compete as well speeds up the learning of rare ones.
            loss += functional.cross_entropy(scores, wanted / wanted.sum(1, keepdim=True), reduction="sum")
            loss += 2 * functional.cross_entropy(role_scores.flatten(0, 1), roles.flatten(), reduction="sum")
            optimiser.zero_grad()
            (loss / len(ids)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimiser.step()
            schedule.step()
        yield epoch


@torch.no_grad()
def accuracy(model: Model, data: list[Example], pieces: Pieces, labels: list[str]) -> str:
    model.eval()
    hits = named = exact = right_roles = all_roles = 0
    for ids, real, own, wanted, roles in batches(data, pieces, labels):
        scores, role_scores = model(ids, real, own)
        found, wanted = (scores > 0) | (scores == scores.amax(1, keepdim=True)), wanted.bool()
        hits, named = hits + (found & wanted).sum(), named + found.sum() + wanted.sum()
        exact += (found == wanted).all(1).sum()
        right_roles, all_roles = right_roles + (role_scores.argmax(-1) == roles).sum(), all_roles + (roles >= 0).sum()
    return f"F1 {2 * hits / named:.3f}, all labels right {exact / len(data):.3f}, roles {right_roles / all_roles:.3f}"


@torch.no_grad()
def save(model: Model, vocabulary: list[str], labels: list[str], path: Path) -> None:
    tensors = {name.removeprefix("layers."): each for name, each in model.state_dict().items() if "classes" not in name}
    tensors["vectors"] = model.vectors(torch.arange(len(vocabulary)))
    arrays = {"vocabulary": np.frombuffer("\n".join(vocabulary).encode(), dtype=np.uint8), "labels": np.array(labels)}
    for name, tensor in tensors.items():
        arrays[name] = values = tensor.numpy()
        if values.ndim == 2:
            scale = np.abs(values).max(axis=1, keepdims=True) / (31 if name == "vectors" else LARGEST_WEIGHT)
            arrays[name], arrays[f"{name}.scale"] = np.round(values / scale).astype(np.int8), scale
    np.savez(path, allow_pickle=False, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--letters", type=Path, default=TRAINING)
    parser.add_argument("--leave-out", default="", help="files to measure on, and not train on, such as '*-3'")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--start-from", type=Path, help="weights to go on from, in place of the plain encoder")
    parser.add_argument("--rate", type=float, default=2.5e-4)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    everything = [*examples(options.letters), *own_warnings()]
    names = sorted({label for each in everything for label in each.labels})
    left_out = [each for each in everything if fnmatch(each.source, options.leave_out)]
    training = [each for each in everything if not fnmatch(each.source, options.leave_out)]
    network, kept_pieces = pretrained([*training, *composed(5 * COMPOSED, random.Random(0))], len(names))
    if options.start_from:
        start_from(network, options.start_from)
    cutter = Pieces(kept_pieces)
    print(f"{len(training)} sentences, {len(names)} labels, {len(kept_pieces)} pieces", flush=True)
    for number in fit(network, training, cutter, names, options.epochs, options.rate):
        print(f"epoch {number}", accuracy(network, left_out, cutter, names) if left_out else "", flush=True)
    save(network, kept_pieces, names, options.out)
