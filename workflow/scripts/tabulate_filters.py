from pathlib import Path

from clearwood import stage


def tabulate_filters(*, quality: list[Path], network: list[str], dataset: list[str], filters: Path) -> None:
    """Write each network's accuracy and filter quality, averaged over a data set's categories.

    Parameters
    ----------
    quality
        Outputs of measure_filters. Give --network and --dataset once for each, in the same order.
    """
    import pandas as pd

    from clearwood.files import read_json, write_csv

    every = pd.DataFrame(map(read_json, quality), dtype=float).assign(network=network, dataset=dataset)
    write_csv(every.groupby(["network", "dataset"], sort=False).mean().reset_index(), filters)


if __name__ == "__main__":
    stage.run(tabulate_filters)
