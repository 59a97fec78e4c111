import numpy as np
import pytest
import torch

from clearwood.cnn.discovery import discover
from clearwood.cnn.naming import Parts
from clearwood.cnn.parts import Peaks, group_filters, nearest_landmark
from clearwood.cnn.quality import FIELD_RADIUS, instability, part_interpretability, tracking
from clearwood.errors import InputError

RNG = np.random.default_rng(0)
LANDMARKS = RNG.random((300, 2, 2))
# Filters: two on the first landmark, one on the second, one that never moves, and one that never fires.
PEAKS = Peaks(
    np.stack(
        [LANDMARKS[:, 0], LANDMARKS[:, 0] + 0.01, LANDMARKS[:, 1], np.full((300, 2), 0.2), LANDMARKS[:, 0]], axis=1
    ),
    RNG.random((300, 5)) * [1, 1, 1, 1, -1],
)


def test_filters_get_their_landmark_or_their_group():
    assert nearest_landmark(PEAKS, LANDMARKS)[[0, 1, 2, 4]].tolist() == [0, 0, 1, -1]
    groups = group_filters(PEAKS, 3)
    assert (groups[[0, 1, 4]].tolist(), sorted(groups[2:4])) == ([0, 0, -1], [1, 2])


def test_tracking_is_not_fooled_by_a_peak_that_never_moves():
    assert tracking(PEAKS, LANDMARKS, PEAKS, LANDMARKS) == 3 / 4


def test_instability_equals_a_plain_loop():
    landmarks, deviations = np.where(RNG.random((300, 2, 1)) < 0.2, np.nan, LANDMARKS), []
    for f, k in np.ndindex(5, 2):
        strongest = sorted(
            (i for i in range(300) if not np.isnan(landmarks[i, k, 0])), key=lambda i: -PEAKS.value[i, f]
        )[:100]
        deviations.append(
            np.std([np.hypot(*(PEAKS.position[i, f] - landmarks[i, k])) / np.sqrt(2) for i in strongest], ddof=1)
        )
    assert instability(PEAKS, landmarks) == pytest.approx(np.mean(deviations))


def test_part_interpretability_equals_a_plain_loop():
    maps = RNG.random((100, 100, 3))
    centres = (np.arange(10) + 0.5) / 10
    pixels = (np.arange(56) + 0.5) / 56
    masks = np.zeros((100, 2, 56, 56), bool)
    masks[:, 0, :20, :20], masks[::2, 1, 30:, 30:] = True, True
    maps[:70, 11, 0] += 1
    scores = []
    for f in range(3):
        regions = np.zeros((100, 1, 56, 56), bool)
        for image, cell in np.argwhere(maps[..., f] > np.quantile(maps[..., f], 0.995)):
            regions[image] |= (
                np.hypot(pixels[:, None] - centres[cell // 10], pixels - centres[cell % 10]) <= FIELD_RADIUS
            )
        overlap = (regions & masks).sum(axis=(2, 3)) / np.maximum((regions | masks).sum(axis=(2, 3)), 1)
        scores.append(((overlap > 0.2).sum(axis=0) / [100, 50]).max())
    assert scores[0] == 0.5
    assert part_interpretability(maps, 100, np.packbits(masks.reshape(100, 2, -1), axis=2), centres) == pytest.approx(
        np.mean(scores)
    )


def test_discovery_finds_every_planted_part():
    torch.manual_seed(0)
    maps, corner = 0.3 * torch.randn(80, 196, 24), 14 * torch.randint(6, (40,)) + torch.randint(6, (40,))
    cells = [corner, corner + 7, corner + 7 * 14]
    for part, cell in enumerate(cells):
        maps[torch.arange(40), cell, part] += 4
    kernels, biases = discover(maps[:40], maps[40:], 24, 14)
    value, peak = torch.conv2d(maps.mT.unflatten(2, (14, 14)), kernels, biases, padding=1).flatten(2).max(dim=2)
    assert all(((peak[:40] == cell[:, None]).float().mean(dim=0) > 0.9).sum() >= 2 for cell in cells)
    assert (value[40:] > 0).float().mean() < 0.12


def test_renaming_merges_parts_and_names_a_mistake(tmp_path):
    parts = Parts(["part 1", "part 2", "part 3"], ["part 2", "", "part 1", "part 3"])
    path = tmp_path / "names.csv"
    path.write_text("part,name,class\nPart 1,head,\npart 2,head,cat\npart 3,tail,dog\n")
    assert parts.renamed(path, "cat", ["cat", "dog"]) == Parts(["head", "part 3"], ["head", "", "head", "part 3"])
    path.write_text("part,name\nprat 1,head\n")
    with pytest.raises(InputError, match="row 2: there is no part 'prat 1'"):
        parts.renamed(path, "cat", ["cat"])
