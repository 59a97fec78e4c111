"""One tree's section of the report."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from clearwood.arrays import ArrayRows
from clearwood.cnn.study import Study
from clearwood.report import cnn_figures
from clearwood.report.drawing import Block, data_uri, figure_block, table_block

TREE_DEPTH = 3
PICKABLE = 8


def cnn_section(
    title: str,
    study: Study,
    pixels: ArrayRows,
    maps: ArrayRows,
    centres: list[float],
    scores: pd.DataFrame,
    folder: Path,
) -> dict[str, Any]:
    """Write the figures into `folder`, and return the section's summary and blocks."""
    top = scores.query("method == 'exact' and images == 'test' and layer == '2nd'").iloc[0]
    modes = study.describe()
    summary = (
        f"The network is right on {top['cnn_accuracy']:.1%} of the test images. Its decisions fall into {len(modes)} "
        f"mode{'s' * (len(modes) > 1)}, whose contributions overlap the true ones by {top['true_fitness']:.0%}. "
        f"The largest mode holds {modes['size'][0] / modes['size'].sum():.0%} of the positives "
        f"and rests on {modes['description'][0]}."
    )
    caption = "The tree of decision modes. Open a mode to see the finer ones within it."
    blocks = [
        {
            "kind": "tree",
            "caption": caption,
            "nodes": _branches(study, pixels, study.tree.top_[:16], "Mode ", TREE_DEPTH),
        },
        figure_block(
            cnn_figures.tree(study, pixels), folder, "tree", "The top of the tree, with each mode's most typical image."
        ),
        figure_block(
            cnn_figures.modes(study, pixels), folder, "modes", "Each top mode's typical images, and its parts' shares."
        ),
        {
            "kind": "picker",
            "caption": "Explain a test image",
            "choices": _choices(study, pixels, maps, centres, folder),
        },
        figure_block(cnn_figures.parts(study, pixels), folder, "parts", "What each part's weightiest filters fire on."),
        figure_block(
            cnn_figures.fidelity(scores),
            folder,
            "fidelity",
            "Fidelity on test images. One mode and random groups are the baselines.",
        ),
    ]
    return {"title": title, "summary": summary, "blocks": blocks}


def _branches(study: Study, pixels: ArrayRows, nodes: np.ndarray, prefix: str, depth: int) -> list[Block]:
    if not depth or not len(nodes):
        return []
    return [
        {
            "name": f"{prefix}{row['mode']}",
            "text": f"{row['size']} images, {row['filters']} filters: {row['description']}",
            "source": data_uri(
                Image.fromarray(cnn_figures.strip(pixels[study.rows[study.typical(row["node"], 6)]])).reduce(2)
            ),
            "nodes": _branches(
                study, pixels, study.tree.hierarchy_.children(row["node"]), f"{prefix}{row['mode']}.", depth - 1
            ),
        }
        for _, row in study.describe(nodes).iterrows()
    ]


def _choices(study: Study, pixels: ArrayRows, maps: ArrayRows, centres: list[float], folder: Path) -> list[Block]:
    """Explain the first test images of each mode in turn, and the one with the lowest score."""
    paths = study.paths().query("images == 'test'")
    first = paths.query("step == 1")
    in_turn = first.groupby("mode").cumcount().sort_values(kind="stable").index[: PICKABLE - 1]
    choices = []
    for number, image in enumerate(dict.fromkeys([*in_turn, first["score"].idxmin()]), 1):
        crop, top_maps = pixels[study.rows[[image]]][0], maps[study.rows[[image]]][0]
        figure = cnn_figures.explanation(study, image, first.loc[image], crop, top_maps, centres)
        steps = paths.loc[[image]].drop(columns=["image", "images", "score", "mode"]).round(2)
        blocks = [
            figure_block(
                figure,
                folder,
                f"image-{number}",
                "Where the filters fire, and what each part adds in the image's top mode.",
            ),
            table_block(
                steps, "Its path from coarse to fine. Unusual is the share of a node's own images that fit it better."
            ),
        ]
        choices.append(
            {"name": first.loc[image, "image"], "source": data_uri(Image.fromarray(crop).reduce(2)), "blocks": blocks}
        )
    return choices
