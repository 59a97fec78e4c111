"""The one format of stored models: safetensors arrays under a versioned JSON header. Loading runs no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file
from safetensors.numpy import save as serialise

from clearwood.errors import InputError
from clearwood.files import atomic

FORMAT_VERSION = 1


def check_header(path: str | Path, header: dict[str, Any], kind: str) -> None:
    """Refuse a stored file of another kind, or one from a later release."""
    if header.get("kind") != kind:
        raise InputError(f"{path} holds {header.get('kind', 'no Clearwood model')}, but {kind} is needed.")
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Clearwood."
        )


def save(path: str | Path, kind: str, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Store `arrays` with a `header` of plain values."""
    text = json.dumps({"kind": kind, "version": FORMAT_VERSION, **header}, default=lambda v: v.tolist())
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(serialise(contiguous, metadata={"clearwood": text}))


def load(path: str | Path, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and arrays that `save` stored as `kind`."""
    return load_header(path, kind), load_file(path)


def load_header(path: str | Path, kind: str) -> dict[str, Any]:
    try:
        with safe_open(path, framework="numpy") as stored:
            header = json.loads((stored.metadata() or {}).get("clearwood", "{}"))
    except SafetensorError as error:
        raise InputError(f"{path} is damaged or is not a stored model ({error}). Write it again.") from error
    check_header(path, header, kind)
    return header
