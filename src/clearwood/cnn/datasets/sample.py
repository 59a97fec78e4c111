"""What every reader of an image data set returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from clearwood.cnn.photos import Box, list_photos
from clearwood.errors import InputError

MASK_SIDE = 56
MIN_AREA = 2_500


@dataclass
class Sample:
    """One object, or one negative image.

    Attributes
    ----------
    source
        The photograph, or a function that draws the pixels.
    label
        The class; "" marks a negative.
    split
        "train" or "test", where the data set fixes it.
    landmarks
        (x, y) of the visible landmarks, in pixels of the source.
    masks
        Each part's (MASK_SIDE, MASK_SIDE) mask over the box.
    """

    name: str
    source: Path | Callable[[], np.ndarray]
    label: str = ""
    split: str | None = None
    box: Box | None = None
    landmarks: dict[str, tuple[float, float]] = field(default_factory=dict)
    masks: dict[str, np.ndarray] = field(default_factory=dict)
    pose: str = ""


@dataclass
class Listing:
    """The samples of a data set, with the landmarks that name parts and those that measure stability."""

    samples: list[Sample]
    parts: Sequence[str] = ()
    stability: Sequence[str] = ()


def add_negatives(listing: Listing, folder: Path) -> None:
    """Add the photographs below `folder`, but for those that are listed already."""
    listed = {sample.source.resolve() for sample in listing.samples if isinstance(sample.source, Path)}
    photos = (photo for photo in list_photos(folder) if photo.resolve() not in listed)
    listing.samples += [Sample(f"negatives/{photo.relative_to(folder).as_posix()}", photo) for photo in photos]


def shrink_mask(mask: Image.Image, box: Box | None = None) -> np.ndarray:
    """Resample a mask of 0 and 255, or the box of it, to MASK_SIDE."""
    return np.asarray(mask.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BOX, box=box)) > 127


def require(path: Path, layout: str) -> Path:
    """Return `path` if it exists; `layout` tells the user what the data set's folder should hold."""
    if not path.exists():
        raise InputError(f"{path} is missing. Set `path` to {layout}.")
    return path
