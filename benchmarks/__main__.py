"""Run the benchmarks, and put their rows into results.csv: python -m benchmarks [SUITE ...]"""

import importlib
import sys
from pathlib import Path

import pandas as pd

SUITES = [
    "forest_speed",
    "forest_accuracy",
    "rules",
    "rule_stability",
    "modes",
    "cnn_speed",
    "cnn_gpu",
    "cnn_quality",
    "workflow",
]
RESULTS = Path(__file__).with_name("results.csv")


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"There is no suite {unknown}. Choose from {SUITES}.")
    for name in names or SUITES:
        rows = []
        for row in importlib.import_module(f"benchmarks.{name}").run():
            print(*row.cells().values(), sep=" | ", flush=True)
            rows.append({"suite": name} | row.cells())
        if not rows:
            print(f"{name} cannot run on this machine, and keeps its rows.")
            continue
        kept = [pd.read_csv(RESULTS, dtype=str).query("suite != @name")] if RESULTS.exists() else []
        table = pd.concat([*kept, pd.DataFrame(rows)])
        table.sort_values("suite", key=lambda suites: suites.map(SUITES.index), kind="stable").to_csv(
            RESULTS, index=False
        )


if __name__ == "__main__":
    main(sys.argv[1:])
