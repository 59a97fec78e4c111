"""Training and dumping on a CPU, from image files, against a plain float32 PyTorch loop on the same network."""

import tempfile
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image

from benchmarks import plain_loop
from benchmarks.common import Row, seconds
from clearwood.arrays import ArrayRows
from clearwood.cnn.datasets import folder as folders
from clearwood.cnn.datasets import synthetic
from clearwood.cnn.datasets.sample import Sample
from clearwood.cnn.dump import dump
from clearwood.cnn.imageset import ImageSet, prepare
from clearwood.cnn.training import Settings, train
from clearwood.cnn.weights import pretrained_trunk
from clearwood.parallel import thread_map

EPOCHS = 4


class Job:
    """Drawn birds and as many negatives, as JPEG files of 500 x 375 pixels, and our steps from them to the dump."""

    def __init__(self, count: int, folder: Path) -> None:
        self.folder = folder
        thread_map(self._photograph, synthetic.read(count, 0).samples, -1)
        self.listing = folders.read(folder / "photos", ["bird"])
        self.files = np.array([sample.source for sample in self.listing.samples])
        self.crop()
        self.images, self.pixels = ImageSet.load(folder / "images"), ArrayRows(folder / "pixels.npy")
        self.training_files = np.random.default_rng(0).permutation(self.files[self.images.index["train"]])

    def crop(self) -> None:
        images = prepare(
            self.listing, self.folder / "pixels.npy", test_share=0.25, seed=0, threads=torch.get_num_threads()
        )
        images.save(self.folder / "images")

    def choose(self, network: str) -> None:
        self.trunk = pretrained_trunk(network, None, self.folder)
        self.plain = plain_loop.network_on(deepcopy(self.trunk))
        plain_loop.dump(self.plain, plain_loop.loader(self.files[:1]))

    def train(self, epochs: int = EPOCHS) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            settings, kept = Settings(epochs=epochs), self.folder / "trunk_maps.npy"
            self.network = train(deepcopy(self.trunk), self.images, self.pixels, settings, Path(scratch), kept)
        self.kept = ArrayRows(kept)

    def dump(self, source: ArrayRows) -> None:
        dump(self.network, self.images, source, self.folder / "dump.parquet", self.folder / "maps.npy")

    def _photograph(self, sample: Sample) -> None:
        (photos := self.folder / "photos" / (sample.label or "negatives")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.source()).resize((500, 375)).save(photos / f"{sample.name}.jpg")


def compare(job: Job, where: str, repeats: int) -> Iterator[Row]:
    timed = partial(seconds, repeats=repeats)
    cropping, training, fresh_dump = timed(job.crop), timed(job.train), timed(job.dump, job.pixels)
    ours = cropping + training + (timed(job.dump, job.kept) if job.kept else fresh_dump)
    their_training = timed(lambda: plain_loop.train(job.plain, plain_loop.loader(job.training_files), EPOCHS))
    their_dump = timed(lambda: plain_loop.dump(job.plain, plain_loop.loader(job.files)))
    yield Row(f"{where}: files to dump, with {EPOCHS} epochs", "s", ours, "plain loop", their_training + their_dump)
    yield Row(f"{where}: the dump alone, from the files", "s", cropping + fresh_dump, "plain loop", their_dump)


def run() -> Iterator[Row]:
    for name, count in {"resnet18": 160, "vgg16": 48}.items():
        with tempfile.TemporaryDirectory() as folder, mock.patch("torch.cuda.is_available", return_value=False):
            (job := Job(count, Path(folder))).choose(name)
            yield from compare(job, f"{name} on cpu, {torch.get_num_threads()} thread(s), {2 * count} images", 1)
