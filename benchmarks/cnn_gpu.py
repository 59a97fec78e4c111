"""Training all layers and dumping on a GPU, against a plain float32 PyTorch loop. Without a GPU it has no rows."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from benchmarks import plain_loop
from benchmarks.cnn_speed import EPOCHS, Job, compare
from benchmarks.common import Row, seconds


def run() -> Iterator[Row]:
    if not torch.cuda.is_available():
        return
    with tempfile.TemporaryDirectory() as folder:
        job = Job(2_000, Path(folder))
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
