from pathlib import Path

from clearwood import stage


def remove_parts(*, network: Path, maps: Path, images: Path, parts: Path, category: str, falls: Path) -> None:
    """Measure each part's true contribution, by zeroing its filters and scoring every positive again.

    Parameters
    ----------
    falls
        The Parquet file to write, with a row per positive and a column per part.
    """
    import numpy as np
    import pandas as pd

    from clearwood.arrays import ArrayRows
    from clearwood.cnn.dump import score_falls
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.naming import Parts
    from clearwood.cnn.network import Network
    from clearwood.files import write_parquet

    members = Parts.load(parts).members
    rows = np.flatnonzero(ImageSet.load(images).index["label"] == category)
    found = score_falls(Network.load(network).head, ArrayRows(maps), rows, category, np.array(list(members.values())))
    write_parquet(pd.DataFrame(found, columns=list(members)), falls)


if __name__ == "__main__":
    stage.run(remove_parts)
