"""PASCAL-Part: six animals, with small parts merged as in Zhang, Wu and Zhu."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import loadmat

from clearwood.cnn.datasets.sample import MIN_AREA, Listing, Sample, require, shrink_mask
from clearwood.parallel import progress

_MERGED = {
    "head": "head leye reye beak lear rear nose muzzle lhorn rhorn",
    "torso": "torso neck lwing rwing",
    "legs": "lleg rleg lfoot rfoot",
    "front legs": "lfleg rfleg lfpa rfpa lfuleg lflleg rfuleg rflleg lfho rfho",
    "back legs": "lbleg rbleg lbpa rbpa lbuleg lblleg rbuleg rblleg lbho rbho",
    "tail": "tail",
}
_HOOFED = ("head", "torso", "front legs", "back legs")
PARTS = {
    "bird": ("head", "torso", "legs", "tail"),
    "cat": (*_HOOFED, "tail"),
    "cow": _HOOFED,
    "dog": (*_HOOFED, "tail"),
    "horse": _HOOFED,
    "sheep": _HOOFED,
}
LAYOUT = "a folder with Annotations_Part/ and VOCdevkit/VOC2010/JPEGImages/"


def read(root: Path, category: str) -> Listing:
    photos = require(root / "VOCdevkit/VOC2010/JPEGImages", LAYOUT)
    samples = []
    for file in progress(sorted(require(root / "Annotations_Part", LAYOUT).glob("[!.]*.mat")), "Reading masks"):
        for number, found in enumerate(_listed(loadmat(file, simplify_cells=True)["anno"]["objects"])):
            if found["class"] != category:
                continue
            box = _image(found["mask"]).getbbox()
            if box and (box[2] - box[0]) * (box[3] - box[1]) >= MIN_AREA:
                sample = Sample(f"{file.stem}/{number}", photos / f"{file.stem}.jpg", category, box=box)
                _add_parts(sample, {part["part_name"]: part["mask"] for part in _listed(found["parts"])})
                samples.append(sample)
    return Listing(samples, PARTS[category], ("head", "neck", "torso"))


def _add_parts(sample: Sample, pieces: dict[str, np.ndarray]) -> None:
    for part in (*PARTS[sample.label], "neck"):
        mask = np.any([pieces[name] for name in _MERGED.get(part, part).split() if name in pieces], axis=0)
        if mask.any():
            rows, columns = np.nonzero(mask)
            sample.landmarks[part] = columns.mean() + 0.5, rows.mean() + 0.5
            if part in _MERGED:
                sample.masks[part] = shrink_mask(_image(mask), sample.box)


def _image(mask: np.ndarray) -> Image.Image:
    return Image.fromarray((mask > 0).astype(np.uint8) * 255)


def _listed(records: Any) -> list[dict[str, Any]]:
    """SciPy unwraps a MATLAB list of one record."""
    return [records] if isinstance(records, dict) else list(records)
