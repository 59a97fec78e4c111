from pathlib import Path

from clearwood import stage


def draw_cnn(
    *,
    tree: Path,
    rationales: Path,
    images: Path,
    parts: Path,
    pixels: Path,
    maps: Path,
    network: Path,
    scores: list[Path],
    category: str,
    figures: Path,
    section: Path,
    title: str = "",
) -> None:
    """Draw one tree's figures, and its section of the report.

    Parameters
    ----------
    figures
        The folder to write, with each figure as PDF and PNG.
    section
        The JSON file to write for write_report.
    """
    import pandas as pd

    from clearwood import store
    from clearwood.arrays import ArrayRows
    from clearwood.cnn.study import Study
    from clearwood.files import atomic_folder, write_json
    from clearwood.report.cnn_section import cnn_section

    study = Study.load(tree, rationales, images, parts, category)
    scored = pd.concat(map(pd.read_parquet, scores))
    centres = store.load_header(network, "a network")["centres"]
    with atomic_folder(figures) as folder:
        write_json(
            cnn_section(title or category, study, ArrayRows(pixels), ArrayRows(maps), centres, scored, folder), section
        )


if __name__ == "__main__":
    stage.run(draw_cnn)
