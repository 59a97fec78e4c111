import shutil
from pathlib import Path
from typing import Literal

from clearwood import stage


def train_cnn(
    *,
    trunk: Path,
    images: Path,
    pixels: Path,
    network: Path,
    trunk_maps: Path | None = None,
    recipe: Literal["parts", "paper", "ordinary"] = "parts",
    layers: Literal["auto", "all", "head"] = "auto",
    epochs: int | None = None,
    batch_size: int = 32,
    learning_rate: float = 0.002,
    filter_weight: float = 1.0,
    hidden: int = 128,
    dropout: float = 0.3,
    seed: int = 0,
) -> None:
    """Fine-tune the revised network. A killed run resumes from a checkpoint beside its output.

    Parameters
    ----------
    network
        The file to write.
    trunk_maps
        The array file to write for a frozen trunk's maps, which dump_rationales can reuse.
    recipe
        "parts" starts filters as part detectors; "paper" has both masks and the loss as published; "ordinary" neither.
    layers
        What to train. "auto" is all layers on a GPU, and the head on a CPU.
    epochs
        By default enough for 80 steps, and at least 3.
    filter_weight
        The weight of the filter loss in the first epoch; it falls as 1 / epoch.
    hidden
        The width of the two FC layers.
    """
    from clearwood.arrays import ArrayRows
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.training import Settings, train
    from clearwood.cnn.trunk import Trunk

    settings = Settings(recipe, layers, epochs, batch_size, learning_rate, filter_weight, hidden, dropout, seed)
    scratch = network.with_name(f".{network.name}.checkpoint")
    train(Trunk.load(trunk), ImageSet.load(images), ArrayRows(pixels), settings, scratch, trunk_maps).save(network)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    stage.run(train_cnn)
