from pathlib import Path
from typing import Literal

from clearwood import stage
from clearwood.errors import InputError


def map_places(
    *,
    stations: Path,
    forest: Path,
    rules: Path,
    mapped: Path,
    places: Path | None = None,
    layer_names: tuple[str, ...] = (),
    layer_files: tuple[Path, ...] = (),
    decimal: Literal[".", ","] | None = None,
    level: float = 0.9,
) -> None:
    """Predict new places, with intervals, the rules that fire, and a flag for those far outside the training data.

    Parameters
    ----------
    mapped
        The file to write: CSV for --places, GeoTIFF for layers.
    places
        A table or point layer with the coordinates and predictors.
    layer_names
        The predictors, each with its GeoTIFF in --layer-files.
    level
        The share of new observations that the intervals should cover.
    """
    from clearwood.rules.ruleset import RuleSet
    from clearwood.spatial.mapping import Mapper
    from clearwood.spatial.model import Model
    from clearwood.spatial.stations import Stations

    mapper = Mapper(Stations.load(stations), Model.load(forest), RuleSet.load(rules), level, stage.threads())
    if places:
        mapper.map_table(places, mapped, decimal)
    elif layer_files and len(layer_files) == len(layer_names):
        mapper.map_layers(dict(zip(layer_names, layer_files, strict=True)), mapped)
    else:
        raise InputError("Give --places, or as many --layer-files as --layer-names.")


if __name__ == "__main__":
    stage.run(map_places)
