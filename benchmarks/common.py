"""What the suites share: a row of results, timers and data."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from clearwood.spatial import datasets

SHARED = Path(os.environ.get("CLEARWOOD_SHARED", "../shared")).resolve()
ROOT = Path(__file__).parents[1]


class Row(NamedTuple):
    """One figure. The table's ratio is `theirs / ours`, so above 1 is better for times and errors."""

    case: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float = np.nan

    def cells(self) -> dict[str, str]:
        numbers = {"ours": self.ours, "theirs": self.theirs, "ratio": self.theirs / (self.ours or np.nan)}
        text = {
            name: "" if np.isnan(value) else np.format_float_positional(value, 4, fractional=False, trim="-")
            for name, value in numbers.items()
        }
        return {
            "case": self.case,
            "unit": self.unit,
            "ours": text["ours"],
            "peer": self.peer,
            "theirs": text["theirs"],
            "ratio": text["ratio"],
        }


def over_seeds(case: str, shares: pd.DataFrame) -> Iterator[Row]:
    """Yield the mean of each column, from a row for each of three seeds."""
    for name, values in shares.select_dtypes("number").dropna(axis=1).items():
        each = ", ".join(f"{value:.3f}" for value in values)
        yield Row(f"{case}, {name}, mean of three seeds: {each}", "share", values.mean())


def seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 3) -> float:
    """Return the least time of several calls, which leaves out compilation."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def with_peak_memory(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call `work` in a new process, and return its result and that process's peak memory in GB. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def _measured(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e6


def r_seconds(packages: list[str], table: pd.DataFrame, before: str, timed: str) -> float:
    """Time R code on the data frame `d`; NaN if R or a package is not installed."""
    load = "".join(f"library({package});" for package in packages)
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", load], capture_output=True).returncode:
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "d.csv"), index=False)
        code = (
            f"{load} d <- read.csv('d.csv'); set.seed(1); {before}; cat('\\n', system.time({{ {timed} }})[['elapsed']])"
        )
        return float(
            subprocess.run(["Rscript", "-e", code], cwd=folder, capture_output=True, check=True).stdout.split()[-1]
        )


def snakemake_command(folder: Path, config: dict[str, Any], *words: str) -> list[str | Path]:
    """Return the command that runs the workflow in `folder` on two cores."""
    folder.mkdir(exist_ok=True)
    (overlay := folder / "overlay.json").write_text(json.dumps(config))
    places = ["--snakefile", ROOT / "Snakefile", "--directory", folder, "--configfile", overlay]
    return [sys.executable, "-m", "snakemake", *words, "--cores", "2", *places]


def snakemake(folder: Path, config: dict[str, Any], *targets: str) -> float:
    """Run the workflow, and return the seconds that it took."""
    return seconds(subprocess.check_call, snakemake_command(folder, config, *targets, "--quiet", "all"), repeats=1)


def simulate(rows: int, seed: int = 0, predictors: int = 8) -> tuple[pd.DataFrame, np.ndarray]:
    """Return Friedman's function of uniform predictors, plus an exponential field on `east` and `north`, plus noise."""
    rng = np.random.default_rng(seed)
    x, sites = rng.random((rows, predictors)), rng.random((rows, 2))
    y = (10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]) / 3 + rng.normal(
        0, 0.5, rows
    )
    for _ in range(200):
        y += 0.15 * np.cos(sites @ (5 * rng.normal(size=2) / abs(rng.normal())) + rng.uniform(0, 2 * np.pi))
    return pd.DataFrame(x).add_prefix("v").assign(east=sites[:, 0], north=sites[:, 1]), y


class Table(NamedTuple):
    name: str
    X: pd.DataFrame
    y: np.ndarray
    spatial: dict[str, Any]

    def folds(self) -> list[Any]:
        """Ten shuffled folds of a small table, or one fifth of a large one."""
        rows = np.arange(len(self.y))
        return (
            list(KFold(10, shuffle=True, random_state=0).split(rows))
            if len(rows) < 5_000
            else [train_test_split(rows, test_size=0.2, random_state=0)]
        )


def real_tables() -> Iterator[Table]:
    """Yield the three scoring tables, on which no default was chosen."""
    if not SHARED.is_dir():
        return
    croatia = datasets.croatia(SHARED / "data/croatia/stfdf.rda", datasets.PAPER_DAY)
    yield Table("Croatia", croatia.X, croatia.y.to_numpy(), {"coords": ["lon", "lat"]})
    meuse = pd.read_csv(SHARED / "data/tables/meuse.csv")
    yield Table(
        "Meuse", meuse[["x", "y", "dist", "soil", "ffreq"]], np.log(meuse["zinc"].to_numpy()), {"coords": ["x", "y"]}
    )
    houses = pd.read_csv(SHARED / "data/tables/california_housing.csv.gz")
    prices = houses.pop("median_house_value").to_numpy() / 1_000
    yield Table("California", houses, prices, {"coords": ["longitude", "latitude"], "geographic": True})


def rmse(errors: Any) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
