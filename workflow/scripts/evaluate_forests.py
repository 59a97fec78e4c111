from pathlib import Path

from clearwood import stage


def evaluate_forests(*, stations: Path, rf: Path, rf_gls: Path, table1: Path, predictions: Path) -> None:
    """Write the spatial paper's Table 1: each forest's error on the test stations.

    Parameters
    ----------
    predictions
        The CSV file to write, with a row per test station.
    """
    import pandas as pd

    from clearwood.files import write_csv
    from clearwood.spatial.model import Model
    from clearwood.spatial.stations import Stations
    from clearwood.spatial.validation import accuracy

    data = Stations.load(stations)
    X, y = data.X[data.test], data.y[data.test]
    rivals = {"RF-GLS": (rf_gls, False), "RF-GLS + kriging": (rf_gls, True), "RF": (rf, False)}
    predicted = {
        name: Model.load(path).predict(X, krige, stage.threads()).value for name, (path, krige) in rivals.items()
    }
    write_csv(pd.DataFrame({"forest": name} | accuracy(y, values) for name, values in predicted.items()), table1)
    write_csv(X[data.coords].assign(observed=y, **predicted), predictions, digits=None)


if __name__ == "__main__":
    stage.run(evaluate_forests)
