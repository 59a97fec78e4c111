"""Filters and trees on the CUB sample and on fresh seeds of the drawn set, through the workflow itself."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SHARED, Row, over_seeds, snakemake
from clearwood.cnn import Explainer
from clearwood.cnn.datasets import synthetic
from clearwood.cnn.dump import observe
from clearwood.cnn.imageset import ImageSet

TARGETS = ["results/cnn/filters.csv", "results/cnn/fidelity.csv"]


def cub(folder: Path) -> Iterator[Row]:
    images = SHARED / "data/images"
    dataset = {
        "name": "cub",
        "kind": "cub",
        "path": str(images / "CUB_200_2011"),
        "negatives": str(images / "negatives"),
    }
    filters, fidelity = [], []
    for seed in (2, 1, 0):
        snakemake(folder, {"seed": seed, "cnn": {"datasets": [dataset], "networks": ["vgg16"]}}, *TARGETS)
        filters.append(pd.read_csv(folder / TARGETS[0]))
        fidelity.append(pd.read_csv(folder / TARGETS[1]).query("images == 'test'"))
    yield from over_seeds("CUB, VGG-16", pd.concat(filters))

    every = pd.concat(fidelity, keys=range(3), names=["seed"]).reset_index()
    ours = every.query("method == 'exact' and modes == 5")
    papers = every.query("method == 'paper' and modes >= 5")
    theirs = papers.loc[papers.groupby("seed")["modes"].idxmin()]
    for name in ("true_fitness", "filters_kept", "error", "accuracy", "part_error", "smallest_mode"):
        yield Row(
            f"CUB, exact with five modes, {name}",
            "share",
            ours[name].mean(),
            f"paper, {theirs['modes'].mean():.3g} modes",
            theirs[name].mean(),
        )
    lead = every.pivot_table("true_fitness", ["seed", "modes"], "method").eval("exact - paper")
    yield Row("CUB, least lead of exact over paper in true_fitness, at any number of modes", "share", lead.min())


def erasure_ratios(explainer: Explainer, seed: int) -> dict[str, float]:
    """Erase each part from fresh birds; return its own filters' relative fall over the other filters'."""

    def activation(erase: str | None) -> np.ndarray:
        crops = np.array([sample.source() for sample in synthetic.read(48, seed, erase).samples if sample.label])
        return observe(explainer.network, torch.from_numpy(crops))[1]["bird"].activation.mean(axis=0)

    whole, ratios = activation(None), {}
    for part, own in explainer.parts.members.items():
        fall = whole - activation(part)
        ratios[part] = (fall[own].sum() / whole[own].sum()) / max(fall[~own].sum() / whole[~own].sum(), 0.01)
    return ratios


def drawn(folder: Path) -> Iterator[Row]:
    group = "results/cnn/synthetic/all"
    for seed in (101, 102, 103):
        snakemake(folder, {"seed": seed}, f"{group}/resnet18/bird/paths.csv")
        paths = pd.read_csv(folder / group / "resnet18/bird/paths.csv").query("step == 1 and images == 'test'")
        poses = ImageSet.load(folder / group / "images.safetensors").index.set_index("name")["pose"]
        yield Row(
            f"drawn set, seed {seed}: top modes against planted poses",
            "adjusted Rand",
            adjusted_rand_score(poses[paths["image"]], paths["mode"]),
        )
        ratios = erasure_ratios(Explainer.load(folder / group / "resnet18/bird"), seed + 1_000)
        yield Row(
            f"drawn set, seed {seed}: erasing the worst part ({min(ratios, key=ratios.get)}), own fall over others'",
            "times",
            min(ratios.values()),
        )


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from drawn(Path(folder))
        if SHARED.is_dir():
            yield from cub(Path(folder))
