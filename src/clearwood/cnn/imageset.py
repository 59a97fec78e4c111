"""A prepared image set: square crops on disk, with labels, splits, landmarks and part masks."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clearwood import store
from clearwood.arrays import array_file
from clearwood.cnn.datasets.sample import MASK_SIDE, Listing, Sample
from clearwood.cnn.photos import SIDE, read_crop
from clearwood.errors import InputError
from clearwood.parallel import progress, spans, thread_map

logger = logging.getLogger(__name__)


@dataclass
class ImageSet:
    """Everything known about the images but their pixels, which stay in a file beside it.

    Attributes
    ----------
    index
        One row per image: name, label ("" for a negative), pose, fingerprint of the crop, train.
    landmarks
        (images, landmark_names, 2): x and y from 0 to 1 across the crop; NaN where not visible.
    masks
        (images, parts, MASK_SIDE ** 2 / 8) packed bits. The second axis is empty if the set has no masks.
    """

    index: pd.DataFrame
    landmark_names: list[str]
    parts: list[str]
    stability: list[str]
    landmarks: np.ndarray
    masks: np.ndarray

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.index["label"]) - {""})

    def positives(self, category: str, train: bool) -> np.ndarray:
        """Return the rows of a class's training or test images."""
        return np.flatnonzero((self.index["label"] == category) & (self.index["train"] == train))

    def positions(self, names: list[str]) -> np.ndarray:
        """Return the landmarks of the given names: (images, names, 2)."""
        return self.landmarks[:, [self.landmark_names.index(name) for name in names]]

    def save(self, path: Path) -> None:
        header = {key: getattr(self, key) for key in ("landmark_names", "parts", "stability")}
        arrays = {"landmarks": self.landmarks, "masks": self.masks}
        store.save(path, "an image set", header | {"index": self.index.to_dict("list")}, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = store.load(path, "an image set")
        return cls(
            pd.DataFrame(header["index"]), header["landmark_names"], header["parts"], header["stability"], **arrays
        )


def prepare(listing: Listing, pixels: Path, *, test_share: float, seed: int, threads: int = 1) -> ImageSet:
    """Crop every sample into the array file `pixels`, and split the samples that come without a split."""
    samples = listing.samples
    names = sorted({name for sample in samples for name in sample.landmarks})
    landmarks = np.full((len(samples), len(names), 2), np.nan, np.float32)
    fingerprints: list[str] = []
    with array_file(pixels, (len(samples), SIDE, SIDE, 3), np.uint8) as append:
        for span in progress(spans(len(samples), 128), "Cropping"):
            crops, digests, located = zip(*thread_map(_crop, samples[span], threads), strict=True)
            append(crops)
            fingerprints += digests
            for row, found in enumerate(located, span.start):
                for name, position in found.items():
                    landmarks[row, names.index(name)] = position
        index = pd.DataFrame([(s.name, s.label, s.pose) for s in samples], columns=["name", "label", "pose"])
        index["fingerprint"] = fingerprints
        index["train"] = _split(samples, fingerprints, test_share, seed)
        _check_counts(index)

    parts, stability = ([name for name in chosen if name in names] for chosen in (listing.parts, listing.stability))
    masked = parts if any(sample.masks for sample in samples) else []
    masks = np.zeros((len(samples), len(masked), MASK_SIDE**2 // 8), np.uint8)
    for row, sample in enumerate(samples):
        for part, mask in sample.masks.items():
            masks[row, masked.index(part)] = np.packbits(mask)
    return ImageSet(index, names, parts, stability, landmarks, masks)


def _crop(sample: Sample) -> tuple[np.ndarray, str, dict[str, tuple[float, float]]]:
    """Return the crop, its fingerprint, and the landmarks from 0 to 1 across it."""
    if isinstance(sample.source, Path):
        crop, (left, top, right, bottom) = read_crop(sample.source, sample.box)
    else:
        crop, (left, top, right, bottom) = sample.source(), (0, 0, SIDE, SIDE)
    width, height = right - left, bottom - top
    landmarks = {name: ((x - left) / width, (y - top) / height) for name, (x, y) in sample.landmarks.items()}
    return crop, hashlib.sha256(crop.tobytes()).hexdigest()[:24], landmarks


def _split(samples: list[Sample], fingerprints: list[str], test_share: float, seed: int) -> np.ndarray:
    """Mark the training images. Crops of one photograph, and identical crops, stay on one side."""
    photos = pd.factorize(np.array([str(s.source) if isinstance(s.source, Path) else s.name for s in samples]))[0]
    crops = pd.factorize(np.array(fingerprints))[0] + len(samples)
    links = coo_array((np.ones(len(samples)), (photos, crops)), shape=(2 * len(samples),) * 2)
    group = connected_components(links, directed=False)[1][photos]

    fixed = np.array([sample.split or "" for sample in samples])
    labels = np.array([sample.label for sample in samples])
    test = fixed == "test"
    rng = np.random.default_rng(seed)
    for label in np.unique(labels):
        free = pd.unique(group[(labels == label) & (fixed == "")])
        test |= np.isin(group, rng.permutation(free)[: max(1, round(test_share * len(free)))])
    return ~test | np.isin(group, group[fixed == "train"])


def _check_counts(index: pd.DataFrame) -> None:
    if not index["label"].any():
        raise InputError("The data set has no object of this category. List those that it has as `categories`.")
    if index["label"].nunique() < 2:
        raise InputError("The data set has only one class. Add a second, or a folder of `negatives`.")
    for label, train in index.groupby("label")["train"]:
        name = repr(label) if label else "the negatives"
        logger.info("%s: %d training and %d test images", name, train.sum(), (~train).sum())
        if train.all() or not train.any():
            raise InputError(
                f"Too few distinct photographs of {name} to train and test on. Add more, or set `categories`."
            )
