"""Figures of a tree of decision modes."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from clearwood.arrays import ArrayRows
from clearwood.cnn.study import Study
from clearwood.report.drawing import COLOURS, GREY, WIDTH, styled

PATCH = 72
MOST_PARTS = 8


def shares_of(row: pd.Series) -> pd.Series:
    """Pick the parts' shares out of a row of a table."""
    return row.filter(regex="^share of ").rename(lambda name: name.removeprefix("share of ")).astype(float)


def strip(pictures: Any) -> np.ndarray:
    """Set pictures side by side, with white between them."""
    return np.hstack(
        [np.pad(picture, ((0, 0), (0, len(picture) // 30), (0, 0)), constant_values=255) for picture in pictures]
    )


@styled
def tree(study: Study, pixels: ArrayRows) -> Figure:
    """Draw the top modes and their children, each as its most typical image."""
    shape, top = study.tree.hierarchy_, study.tree.top_[:MOST_PARTS]
    figure = Figure((WIDTH, WIDTH * 3.9 / max(2 * len(top), 8)))
    axes = figure.subplots()

    def draw(node: int, x: float, y: float, parent: tuple[float, float], label: str) -> None:
        axes.plot([parent[0], parent[0], x, x], [parent[1], y + 0.6, y + 0.6, y], color=GREY, zorder=-1)
        axes.imshow(pixels[study.rows[study.typical(node, 1)]][0], extent=(x - 0.45, x + 0.45, y - 0.45, y + 0.45))
        axes.text(
            x, y - 0.5, f"{label}{shape.sizes[node]} images", ha="center", va="top", size=7, backgroundcolor="white"
        )

    for place, node in enumerate(top):
        draw(node, 2 * place + 1, 1.6, (len(top), 2.4), f"Mode {place + 1}: ")
        for side, child in enumerate(shape.children(node)):
            draw(child, 2 * place + 0.5 + side, 0, (2 * place + 1, 1.6), "")
    axes.text(len(top), 2.45, f"All {shape.leaves} training positives", ha="center")
    axes.set(xlim=(0, 2 * len(top)), ylim=(-0.9, 2.8))
    axes.axis("off")
    return figure


@styled
def modes(study: Study, pixels: ArrayRows) -> Figure:
    table = study.describe().head(MOST_PARTS)
    figure = Figure((WIDTH, 0.5 + 1.15 * len(table)))
    axes = figure.subplots(len(table), 2, width_ratios=[3, 1], squeeze=False)
    for (pictures, bars), (_, row) in zip(axes, table.iterrows(), strict=True):
        _show(
            pictures,
            strip(pixels[study.rows[study.typical(row["node"], 6)]]),
            f"Mode {row['mode']}: {row['size']} images",
        )
        _bars(bars, shares_of(row))
    axes[-1, 1].set_xlabel("Share of the score")
    return figure


@styled
def parts(study: Study, pixels: ArrayRows) -> Figure:
    """Draw, for each part, what its ten weightiest filters fire on most. No image is used twice in a row."""
    dumped = study.dumped
    members = {name: marks for name, marks in study.parts.members.items() if marks.any()}
    figure = Figure((WIDTH, 0.1 + 0.95 * max(len(members), 1)))
    weight = np.abs(dumped.contribution).mean(axis=0)
    for place, (name, marks) in enumerate(members.items()):
        patches, used = [], np.zeros(len(study.rows), bool)
        for f in np.flatnonzero(marks)[np.argsort(-weight[marks])[:10]]:
            used[image := np.where(used, -np.inf, dumped.peak_value[:, f]).argmax()] = True
            patches.append(_patch(pixels[study.rows[[image]]][0], dumped.peak_x[image, f], dumped.peak_y[image, f]))
        _show(figure.add_subplot(len(members), 1, place + 1), strip(patches), f"{name}: {marks.sum()} filters")
    return figure


@styled
def fidelity(scores: pd.DataFrame) -> Figure:
    figure = Figure((WIDTH, 2.7))
    cuts = scores.query("layer == '' and images == 'test'")
    measures = {
        "true_fitness": "Overlap with true contributions (0 to 1)",
        "error": "Prediction error (share of range)",
        "accuracy": "Accuracy (0 to 1)",
    }
    for axes, (measure, label) in zip(figure.subplots(1, 3), measures.items(), strict=True):
        for method, style in {"exact": "o-", "paper": "s-", "random": "^:", "single": "D"}.items():
            rows = cuts[cuts["method"] == method]
            axes.plot(rows["modes"], rows[measure], style, markersize=3, label=method)
        axes.set(xscale="log", xlabel="Number of modes", ylabel=label)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    axes.axhline(cuts["cnn_accuracy"].iloc[0], color=GREY, linestyle="--", label="the CNN", zorder=0)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.002))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


@styled
def explanation(study: Study, image: int, row: pd.Series, crop: np.ndarray, maps: np.ndarray, centres: Any) -> Figure:
    """Draw an image, its summed top maps, its parts' patches and their shares in its top mode."""
    figure = Figure((WIDTH, 2.2))
    photo, heat, patches, bars = figure.subplots(1, 4, width_ratios=[1, 1, 1, 1.1])
    figure.suptitle(f"{Path(row['image']).name[:70]}: score {row['score']:.1f}, mode {row['mode']}", x=0.01, ha="left")
    _show(photo, crop, "Image")
    _show(heat, crop, "Activation")
    step = centres[1] - centres[0]
    low, high = (len(crop) * edge for edge in (centres[0] - 2.5 * step, centres[-1] + 2.5 * step))
    total = np.pad(maps.sum(axis=1, dtype=float).reshape(len(centres), -1), 2)
    heat.imshow(total, cmap="inferno", alpha=0.7, extent=(low, high, high, low), interpolation="bicubic", vmin=0)
    heat.set(xlim=(0, len(crop)), ylim=(len(crop), 0))

    shares, seen = shares_of(row), study.sightings(image)
    _show(patches, np.full_like(crop, 255), "Parts seen")
    for place, name in enumerate(sorted(seen, key=lambda name: -abs(shares[name]))[:4]):
        corner = patches.inset_axes((place % 2 * 0.5, 0.5 - place // 2 * 0.52, 0.42, 0.4))
        _show(corner, _patch(crop, *seen[name]), textwrap.shorten(name, 16, placeholder="…"), size=7, pad=2)
    _bars(bars, shares)
    bars.set_xlabel("Share of the score")
    return figure


def _patch(crop: np.ndarray, x: float, y: float) -> np.ndarray:
    left, top = (int(np.clip(at * len(crop) - PATCH / 2, 0, len(crop) - PATCH)) for at in (x, y))
    return crop[top : top + PATCH, left : left + PATCH]


def _show(axes: Axes, picture: np.ndarray, title: str, **style: Any) -> None:
    axes.imshow(picture)
    axes.set_title(title, loc="left", **style)
    axes.set_anchor("W")
    axes.axis("off")


def _bars(axes: Axes, shares: pd.Series) -> None:
    shares = shares[shares.abs().rank(ascending=False, method="first") <= MOST_PARTS]
    axes.barh(
        range(len(shares)), shares, color=np.where(shares < 0, COLOURS[5], COLOURS[0]), tick_label=list(shares.index)
    )
    axes.set(xlim=(min(0, shares.min()), 1), ylim=(len(shares) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
