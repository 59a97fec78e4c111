from pathlib import Path
from typing import Literal

from clearwood import stage


def prepare_images(
    *,
    kind: Literal["synthetic", "cub", "pascal_part", "det_animal_part", "folder"],
    images: Path,
    pixels: Path,
    path: Path = Path(),
    categories: list[str] | None = None,
    negatives: Path | None = None,
    boxes: Path | None = None,
    landmarks: Path | None = None,
    count: int = 240,
    test_share: float = 0.25,
    seed: int = 0,
) -> None:
    """Crop a data set's objects and negatives, and split them into training and test images.

    Parameters
    ----------
    images
        The file to write for labels, splits, landmarks and masks.
    pixels
        The array file to write for the crops.
    path
        The data set's folder.
    categories
        The classes of a folder (by default all), or the one category of PASCAL-Part or DET Animal-Part.
    negatives
        A folder of photographs that show none of the classes.
    boxes
        For a folder: a table of image, left, top, width and height.
    landmarks
        For a folder: a table of image, part, x and y.
    count
        The number of birds to draw, and of negatives.
    test_share
        The share of test images, where the data set has no split of its own.
    """
    from clearwood.cnn.datasets import cub, det_animal_part, folder, pascal_part, sample, synthetic
    from clearwood.cnn.datasets.categories import categories_of
    from clearwood.cnn.imageset import prepare

    names = categories_of({"kind": kind, "path": path, "categories": categories, "negatives": negatives})
    listing = {
        "synthetic": lambda: synthetic.read(count, seed),
        "cub": lambda: cub.read(path),
        "pascal_part": lambda: pascal_part.read(path, names[0]),
        "det_animal_part": lambda: det_animal_part.read(path, names[0]),
        "folder": lambda: folder.read(path, names, boxes, landmarks),
    }[kind]()
    if negatives:
        sample.add_negatives(listing, negatives)
    prepare(listing, pixels, test_share=test_share, seed=seed, threads=stage.threads()).save(images)


if __name__ == "__main__":
    stage.run(prepare_images)
