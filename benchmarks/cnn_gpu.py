"""Training all layers and dumping on a GPU: speed against a plain loop, and the filters on the CUB sample."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import torch

from benchmarks import plain_loop
from benchmarks.cnn_speed import EPOCHS, Job, compare
from benchmarks.common import ROOT, SHARED, Row, over_seeds, seconds


def speed(folder: Path) -> Iterator[Row]:
    job = Job(2_000, folder)
    in_memory = list(plain_loop.loader(job.training_files))
    for name in ("resnet18", "vgg16"):
        job.choose(name)
        where = f"{name} on {torch.cuda.get_device_name()}, {len(job.files)} images"
        yield from compare(job, where, 2)
        ours, theirs = (
            (seconds(train, 1 + EPOCHS, repeats=1) - seconds(train, 1, repeats=1)) / EPOCHS
            for train in (job.train, partial(plain_loop.train, job.plain, in_memory))
        )
        yield Row(f"{where}: each further epoch", "s", ours, "plain loop, crops in memory", theirs)


def cub(folder: Path) -> Iterator[Row]:
    """Run the stages' scripts, as a cluster's jobs do."""
    times: dict[str, float] = {}

    def stage(name: str, *files: str, **options: object) -> None:
        words = [f"--{key}={value}" for key, value in ({file: folder / file for file in files} | options).items()]
        command = [sys.executable, ROOT / f"workflow/scripts/{name}.py", f"--log={folder}/log", *words]
        times[name] = seconds(subprocess.check_call, command, repeats=1)

    photos, filters = SHARED / "data/images", []
    source = {"kind": "cub", "path": photos / "CUB_200_2011", "negatives": photos / "negatives"}
    stage("fetch_weights", "trunk", network="vgg16")
    for seed in (2, 1, 0):
        stage("prepare_images", "images", "pixels", seed=seed, **source)
        stage("train_cnn", "trunk", "images", "pixels", "network", seed=seed)
        stage("dump_rationales", "network", "images", "pixels", "rationales", "maps")
        stage("measure_filters", "rationales", "maps", "network", "images", "quality", category="bird")
        filters.append(json.loads((folder / "quality").read_text()))
    yield from over_seeds("CUB, VGG-16, all layers", pd.DataFrame(filters))
    for name in ("train_cnn", "dump_rationales"):
        yield Row(f"CUB, VGG-16, {name} as a script on {torch.cuda.get_device_name()}", "s", times[name])


def run() -> Iterator[Row]:
    if not torch.cuda.is_available():
        return
    with tempfile.TemporaryDirectory() as folder:
        yield from speed(Path(folder))
        if SHARED.is_dir():
            yield from cub(Path(folder))
