"""Read a column of cells as numbers or as text, the way people and spreadsheets spell them."""

from pathlib import Path

import numpy as np
import pandas as pd

from clearwood.errors import InputError

MISSING_TEXT = ["", "na", "n/a", "#n/a", "nan", "null"]
MISSING_NUMBER = [*MISSING_TEXT, "none", "-", "."]
_SPACES = " \u00a0\u202f'"


def decimal_mark(cells: pd.DataFrame) -> str | None:
    """Return the decimal mark that most telling cells use. None means that no cell tells."""
    text = cells.head(2_000).select_dtypes(exclude=["number", "bool"]).astype("str")
    sample = pd.Series(text.to_numpy().ravel(), dtype="str").str.strip()
    point, comma = sample.str.fullmatch(_number(".")), sample.str.fullmatch(_number(","))
    votes = int((point & ~comma).sum()), int((comma & ~point).sum())
    return None if not any(votes) else "." if votes[0] >= votes[1] else ","


def parse_column(path: Path, name: str, cells: pd.Series, kind: str, mark: str | None) -> pd.Series:
    """Type a column. `kind` is "number", "text", or "any" for a column that most of its cells decide."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.map(level_name, na_action="ignore").astype("str") if kind == "text" else cells.astype(float)
    if isinstance(cells.dtype, pd.CategoricalDtype) and kind == "any":
        kind = "text"
    if cells.dtype == object and mark == ",":
        cells = cells.map(lambda cell: str(cell).replace(".", ",") if isinstance(cell, float) else cell)
    text = cells.astype("str").fillna("").str.strip()
    lower = text.str.lower()
    as_text = text.mask(lower.isin(MISSING_TEXT))
    if kind == "text":
        return as_text

    text = text.str.replace("\u2212", "-")
    present = ~lower.isin(MISSING_NUMBER)
    valid = text.str.fullmatch(_number(mark or "."))
    other_spelling = text.str.fullmatch(_number("." if mark == "," else ","))
    if kind == "any" and 2 * (valid | other_spelling).sum() <= present.sum() and as_text.notna().any():
        return as_text
    if (bad := present & ~valid).any():
        fix = " If the column holds classes, list it under `categories`." if kind == "any" else ""
        raise InputError(f"{_cell(path, name, text, bad)}, which is not a number. Correct or empty it.{fix}")
    if mark is None and (unclear := text.str.contains(",", regex=False)).any():
        raise InputError(
            f"{_cell(path, name, text, unclear)}, whose comma may mark thousands or decimals. "
            'Set `decimal` to "." or ",", or save the file without thousands marks.'
        )
    grouping = "." if mark == "," else ","
    plain = text.str.replace(f"[{grouping}{_SPACES}]", "", regex=True).str.replace(",", ".")
    return plain.where(present).astype("float64[pyarrow]").astype(float)


def level_name(value: object) -> str:
    """Name a class the same whether it was stored as 1, 1.0 or "1"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _number(mark: str) -> str:
    grouping = "." if mark == "," else ","
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}{_SPACES}]\d{{3}})+)"
    return rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"


def _cell(path: Path, name: str, text: pd.Series, chosen: pd.Series) -> str:
    first = text[chosen].head(1)
    return f"{path}, row {first.index[0]}, column {name!r} holds {first.iloc[0][:60]!r}"
