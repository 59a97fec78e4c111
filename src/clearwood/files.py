"""Write files whole or not at all."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """As `atomic`, for a folder. Files of the same names in `path` are replaced, and any others stay."""
    scratch = path.with_name(f".partial.{path.name}")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
            shutil.copytree(scratch, path, dirs_exist_ok=True)
        else:
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(text: str, path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(value: Any, path: Path) -> None:
    write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", path)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as scratch:
        frame.to_parquet(scratch, index=False)


def write_csv(frame: pd.DataFrame, path: str | Path, digits: int | None = 7) -> None:
    """Write a table in which no text can be taken for a spreadsheet formula.

    Numbers keep `digits` significant digits, or all of them for None.
    """
    write_csv_blocks([frame], path, digits)


def write_csv_blocks(blocks: Iterable[pd.DataFrame], path: str | Path, digits: int | None = None) -> None:
    """As `write_csv`, for a table that comes a few rows at a time."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        for number, block in enumerate(blocks):
            safe = block.rename(columns=_as_text)
            for name in safe.select_dtypes(exclude=["number", "bool"]):
                safe[name] = safe[name].map(_as_text)
            safe.to_csv(stream, index=False, header=not number, float_format=f"%.{digits}g" if digits else None)


def read_csv(path: Path, *texts: str) -> pd.DataFrame:
    """Read back what `write_csv` wrote. The columns `texts` stay text, exactly as they were given."""
    import pandas as pd

    def as_given(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_START) else cell

    table = pd.read_csv(path, dtype=dict.fromkeys(texts, "str"), keep_default_na=False, na_values=[""])
    return table.assign(**{name: table[name].map(as_given) for name in texts}).rename(columns=as_given)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_START) else cell
