"""CUB-200-2011: every species as one category, in the official split."""

from pathlib import Path

import pandas as pd

from clearwood.cnn.datasets.sample import Listing, Sample, require
from clearwood.errors import InputError

LANDMARKS = (
    "back", "beak", "belly", "breast", "crown", "forehead", "left eye", "left leg", "left wing", "nape",
    "right eye", "right leg", "right wing", "tail", "throat",
)  # fmt: skip


def read(root: Path) -> Listing:
    birds = (
        _table(root, "images.txt", "file")
        .join(_table(root, "bounding_boxes.txt", "left", "top", "width", "height"))
        .join(_table(root, "train_test_split.txt", "train"))
    )
    if (lacking := birds.isna().any(axis=1)).any():
        raise InputError(f"{root} has no box or no split for image {lacking.idxmax()}. Unpack the data set again.")
    samples = {}
    for image, (file, left, top, width, height, train) in zip(birds.index, birds.to_numpy(), strict=True):
        box = left, top, left + width, top + height
        samples[image] = Sample(file, root / "images" / file, "bird", "train" if train else "test", box)
    for image, part, x, y, visible in _table(root, "parts/part_locs.txt", "part", "x", "y", "visible").itertuples():
        if visible and image in samples:
            samples[image].landmarks[LANDMARKS[part - 1]] = x, y
    return Listing(list(samples.values()), ("breast", "forehead", "nape", "tail"), ("forehead", "back", "tail"))


def _table(root: Path, name: str, *columns: str) -> pd.DataFrame:
    path = require(root / name, "the CUB_200_2011 folder, which holds images.txt")
    return pd.read_csv(path, sep=r"\s+", names=["image", *columns], index_col="image")
