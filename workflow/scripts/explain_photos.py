from pathlib import Path

from clearwood import stage


def explain_photos(
    *, network: Path, tree: Path, parts: Path, category: str, photos: list[Path], explained: Path
) -> None:
    """Explain new photographs with a stored network and tree.

    Parameters
    ----------
    photos
        Files or folders.
    explained
        The folder to write: photos.csv, and a picture of each photograph.
    """
    from clearwood.cnn.explainer import Explainer
    from clearwood.files import atomic_folder, write_csv

    with atomic_folder(explained) as folder:
        write_csv(
            Explainer.from_files(network, tree, parts, category).explain(photos, pictures=folder), folder / "photos.csv"
        )


if __name__ == "__main__":
    stage.run(explain_photos)
