"""How faithfully a set of modes tells what the network does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clearwood.live import live_filters
from clearwood.modes.exact import fit_modes
from clearwood.modes.hierarchy import Hierarchy
from clearwood.modes.modes import Modes, divisors
from clearwood.modes.tree import ModeTree

LAYERS = {"2nd": 2, "5th": 5, "10th": 10, "50th": 50, "100th": 100}
COUNTS = (1, 2, 3, 4, 5, 8, 16, 32, 64, 128, 230, 430)


@dataclass
class Split:
    """The training or the test images, as one method sees them.

    Attributes
    ----------
    truth
        (images, filters): each filter's true share of the score.
    falls
        (positives, parts): how far the score falls when a part's filters are removed.
    """

    x: np.ndarray
    g: np.ndarray
    y: np.ndarray
    positive: np.ndarray
    truth: np.ndarray
    falls: np.ndarray


def fitness(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean intersection over union of contributions; one of the wrong sign counts as none."""
    estimate, truth = np.maximum(estimate * np.sign(truth), 0), np.abs(truth)
    both, either = np.minimum(estimate, truth).sum(axis=1), np.maximum(estimate, truth).sum(axis=1)
    return float(np.divide(both, either, out=np.ones(len(both)), where=either > 0).mean())


def score(
    tree: ModeTree,
    modes: Modes,
    applied: tuple[np.ndarray, ...],
    threshold: float,
    split: Split,
    parts: dict[str, np.ndarray],
) -> dict[str, float]:
    """Return the paper's four metrics and ours, for what `tree.apply` gave. `parts` are in the order of `falls`."""
    chosen, contributions, predicted = applied
    own = split.positive
    units = divisors(split.g) if tree.method == "paper" else 1  # The paper's footnote 4 divides each score by this.
    misses = {
        part: contributions[own] @ marks - fall
        for (part, marks), fall in zip(parts.items(), split.falls.T, strict=True)
    }
    typical = abs(split.y[own].mean()) or 1
    return (
        {
            "fitness": fitness(contributions[own], (split.g * split.x)[own]),
            "true_fitness": fitness(contributions[own], split.truth[own]),
            "error": np.abs((predicted - split.y) / units)[own].mean() / (np.ptp(split.y / units) or 1),
            "accuracy": np.mean((predicted > threshold) == own),
            "cnn_accuracy": np.mean((split.y > 0) == own),
            "smallest_mode": np.bincount(chosen[own], minlength=len(modes.bias)).min() / own.sum(),
        }
        | {f"signed error of {part}": abs(miss.mean()) / typical for part, miss in misses.items()}
        | {f"absolute error of {part}": np.abs(miss).mean() / typical for part, miss in misses.items()}
    )


def evaluate(tree: ModeTree, train: Split, test: Split, parts: dict[str, np.ndarray], seed: int) -> pd.DataFrame:
    """Score the tree's layers and cuts, and for "exact" the baselines too. A cut has an empty `layer`."""
    live = live_filters(train.x[train.positive] != 0)
    splits = {"train": train, "test": test}
    signatures = {images: tree.signatures(split.x, split.g) for images, split in splits.items()}
    rows = []
    for method, layer, modes in _views(tree, train, seed):
        applied = {images: tree.apply(split.x, split.g, modes, signatures[images]) for images, split in splits.items()}
        threshold = tree.threshold(train.y, applied["train"][2])
        kept = (modes.weights[:, live] != 0).mean() if live.any() else 0.0
        for images, split in splits.items():
            labels = {
                "method": method,
                "images": images,
                "layer": layer,
                "modes": len(modes.bias),
                "filters_kept": kept,
            }
            rows.append(labels | score(tree, modes, applied[images], threshold, split, parts))
    return pd.DataFrame(rows)


def _views(tree: ModeTree, train: Split, seed: int) -> Iterator[tuple[str, str, Modes]]:
    shape = tree.hierarchy_
    for name, depth in LAYERS.items():
        yield tree.method, name, tree.modes_.take(shape.layer(depth))
    yield tree.method, "leaves", tree.modes_.take(np.arange(shape.leaves))
    counts = [count for count in sorted({*COUNTS, shape.top}) if shape.fewest <= count <= shape.leaves]
    for count in counts:
        yield tree.method, "", tree.modes_.take(shape.cut(count))
    if tree.method == "exact":
        shuffled = _random_hierarchy(shape.leaves, np.random.default_rng(seed))
        x, g, y = (values[train.positive] for values in (train.x, train.g, train.y - tree.offset_))
        cuts = [shuffled.cut(count) for count in counts]
        fitted = fit_modes(shuffled, x, g, y, np.concatenate(cuts))
        for count, stop in zip(counts, np.cumsum(counts), strict=True):
            yield "random" if count > 1 else "single", "", fitted.take(np.arange(stop - count, stop))


def _random_hierarchy(leaves: int, rng: np.random.Generator) -> Hierarchy:
    """Pair shuffled images, then the pairs, and so on, which gives groups of much the same size at every cut."""
    queue = np.append(rng.permutation(leaves), np.arange(leaves, 2 * leaves - 2))
    return Hierarchy(leaves, queue[: 2 * leaves - 2].reshape(-1, 2), 1)
