from pathlib import Path

from clearwood import stage


def measure_filters(*, rationales: Path, maps: Path, network: Path, images: Path, category: str, quality: Path) -> None:
    """Measure on the test images how accurate a network is, and how far its filters are parts.

    Parameters
    ----------
    quality
        The JSON file to write.
    """
    from clearwood import store
    from clearwood.arrays import ArrayRows
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.quality import measure
    from clearwood.cnn.rationales import Rationales
    from clearwood.files import write_json

    centres = store.load_header(network, "a network")["centres"]
    write_json(
        measure(ImageSet.load(images), category, Rationales.load(rationales, category), ArrayRows(maps), centres),
        quality,
    )


if __name__ == "__main__":
    stage.run(measure_filters)
