from pathlib import Path

from clearwood import stage


def draw_spatial(
    *,
    stations: Path,
    rf_gls: Path,
    rules: Path,
    table1: Path,
    predictions: Path,
    importance: list[Path],
    dependence: list[Path],
    selected: list[Path],
    validation: Path,
    comparison: Path,
    figures: Path,
    section: Path,
    title: str = "Stations",
) -> None:
    """Draw one table's figures, and its section of the report.

    Parameters
    ----------
    importance
        Like --dependence and --selected, give it twice: for RF-GLS, then for RF.
    figures
        The folder to write, with each figure as PDF and PNG.
    section
        The JSON file to write for write_report.
    """
    from clearwood.files import atomic_folder, read_csv, write_json
    from clearwood.report.spatial_section import Results, spatial_section
    from clearwood.rules.ruleset import RuleSet
    from clearwood.spatial.inspection import variogram
    from clearwood.spatial.model import Model
    from clearwood.spatial.stations import Stations

    results = Results(
        stations=Stations.load(stations),
        variogram=variogram(Model.load(rf_gls)),
        rules=RuleSet.load(rules),
        table1=read_csv(table1),
        predictions=read_csv(predictions),
        importance=[read_csv(path, "predictor") for path in importance],
        dependence=[read_csv(path, "predictor", "value") for path in dependence],
        selected=[RuleSet.load(path) for path in selected],
        validation=read_csv(validation),
        comparison=read_csv(comparison),
    )
    with atomic_folder(figures) as folder:
        write_json(spatial_section(title, results, folder), section)


if __name__ == "__main__":
    stage.run(draw_spatial)
