"""ModeTree at full data-set size against SciPy's Ward linkage, and the limited pair search against all pairs."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage

from benchmarks.common import Row, seconds, with_peak_memory
from clearwood.modes import ModeTree, paper
from clearwood.modes.modes import unit


def rationales(positives: int, seed: int = 0, filters: int = 512) -> tuple[np.ndarray, ...]:
    """Return sparse activations and gradients with eight modes and much noise, for as many negatives as positives."""
    rng = np.random.default_rng(seed)
    mode, positive = rng.integers(8, size=2 * positives), np.arange(2 * positives) < positives
    fires = rng.random((2 * positives, filters), np.float32) < np.where(
        positive[:, None], rng.random((8, filters), np.float32)[mode], 0.05
    )
    x = fires * rng.standard_gamma(2, fires.shape, np.float32)
    g = rng.gamma(1, size=(8, filters)).astype(np.float32)[mode] + rng.standard_normal(fires.shape, np.float32) / 2
    return x, g, (g * x).sum(axis=1) - filters / 4, positive


def large_tree(positives: int) -> float:
    return seconds(ModeTree().fit, *rationales(positives), repeats=1)


def run() -> Iterator[Row]:
    ModeTree("paper").fit(*rationales(100))
    x, g, y, positive = rationales(6_000)
    theirs = seconds(linkage, unit(g[positive]), "ward", repeats=1)
    for method in ("exact", "paper"):
        yield Row(
            f"{method}, 6,000 positives and negatives, 512 filters",
            "s",
            seconds(ModeTree(method).fit, x, g, y, positive, repeats=1),
            "SciPy's Ward",
            theirs,
        )
    time, memory = with_peak_memory(large_tree, 60_000)
    yield Row("exact, 60,000 positives and negatives", "s", time)
    yield Row("exact, 60,000 positives and negatives", "GB", memory)
    for seed in range(3):
        data = [values if values.dtype == bool else values.astype(float) for values in rationales(200, seed, 128)]
        limited, full = (paper.grow(*data, exact_up_to)[2] for exact_up_to in (0, 200))
        yield Row(
            f"limited search forced at 200 positives, seed {seed}: rise in log E",
            "",
            limited + 200,
            "all pairs",
            full + 200,
        )
