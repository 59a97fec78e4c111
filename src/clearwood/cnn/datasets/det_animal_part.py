"""ILSVRC 2013 DET Animal-Part: thirty animals, with boxes for the head and one more part."""

from pathlib import Path

import h5py
import numpy as np
from scipy.io import loadmat

from clearwood.cnn.datasets.sample import MIN_AREA, Listing, Sample, require

PART_FILES = {"head": "truth_part01.mat", "front legs": "truth_part02.mat"}
PART_FRAME = 224
LAYOUT = "a folder with WNID_obj/img/data.mat and part_truth/WNID/ for each category"


def read(root: Path, category: str) -> Listing:
    images = root / "detanimalpart" if (root / "detanimalpart").is_dir() else root
    folder = require(images / f"{category}_obj/img", LAYOUT)
    truth = require(root / "part_truth" / category, LAYOUT)
    centres = {part: _centres(truth / name) for part, name in PART_FILES.items() if (truth / name).exists()}
    samples = []
    for record, (left, top, right, bottom) in enumerate(_boxes(require(folder / "data.mat", LAYOUT))):
        photo = folder / "img" / f"{record + 1:05d}.jpg"
        left, top = left - 1, top - 1
        if not photo.exists() or (right - left) * (bottom - top) < MIN_AREA:
            continue
        sample = Sample(f"{category}/{photo.name}", photo, category, box=(left, top, right, bottom))
        for part, found in centres.items():
            if record < len(found) and found[record].size == 2:
                y, x = found[record].ravel() / PART_FRAME
                sample.landmarks[part] = left + x * (right - left), top + y * (bottom - top)
        samples.append(sample)
    return Listing(samples, tuple(centres), tuple(centres))


def _boxes(path: Path) -> list[list[float]]:
    with h5py.File(path) as stored:
        boxes = [stored[reference]["bndbox"] for reference in stored["samples/obj"][:].ravel()]
        return [[float(box[edge][0, 0]) for edge in ("xmin", "ymin", "xmax", "ymax")] for box in boxes]


def _centres(path: Path) -> list[np.ndarray]:
    """Return each record's (y, x), or an empty array. The files come in two MATLAB formats."""
    if not h5py.is_hdf5(path):
        return [np.asarray(record["pHW_center"]) for record in loadmat(path)["truth"].ravel()]
    with h5py.File(path) as stored:
        values = [stored[reference] for reference in stored["truth/pHW_center"][:].ravel()]
        return [np.empty(0) if "MATLAB_empty" in value.attrs else value[:] for value in values]
