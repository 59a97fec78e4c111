from pathlib import Path
from typing import Literal

from clearwood import stage


def merge_tree(
    *,
    rationales: Path,
    images: Path,
    category: str,
    tree: Path,
    method: Literal["paper", "exact"] = "exact",
    n_modes: int | None = None,
) -> None:
    """Merge the training positives' rationales into a tree of decision modes.

    Parameters
    ----------
    tree
        The file to write.
    n_modes
        The number of top modes of an exact tree. By default the data decide.
    """
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.rationales import Rationales
    from clearwood.modes.tree import ModeTree

    index = ImageSet.load(images).index
    train = Rationales.load(rationales, category)[index["train"].to_numpy()]
    x, g = train.vectors(method, scale := train.scale())
    ModeTree(method, n_modes).fit(x, g, train.score, index["label"][index["train"]] == category).save(tree, scale=scale)


if __name__ == "__main__":
    stage.run(merge_tree)
