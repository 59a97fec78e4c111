"""A user's photographs: a folder per class, with optional boxes and landmarks in tables."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from clearwood.cnn.datasets.sample import Listing, Sample
from clearwood.cnn.photos import list_photos
from clearwood.errors import InputError, suggest
from clearwood.tables import read_table


def read(root: Path, classes: list[str], boxes: Path | None = None, landmarks: Path | None = None) -> Listing:
    """List the photographs below `root`. Those in a folder that is not among `classes` are negatives."""
    samples = []
    for photo in list_photos(root):
        name = photo.relative_to(root)
        if len(name.parts) > 1:
            samples.append(Sample(name.as_posix(), photo, name.parts[0] if name.parts[0] in classes else ""))
    if boxes:
        for where, sample, (left, top, width, height) in _rows(boxes, samples, [], ["left", "top", "width", "height"]):
            if sample.box:
                raise InputError(f"{where} gives {sample.name} a second box. Keep one, or copy the photograph.")
            sample.box = left, top, left + width, top + height
    if landmarks:
        spelling: dict[str, str] = {}
        for where, sample, (part, x, y) in _rows(landmarks, samples, ["part"], ["x", "y"]):
            part = spelling.setdefault(part.casefold(), part)
            if part in sample.landmarks:
                raise InputError(f"{where} gives {sample.name} a second {part!r}. Keep one.")
            sample.landmarks[part] = x, y
    parts = sorted({part for sample in samples for part in sample.landmarks})
    return Listing(samples, parts, parts)


def _rows(path: Path, samples: list[Sample], texts: list[str], numbers: list[str]) -> Iterator[tuple]:
    """Yield each row's place, sample and values. A row without numbers, such as a hidden part, is skipped."""
    by_name = defaultdict(list)
    for sample in samples:
        for key in (sample.name, Path(sample.name).name, Path(sample.name).stem):
            by_name[key.casefold()].append(sample)
    table = read_table(path, numbers=numbers, texts=["image", *texts]).dropna(subset=numbers, how="all")
    if (gaps := table.isna()).any(axis=None):
        row = gaps.any(axis=1).idxmax()
        raise InputError(f"{path}, row {row}, has no {gaps.loc[row].idxmax()!r}. Complete or delete the row.")
    for row, image, *values in table[["image", *texts, *numbers]].itertuples():
        where, key = f"{path}, row {row},", image.replace("\\", "/").removeprefix("./").casefold()
        found = by_name.get(key, [])
        if not found:
            raise InputError(
                f"{where} names {image!r}, which is not there. {suggest(image, (s.name for s in samples))}"
            )
        if len(found) > 1:
            raise InputError(f"{where} names {image!r}, which fits {len(found)} files. Write it as {found[0].name!r}.")
        yield where, found[0], values
