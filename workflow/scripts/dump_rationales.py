from pathlib import Path

from clearwood import stage


def dump_rationales(
    *, network: Path, images: Path, pixels: Path, rationales: Path, maps: Path, trunk_maps: Path | None = None
) -> None:
    """Record each image's scores, and each filter's activation, gradient, contribution and peak.

    Parameters
    ----------
    rationales
        The Parquet file to write, with a row per image and class.
    maps
        The array file to write for the masked top maps.
    trunk_maps
        The maps that train_cnn kept for this network and these images. Without any, the trunk is run.
    """
    from clearwood.arrays import ArrayRows
    from clearwood.cnn.dump import dump
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.network import Network

    kept = ArrayRows(trunk_maps) if trunk_maps else None
    dump(Network.load(network), ImageSet.load(images), kept or ArrayRows(pixels), rationales, maps)


if __name__ == "__main__":
    stage.run(dump_rationales)
