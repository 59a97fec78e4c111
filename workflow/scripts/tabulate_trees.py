from pathlib import Path

from clearwood import stage


def tabulate_trees(
    *,
    scores: list[Path],
    network: list[str],
    dataset: list[str],
    table1: Path,
    table2: Path,
    table3: Path,
    table4: Path,
    fidelity: Path,
) -> None:
    """Write the CNN paper's Tables 1 to 4, and fidelity by number of modes.

    Parameters
    ----------
    scores
        Outputs of evaluate_tree. Give --network and --dataset once for each, in the same order.
    """
    import pandas as pd

    from clearwood.files import write_csv
    from clearwood.modes import tables

    every = pd.concat(
        [
            pd.read_parquet(path).assign(network=net, dataset=data)
            for path, net, data in zip(scores, network, dataset, strict=True)
        ],
        ignore_index=True,
    )
    write_csv(tables.nodes_per_layer(every), table1)
    write_csv(tables.part_errors(every), table2)
    write_csv(tables.fitness(every), table3)
    write_csv(tables.accuracy_and_error(every), table4)
    write_csv(tables.fidelity(every), fidelity)


if __name__ == "__main__":
    stage.run(tabulate_trees)
