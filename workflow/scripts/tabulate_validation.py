from pathlib import Path

from clearwood import stage


def tabulate_validation(*, errors: list[Path], table: Path) -> None:
    """Pool the outputs of cross_validate into each model's RMSE, with its spread over the repeats."""
    import pandas as pd

    from clearwood.files import write_csv
    from clearwood.spatial.validation import summarise

    write_csv(summarise(pd.concat(map(pd.read_parquet, errors))), table)


if __name__ == "__main__":
    stage.run(tabulate_validation)
