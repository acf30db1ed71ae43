"""Average weights of which each was trained on from the one before. The mean makes fewer slips than any one of them.

python benchmarks/letters/average.py FIRST.npz ... LAST.npz OUT.npz
"""

import sys

import numpy as np

from vendmarket.market.mail.reading.classifier import LARGEST_WEIGHT

if __name__ == "__main__":
    *paths, out = sys.argv[1:]
    stages = [dict(np.load(path)) for path in paths]
    # Each stage has its own vocabulary, and the last one's is kept.
    mean = stages[-1].copy()
    for name in [name for name in mean if name not in ("vocabulary", "labels", "vectors") and ".scale" not in name]:
        values = np.mean([stage[name] * stage.get(f"{name}.scale", 1) for stage in stages], axis=0, dtype=np.float32)
        mean[name] = values
        if values.ndim == 2:
            scale = np.abs(values).max(axis=1, keepdims=True) / LARGEST_WEIGHT
            mean[name], mean[f"{name}.scale"] = np.round(values / scale).astype(np.int8), scale
    np.savez_compressed(out, allow_pickle=False, **mean)
