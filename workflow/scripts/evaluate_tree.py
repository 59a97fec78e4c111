from pathlib import Path

from clearwood import stage


def evaluate_tree(
    *, tree: Path, rationales: Path, images: Path, parts: Path, falls: Path, category: str, scores: Path, seed: int = 0
) -> None:
    """Score a tree by layer and by number of modes, on training and test images.

    Parameters
    ----------
    scores
        The Parquet file to write.
    """
    import pandas as pd

    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.naming import Parts
    from clearwood.cnn.rationales import Rationales
    from clearwood.files import write_parquet
    from clearwood.modes.metrics import Split, evaluate
    from clearwood.modes.tree import ModeTree

    fitted = ModeTree.load(tree)
    index = ImageSet.load(images).index
    dumped = Rationales.load(rationales, category)
    train, positive = index["train"].to_numpy(), (index["label"] == category).to_numpy()
    true_parts = pd.read_parquet(falls).to_numpy()

    splits = []
    for rows in (train, ~train):
        own = dumped[rows]
        x, g = own.vectors(fitted.method, fitted.extras_["scale"])
        splits.append(
            Split(x, g, own.score.astype(float), positive[rows], own.contribution, true_parts[rows[positive]])
        )
    write_parquet(
        evaluate(fitted, splits[0], splits[1], Parts.load(parts).members, seed).assign(category=category), scores
    )


if __name__ == "__main__":
    stage.run(evaluate_tree)
