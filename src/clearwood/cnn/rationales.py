"""The dump of a network on its images, and the vectors x and g that each tree method makes of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from clearwood.cnn.parts import Peaks
from clearwood.errors import InputError
from clearwood.store import FORMAT_VERSION, check_header

PER_FILTER = ("activation", "gradient", "contribution", "peak_value", "peak_x", "peak_y")
SCHEMA = pa.schema(
    {"image": pa.string(), "category": pa.string(), "score": pa.float32(), "cells": pa.int32()}
    | dict.fromkeys(PER_FILTER, pa.list_(pa.float32())),
    metadata={"kind": "rationales", "version": str(FORMAT_VERSION)},
)


@dataclass
class Rationales:
    """One class's score per image, and (images, filters) arrays about the input of the FC layers.

    Attributes
    ----------
    cells
        The number of cells in a filter's pooled map.
    activation, gradient, contribution
        Over a filter's map: the sum of the activations, the mean of the gradients, and the sum of their products.
    peak_value, peak_x, peak_y
        The filter's largest response before its ReLU, and where it lies, from 0 to 1 across the crop.
    """

    cells: int
    score: np.ndarray
    activation: np.ndarray
    gradient: np.ndarray
    contribution: np.ndarray
    peak_value: np.ndarray
    peak_x: np.ndarray
    peak_y: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.cells, *(getattr(self, name)[rows] for name in ("score", *PER_FILTER)))

    @property
    def peaks(self) -> Peaks:
        return Peaks(np.stack([self.peak_x, self.peak_y], axis=2), self.peak_value)

    def scale(self) -> np.ndarray:
        """Return the paper's s: each filter's mean activation per cell."""
        return self.activation.mean(axis=0, dtype=float) / self.cells

    def vectors(self, method: str, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return x and g, given the training images' `scale`.

        "paper" averages the gradient over the map. "exact" weights it by the activation, so that g * x is
        each filter's true share of the score.
        """
        gradient = self.gradient.astype(float)
        if method == "exact":
            np.divide(self.contribution, self.activation, out=gradient, where=self.activation > 0, dtype=float)
        return np.divide(self.activation, s, out=np.zeros(gradient.shape), where=s > 0), gradient * s

    def table(self, category: str, index: pd.DataFrame) -> pa.Table:
        starts = np.arange(len(index) + 1, dtype=np.int32) * self.activation.shape[1]
        lists = [pa.ListArray.from_arrays(starts, getattr(self, name).ravel()) for name in PER_FILTER]
        return pa.table(
            [list(index["name"]), [category] * len(index), self.score, [self.cells] * len(index), *lists], schema=SCHEMA
        )

    @classmethod
    def load(cls, path: Path, category: str) -> Self:
        stored = {
            key.decode(): value.decode() for key, value in (pyarrow.parquet.read_schema(path).metadata or {}).items()
        }
        check_header(path, stored | {"version": int(stored.get("version", 0))}, "rationales")
        table = pyarrow.parquet.read_table(path, filters=[("category", "=", category)])
        if not len(table):
            raise InputError(f"{path} has no category {category!r}. Name one of the network's classes.")
        arrays = (table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1) for name in PER_FILTER)
        return cls(table["cells"][0].as_py(), table["score"].to_numpy(), *arrays)
