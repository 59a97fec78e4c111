"""Whole commands as users meet them, and each stage at the usual size and at ten times that."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks.common import ROOT, SHARED, Row, seconds, simulate, snakemake


def stage_costs(folder: Path) -> pd.DataFrame:
    """Return each stage's seconds and peak memory, from Snakemake's benchmark files."""
    jobs = [
        pd.read_csv(path, sep="\t").assign(stage=path.name.partition(".")[0])
        for path in folder.glob("results/**/benchmarks/*.tsv")
    ]
    return pd.concat(jobs).groupby("stage").agg({"s": "sum", "max_rss": "max"})


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=f"{name}/compiled"):
        folder = Path(name)
        yield Row("default run, nothing compiled yet", "s", snakemake(folder / "cold", {}))
        yield Row("default run, warm", "s", snakemake(folder / "warm", {}))
        yield Row("a run with nothing to do", "s", min(snakemake(folder / "warm", {}) for _ in range(3)))
        commands = [[sys.executable, script, "--help"] for script in ROOT.glob("workflow/scripts/*.py")]
        yield Row("the slowest --help", "s", max(seconds(subprocess.check_output, command) for command in commands))
        if SHARED.is_dir():
            croatia = {"name": "croatia", "kind": "croatia", "path": str(SHARED / "data/croatia/stfdf.rda")}
            tables = [f"results/spatial/croatia/table{number}.csv" for number in (1, 2)]
            yield Row(
                "Croatia from the file to Tables 1 to 3, warm",
                "s",
                snakemake(folder / "croatia", {"spatial": {"datasets": [croatia]}}, *tables),
            )

        X, y = simulate(2_110, seed=7, predictors=13)
        X.assign(response=y).to_csv(folder / "large.csv", index=False)
        table = {
            "name": "large",
            "kind": "table",
            "path": str(folder / "large.csv"),
            "response": "response",
            "coords": ["east", "north"],
        }
        larger = {
            "cnn": {"datasets": [{"name": "large", "kind": "synthetic", "count": 2_400}]},
            "spatial": {"datasets": [table]},
        }
        snakemake(folder / "large", larger)
        usual, large = stage_costs(folder / "warm"), stage_costs(folder / "large")
        for stage in usual.index:
            yield Row(f"{stage}, default size", "s", usual["s"][stage], "ten times the size", large["s"][stage])
            yield Row(
                f"{stage}, default size", "MB", usual["max_rss"][stage], "ten times the size", large["max_rss"][stage]
            )
