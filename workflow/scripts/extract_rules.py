from pathlib import Path

from clearwood import stage


def extract_rules(*, stations: Path, forest: Path, extracted: Path, max_depth: int = 3) -> None:
    """Collect the distinct conditions on the paths of a forest's trees.

    Parameters
    ----------
    extracted
        The file to write.
    max_depth
        The most comparisons in a condition.
    """
    import numpy as np

    from clearwood.rules.candidates import Candidates
    from clearwood.rules.extraction import extract
    from clearwood.spatial.model import Model
    from clearwood.spatial.stations import Stations

    data, model = Stations.load(stations), Model.load(forest)
    matrix = model.columns.encode(data.X[~data.test])
    conditions = extract(model.plain_nodes(), model.columns, np.isnan(matrix).any(axis=0), max_depth).distinct()
    Candidates(model.columns, conditions, matrix, data.y[~data.test].to_numpy()).save(extracted)


if __name__ == "__main__":
    stage.run(extract_rules)
