"""Figures of a spatial study."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from clearwood.report.drawing import COLOURS, GREY, WIDTH, number, styled
from clearwood.rules.ruleset import RuleSet
from clearwood.spatial.stations import Stations

FORESTS = ("RF-GLS", "RF")
MOST_POINTS = 20_000
MOST_RULES = 12


@styled
def station_map(stations: Stations) -> Figure:
    figure = Figure((WIDTH, 4.8))
    axes, rows = figure.subplots(), _sample(len(stations.y))
    x, y = _positions(stations, axes)
    for label, marker, chosen in (
        ("training", "o", rows[~stations.test[rows]]),
        ("test", "X", rows[stations.test[rows]]),
    ):
        style = _dots(len(rows), 2 if label == "test" else 1) | {"vmin": stations.y.min(), "vmax": stations.y.max()}
        dots = axes.scatter(x[chosen], y[chosen], c=stations.y.iloc[chosen], marker=marker, **style)
        axes.scatter([], [], color="black", marker=marker, label=label)
    axes.set(xlabel=stations.label(stations.coords[0]), ylabel=stations.label(stations.coords[1]))
    axes.locator_params(nbins=5)
    figure.colorbar(dots, label=stations.label(str(stations.y.name)), shrink=0.8)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@styled
def importance(tables: list[pd.DataFrame]) -> Figure:
    scaled = pd.DataFrame(
        {name: table.set_index("predictor")["importance"] for name, table in zip(FORESTS, tables, strict=True)}
    )
    scaled = (scaled / scaled.max().where(scaled.max() > 0, 1)).sort_values(list(FORESTS), ascending=False).head(20)
    figure = Figure((WIDTH, 1 + 0.22 * len(scaled)))
    _paired_bars(axes := figure.subplots(), scaled, "Rise in held-out squared error when shuffled (largest = 1)")
    axes.legend(loc="lower right")
    return figure


@styled
def dependence(tables: list[pd.DataFrame], stations: Stations) -> Figure:
    names = [name for name in tables[0]["predictor"].unique() if stations.X[name].nunique() > 1][:6]
    lines = max(1, -(-len(names) // 3))
    figure = Figure((WIDTH, 0.4 + 2 * lines))
    for place, name in enumerate(names):
        axes = figure.add_subplot(lines, 3, place + 1, sharey=figure.axes[0] if place else None)
        numeric = pd.api.types.is_numeric_dtype(stations.X[name])
        for forest, table, marker in zip(FORESTS, tables, "os", strict=True):
            curve = table[table["predictor"] == name]
            values = curve["value"].astype(float) if numeric else curve["value"]
            axes.plot(
                values,
                curve["mean"],
                marker=marker,
                markersize=2.5 if numeric else 5,
                linestyle="-" if numeric else "",
                label=forest,
            )
        if numeric:
            axes.xaxis.set_major_locator(MaxNLocator(3))
        else:
            axes.tick_params("x", labelrotation=60, labelsize=7)
        axes.set_xlabel(stations.label(name))
    figure.supylabel(f"Mean of {stations.label(str(stations.y.name))}", size=8.5)
    if names:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


@styled
def predictions(table: pd.DataFrame, stations: Stations) -> Figure:
    figure, table = Figure((WIDTH, 2.7)), table.iloc[_sample(len(table))]
    label = stations.label(str(stations.y.name))
    for axes, name in zip(figure.subplots(1, 3, sharex=True, sharey=True), table.columns[-3:], strict=True):
        axes.scatter(table["observed"], table[name], **_dots(8 * len(table)))
        axes.axline((stations.y.mean(),) * 2, slope=1, color=GREY, zorder=0)
        axes.set(title=name)
        axes.locator_params(nbins=3)
    figure.axes[0].set_ylabel("Predicted")
    figure.supxlabel(f"Observed {label}", size=8.5)
    return figure


@styled
def variogram(table: pd.DataFrame, stations: Stations) -> Figure:
    figure = Figure((WIDTH, 2.8))
    axes = figure.subplots()
    axes.plot(table["distance"], table["semivariance"], "o", label="residuals of RF-GLS")
    axes.plot(table["distance"], table["fitted"], label="maximum-likelihood fit")
    length = "km" if stations.geographic else stations.units.get(stations.coords[0], f"units of {stations.coords[0]}")
    unit = stations.units.get(str(stations.y.name), f"units of {stations.y.name}")
    axes.set(xlabel=f"Distance ({length})", ylabel=f"Semivariance\n({unit}, squared)", xlim=(0, None), ylim=(0, None))
    axes.legend(loc="lower right")
    return figure


@styled
def rule_maps(rules: RuleSet, stations: Stations) -> Figure:
    table, rows = rules.table().head(MOST_RULES), _sample(len(stations.y), MOST_POINTS // 5)
    fired = rules.fired(stations.X[rules.columns.names].iloc[rows]).astype(bool)
    lines = -(-len(table) // 2)
    figure = Figure((WIDTH, 1.35 * lines))
    grid = figure.add_gridspec(lines, 4, width_ratios=[1, 1.3] * 2)
    for place, rule in enumerate(table.itertuples()):
        axes, words = (figure.add_subplot(grid[place // 2, 2 * (place % 2) + side]) for side in (0, 1))
        x, y = (values[rows] for values in _positions(stations, axes))
        adds = rules.weights.effects[place, 0]
        colours = np.where(fired[:, place], COLOURS[5 if adds < 0 else 0], "#DDDDDD")
        axes.scatter(x, y, c=colours, **_dots(20 * len(rows)))
        condition = "\nand ".join(textwrap.fill(atom, 28) for atom in rule.condition.split(" & "))
        effect = (
            f"{'lower' if adds < 0 else 'higher'} by {number(abs(adds))} {stations.units.get(str(stations.y.name), '')}"
        )
        words.text(0, 0.5, f"{rule.rule}. Where {condition}\n({rule.freq:.0%} of rows):\n{effect}", va="center", size=8)
        axes.axis("off")
        words.axis("off")
    return figure


@styled
def validation(table: pd.DataFrame, stations: Stations) -> Figure:
    figure = Figure((WIDTH, 2.8))
    rmse, spread = (
        table.pivot_table(name, "model", "scheme", sort=False, dropna=False) for name in ("rmse", "rmse_sd")
    )
    _paired_bars(
        axes := figure.subplots(), rmse, f"Cross-validated RMSE of {stations.label(str(stations.y.name))}", spread
    )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


@styled
def comparison(table: pd.DataFrame, stations: Stations) -> Figure:
    figure, first = Figure((WIDTH, 2.8)), table[table["n_quantiles"] == table["n_quantiles"].iloc[0]]
    labels = {
        "rmse": f"RMSE of {stations.label(str(stations.y.name))}",
        "fidelity": "Fidelity to the forest (R²)",
        "stability": "Stability (0 to 1)",
    }
    for axes, (measure, label) in zip(figure.subplots(1, 3, sharey=True), labels.items(), strict=True):
        _paired_bars(
            axes, first.pivot_table(measure, "method", "forest", sort=False, dropna=False), textwrap.fill(label, 30)
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _paired_bars(axes: Axes, table: pd.DataFrame, label: str, spread: pd.DataFrame | None = None) -> None:
    for side, name in enumerate(table.columns):
        errors = None if spread is None else spread[name].reindex(table.index).fillna(0)
        axes.barh(np.arange(len(table)) + 0.4 * side - 0.2, table[name], 0.38, xerr=errors, label=name)
    axes.set_yticks(range(len(table)), list(table.index))
    axes.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
    axes.locator_params("x", nbins=4)


def _positions(stations: Stations, axes: Axes) -> tuple[np.ndarray, np.ndarray]:
    """Return where to draw each station, and give `axes` true proportions."""
    x, y = stations.X[stations.coords].to_numpy().T
    axes.set_aspect(1 / max(np.cos(np.radians(y.mean())), 0.1) if stations.geographic else 1)
    return x % 360 if stations.geographic and np.ptp(x % 360) < np.ptp(x) - 1 else x, y


def _sample(rows: int, most: int = MOST_POINTS) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:most]


def _dots(count: int, size: float = 1) -> dict[str, Any]:
    return {"s": size * float(np.clip(20_000 / count, 1.5, 28)), "linewidths": 0, "rasterized": count > 5_000}
