"""How far filters really are parts: location instability, tracking and part interpretability."""

from collections.abc import Iterable

import numpy as np

from clearwood.arrays import ArrayRows
from clearwood.cnn.datasets.sample import MASK_SIDE
from clearwood.cnn.imageset import ImageSet
from clearwood.cnn.parts import Peaks, mean_where, nearest_landmark
from clearwood.cnn.rationales import Rationales

STRONGEST = 100
ACTIVE_SHARE = 0.005
FIELD_RADIUS = 1 / 7
MIN_OVERLAP = 0.2


def measure(
    images: ImageSet, category: str, dumped: Rationales, maps: ArrayRows, centres: list[float]
) -> dict[str, float | None]:
    """Return one class's row of `filters.csv`, on the test images. What the data set cannot tell is None."""
    train, test = (images.positives(category, flag) for flag in (True, False))
    own = slice(images.classes.index(category), None, len(images.classes))
    before, peaks = (
        Peaks(found.position[:, own], found.value[:, own]) for found in (dumped[train].peaks, dumped[test].peaks)
    )
    right = (dumped.score > 0) == (images.index["label"] == category)
    figures = {
        "accuracy": right[~images.index["train"]].mean(),
        "instability": instability(peaks, images.positions(images.stability)[test]),
        "live": peaks.live.mean(),
        "tracking": tracking(before, images.landmarks[train], peaks, images.landmarks[test]),
        "part_interpretability": np.nan,
        "rarest_part": np.nan,
    }
    if images.masks.size:
        each = (maps[[row]][0, :, own] for row in test)
        figures["part_interpretability"] = part_interpretability(each, len(test), images.masks[test], np.array(centres))
    if images.parts and peaks.live.any():
        owner = nearest_landmark(before, images.positions(images.parts)[train])[peaks.live]
        figures["rarest_part"] = min(np.mean(owner == part) for part in range(len(images.parts)))
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}


def instability(peaks: Peaks, landmarks: np.ndarray, strongest: int = STRONGEST) -> float:
    """Return the deviation of a peak's distance to a landmark, over each filter's strongest images."""
    deviations = []
    for points in landmarks.swapaxes(0, 1):
        if (visible := ~np.isnan(points[:, 0])).sum() >= 2:
            top = np.argsort(-peaks.value[visible], axis=0, kind="stable")[:strongest]
            deviations.append(np.take_along_axis(peaks.distance(points)[visible], top, 0).std(axis=0, ddof=1))
    return float(np.mean(deviations)) if deviations else np.nan


def tracking(train: Peaks, train_landmarks: np.ndarray, test: Peaks, test_landmarks: np.ndarray) -> float:
    """Return the share of live filters that place their nearest landmark better than its mean position does."""
    if not train_landmarks.shape[1] or not test.live.any():
        return np.nan
    own = nearest_landmark(train, train_landmarks)
    usual = mean_where(train_landmarks, np.ones(train_landmarks.shape, bool))[own]
    truth = test_landmarks[:, own]
    error, baseline = (
        mean_where(np.linalg.norm(guess - truth, axis=2), test.fires) for guess in (test.position, usual)
    )
    return float(((error < baseline) & (own >= 0))[test.live].mean())


def part_interpretability(maps: Iterable[np.ndarray], count: int, masks: np.ndarray, centres: np.ndarray) -> float:
    """Return how often a filter's active region overlaps its best part, averaged over filters.

    `maps` yields `count` images' (cells, cells, filters) masked maps, and `masks` holds their packed part
    masks. A filter's region is the union of discs around the top 0.5% of its cells in all those images.
    """
    cells = len(centres) ** 2
    kept = max(1, round(ACTIVE_SHARE * cells * count))
    values, places = np.empty((0, 0)), np.empty((0, 0), int)
    for image, found in enumerate(maps):
        found = found.reshape(cells, -1)
        numbers = np.broadcast_to(image * cells + np.arange(cells)[:, None], found.shape)
        values, places = (np.vstack([values, found]), np.vstack([places, numbers])) if image else (found, numbers)
        if len(values) > 4 * kept or image == count - 1:
            top = np.argpartition(-values.astype(np.float32), kept - 1, axis=0)[:kept]
            values, places = np.take_along_axis(values, top, 0), np.take_along_axis(places, top, 0)

    offset = ((np.arange(MASK_SIDE) + 0.5) / MASK_SIDE - centres[:, None]) ** 2
    discs = (offset[:, None, :, None] + offset[None, :, None, :] <= FIELD_RADIUS**2).reshape(cells, -1)
    discs = np.packbits(discs, axis=1)
    present = np.maximum(masks.any(axis=2).sum(axis=0), 1)
    scores = []
    for value, place in zip(values.T, places.T, strict=True):
        regions = np.zeros((count, 1, discs.shape[1]), np.uint8)
        np.bitwise_or.at(regions[:, 0], place[value > 0] // cells, discs[place[value > 0] % cells])
        both, either = (np.bitwise_count(bits).sum(axis=2) for bits in (regions & masks, regions | masks))
        scores.append(((both > MIN_OVERLAP * either).sum(axis=0) / present).max())
    return float(np.mean(scores))
