"""Whole commands as users meet them, and each stage at the usual size and at ten times that."""

import importlib
import os
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pandas as pd

import clearwood
from benchmarks.common import ROOT, SHARED, Row, seconds, simulate, snakemake, snakemake_command, with_peak_memory


def stage_costs(folder: Path) -> pd.DataFrame:
    """Return each stage's seconds and peak memory, from Snakemake's benchmark files."""
    jobs = [
        pd.read_csv(path, sep="\t").assign(stage=path.name.partition(".")[0])
        for path in folder.glob("results/**/benchmarks/*.tsv")
    ]
    return pd.concat(jobs).groupby("stage").agg({"s": "sum", "max_rss": "max"})


def library_seconds(folder: Path) -> pd.Series:
    """Repeat a finished run's jobs in this one process, so that no stage waits for its imports."""
    plan = subprocess.check_output(
        snakemake_command(folder, {}, "--dry-run", "--forceall", "--printshellcmds"), text=True
    )
    for module in pkgutil.walk_packages(clearwood.__path__, "clearwood."):
        importlib.import_module(module.name)
    times: Counter[str] = Counter()
    for job in re.findall(rf"{re.escape(sys.executable)} (.*)", plan):
        start = time.perf_counter()
        with chdir(folder), mock.patch("sys.argv", words := shlex.split(job)):
            try:
                runpy.run_path(words[0], run_name="__main__")
            except SystemExit as end:
                if end.code:
                    raise
        times[Path(words[0]).stem] += time.perf_counter() - start
    return pd.Series(times)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=f"{name}/compiled"):
        folder = Path(name)
        yield Row("default run, nothing compiled yet", "s", snakemake(folder / "cold", {}))
        warm = snakemake(folder / "warm", {})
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
        yield Row("default run, warm", "s", warm, "ten times the size", snakemake(folder / "large", larger))
        cold, usual, large = (stage_costs(folder / size) for size in ("cold", "warm", "large"))
        library = with_peak_memory(library_seconds, folder / "warm")[0]
        for stage in usual.index:
            yield Row(f"{stage}, in the library", "s", library[stage], "as a script", usual["s"][stage])
            yield Row(f"{stage}, default size", "s", usual["s"][stage], "nothing compiled yet", cold["s"][stage])
            yield Row(f"{stage}, default size", "s", usual["s"][stage], "ten times the size", large["s"][stage])
            if usual["s"][stage] > 1:  # Snakemake samples memory twice a second, and misses a shorter job's peak.
                memory = usual["max_rss"][stage], large["max_rss"][stage]
                yield Row(f"{stage}, default size", "MB", memory[0], "ten times the size", memory[1])
