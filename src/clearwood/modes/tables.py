"""Lay evaluations out as the tables of Zhang, Yang, Ma and Wu, averaged over categories."""

import pandas as pd

KEYS = ["network", "dataset", "method", "images"]
FIDELITY = ["fitness", "true_fitness", "error", "accuracy", "cnn_accuracy", "filters_kept", "smallest_mode"]


def nodes_per_layer(scores: pd.DataFrame) -> pd.DataFrame:
    return _by_layer(scores.query("images == 'train'"), "modes").drop(columns=["images", "leaves"])


def part_errors(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the paper's size of the `signed` mean error, and the mean `absolute` error, per part."""
    layers = scores.query("layer not in ['', 'leaves']")
    blocks = []
    for kind in ("signed", "absolute"):
        errors = layers.filter(regex=f"^{kind} error of ").rename(columns=lambda name: name.partition(" error of ")[2])
        errors = errors.rename(
            columns=lambda name: f"{name} (part)" if name in (*KEYS, "error", "layer", "average") else name
        )
        block = pd.concat([layers[KEYS].assign(error=kind, layer=layers["layer"]), errors], axis=1)
        blocks.append(block.assign(average=errors.mean(axis=1)))
    return pd.concat(blocks).groupby([*KEYS, "error", "layer"], sort=False).mean().reset_index()


def fitness(scores: pd.DataFrame) -> pd.DataFrame:
    return _by_layer(scores, "fitness")


def accuracy_and_error(scores: pd.DataFrame) -> pd.DataFrame:
    """Return accuracy in per cent, beside the CNN's own, then the prediction error."""
    accuracy = _by_layer(scores.assign(accuracy=100 * scores["accuracy"]), "accuracy")
    accuracy.insert(len(KEYS), "CNN", 100 * _by_layer(scores, "cnn_accuracy")["2nd"])
    table = pd.concat({"accuracy": accuracy, "error": _by_layer(scores, "error")}, names=["metric"]).reset_index(
        level=0
    )
    return table[[*KEYS, "metric", *accuracy.columns[len(KEYS) :]]]


def fidelity(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the metrics by number of modes, for the numbers that all of a data set's categories have."""
    cuts = scores.query("layer == ''").assign(part_error=scores.filter(regex="^absolute error of ").mean(axis=1))
    categories = cuts.groupby(KEYS)["category"].transform("nunique")
    shared = cuts[cuts.groupby([*KEYS, "modes"])["category"].transform("size") == categories]
    return shared.groupby([*KEYS, "modes"])[[*FIDELITY, "part_error"]].mean().reset_index()


def _by_layer(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    layers = scores.query("layer != ''")
    return layers.pivot_table(metric, KEYS, "layer", sort=False).rename_axis(columns=None).reset_index()
