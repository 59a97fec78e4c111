"""One station table's section of the report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from clearwood.report import spatial_figures as draw
from clearwood.report.drawing import figure_block, number, table_block
from clearwood.rules.ruleset import RuleSet
from clearwood.spatial.stations import Stations


@dataclass
class Results:
    """What the spatial stages stored. The lists hold RF-GLS, then RF."""

    stations: Stations
    variogram: pd.DataFrame
    rules: RuleSet
    table1: pd.DataFrame
    predictions: pd.DataFrame
    importance: list[pd.DataFrame]
    dependence: list[pd.DataFrame]
    selected: list[RuleSet]
    validation: pd.DataFrame
    comparison: pd.DataFrame


def spatial_section(title: str, results: Results, folder: Path) -> dict[str, Any]:
    """Write the figures into `folder`, and return the section's summary and blocks."""
    stations, rules = results.stations, results.rules
    errors = results.validation.query("scheme == 'random'").set_index("model")["rmse"]
    subject = f"{stations.label(str(stations.y.name))} in {len(stations.y):,} rows"
    accuracy = (
        "In cross-validation the default predictor's error is "
        f"{number(errors['default predictor'])}, against {number(errors['RF'])} for an ordinary forest and "
        f"{number(errors['kriging'])} for kriging."
    )
    blocks = [figure_block(draw.station_map(stations), folder, "stations", "The stations.")]
    if len(rules.conditions):
        summary = (
            f"{subject} depends most on {', '.join(results.importance[0]['predictor'].head(3))}. {accuracy} "
            f"The first of its {len(rules.conditions)} rules is {rules.table()['condition'][0]}."
        )
        start = f"The short list, with where each rule holds. Effects add to a base of {number(rules.weights.base[0])}."
        blocks.append(figure_block(draw.rule_maps(rules, stations), folder, "rules", start))
    else:
        summary = f"For {subject}, no rule stands out from luck, so the short list is empty. {accuracy}"
    blocks += [
        figure_block(
            draw.importance(results.importance), folder, "importance", "Permutation importance for each forest's mean."
        ),
        figure_block(
            draw.dependence(results.dependence, stations),
            folder,
            "dependence",
            "Partial dependence on the main predictors.",
        ),
        figure_block(
            draw.predictions(results.predictions, stations),
            folder,
            "predictions",
            "Predicted against observed, at the test stations.",
        ),
        table_block(results.table1, "Error at the test stations, and variance explained in per cent."),
        figure_block(
            draw.variogram(results.variogram, stations), folder, "variogram", "What RF-GLS leaves for kriging."
        ),
        figure_block(
            draw.validation(results.validation, stations),
            folder,
            "validation",
            "Folds of random sites, and of blocks of land. Whiskers are one deviation over the repeats.",
        ),
        figure_block(
            draw.comparison(results.comparison, stations), folder, "comparison", "The rule methods, cross-validated."
        ),
        *(
            table_block(listed.table().head(10), f"inTrees' first ten rules from {name}.")
            for name, listed in zip(draw.FORESTS, results.selected, strict=True)
        ),
    ]
    return {"title": title, "summary": summary, "blocks": blocks}
