from pathlib import Path

from clearwood import stage


def explain_images(
    *, tree: Path, rationales: Path, images: Path, parts: Path, category: str, modes: Path, paths: Path
) -> None:
    """Describe the top modes by their parts, and follow every positive down the tree.

    Parameters
    ----------
    modes
        The CSV file to write, with a row per top mode.
    paths
        The CSV file to write, with a row per image and step.
    """
    from clearwood.cnn.study import Study
    from clearwood.files import write_csv

    study = Study.load(tree, rationales, images, parts, category)
    write_csv(study.describe(), modes)
    write_csv(study.paths(), paths)


if __name__ == "__main__":
    stage.run(explain_images)
