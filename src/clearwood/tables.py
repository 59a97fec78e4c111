"""The one reader of users' tables: CSV and TSV (compressed too), Excel and Parquet."""

import csv
import itertools
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from xopen import xopen

from clearwood.cells import decimal_mark, parse_column
from clearwood.errors import InputError, suggest
from clearwood.limits import MAX_COLUMNS, MAX_ROWS

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
SEPARATORS = "\t;,|"
HEADER_SEARCH = 50

Row = tuple[int, Sequence[str]]


def read_table(
    path: Path,
    *,
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
    others: Sequence[str] | None = (),
    optional: Sequence[str] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read the named columns, matched without regard to letter case or stray spaces.

    Parameters
    ----------
    numbers, texts
        Columns that must hold numbers, and columns read as text whatever they hold.
    others
        Columns whose cells decide their type. None takes every column not yet named.
    optional
        Names among the above that the file may lack.
    decimal
        "." or ",", for a file whose numbers do not show which it uses.

    Returns
    -------
    Floats and strings, indexed by row number in the file. Empty rows and a last row of totals are left out.
    """
    wanted = [*numbers, *texts, *(others or ())]
    cells = _read_cells(path, wanted)
    return pick_columns(path, cells, numbers, texts, others, optional, decimal)


def pick_columns(
    path: Path,
    cells: pd.DataFrame,
    numbers: Sequence[str],
    texts: Sequence[str],
    others: Sequence[str] | None,
    optional: Sequence[str] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """Find and type the columns of a table that is already in memory; see `read_table`."""
    check_size(path, *cells.shape)
    if cells.empty:
        raise InputError(f"{path} has a header but no rows.")
    named = {"number": numbers, "any": others or (), "text": texts}
    kinds = {name: kind for kind, names in named.items() for name in names} | dict.fromkeys(numbers, "number")
    header = [str(name).strip() for name in cells.columns]
    places = {name: _find(path, name, header, name in optional) for name in kinds}
    if others is None:
        rest = [name for place, name in enumerate(header) if name and place not in places.values()]
        places |= {name: _find(path, name, header, False) for name in rest}
    found = {name: place for name, place in places.items() if place is not None}
    mark = decimal or decimal_mark(cells)
    columns = {
        name: parse_column(path, name, cells.iloc[:, place], kinds.get(name, "any"), mark)
        for name, place in found.items()
    }
    return _without_totals(path, pd.DataFrame(columns))


def _without_totals(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """Drop a last row in which every number, of two or more, is the sum of those above it."""
    numbers = table.select_dtypes("number")
    last = numbers.iloc[-1].dropna()
    if len(table) > 3 and (last != 0).sum() > 1 and np.allclose(numbers[last.index][:-1].sum(), last, rtol=1e-4):
        logging.getLogger(__name__).warning("%s, row %s, holds totals and is left out", path, table.index[-1])
        return table[:-1]
    return table


def check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, the limit. Split or sample it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Drop some.")


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def _find(path: Path, name: str, header: list[str], optional: bool) -> int | None:
    exact = [place for place, column in enumerate(header) if column == name]
    places = exact or [place for place, column in enumerate(header) if _fold(column) == _fold(name)]
    if len(places) > 1:
        raise InputError(f"{path} has {len(places)} columns named {name!r}. Rename all but one.")
    if not places and not optional:
        raise InputError(f"{path} has no column {name!r}. {suggest(name, filter(None, header))}")
    return places[0] if places else None


def _read_cells(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path, which is relative to {Path.cwd()}.")
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            return _read_parquet(path)
        return _read_workbook(path, wanted) if suffix in WORKBOOKS else _read_delimited(path, wanted)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as a workbook.") from error
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        raise InputError(f"{path} cannot be read as a table ({error}). Save it again.") from error


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    stored = pyarrow.parquet.ParquetFile(path)
    check_size(path, stored.metadata.num_rows, stored.metadata.num_columns)
    frame = stored.read().to_pandas(ignore_metadata=True)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    return frame.set_axis(np.arange(1, len(frame) + 1)).dropna(how="all")


def _read_workbook(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    tops = {name: sheet.head(HEADER_SEARCH).astype(str).to_numpy().tolist() for name, sheet in sheets.items()}
    best = max(tops, key=lambda name: _best_header(tops[name], wanted)[0][0])
    header = _best_header(tops[best], wanted)[1]
    if sheets[best].empty:
        raise InputError(f"{path} is empty.")
    body = sheets[best].set_axis(tops[best][header], axis=1).iloc[header + 1 :]
    body = body.set_axis(body.index + 1).replace(r"^\s*$", np.nan, regex=True)
    return body.dropna(how="all").infer_objects()


def _read_delimited(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    with xopen(path, "rt", encoding="utf-8-sig", newline="", threads=0) as stream:
        top = list(itertools.islice(stream, HEADER_SEARCH))
        headers = {mark: _best_header(csv.reader(top, delimiter=mark), wanted) for mark in SEPARATORS}
        separator = max(SEPARATORS, key=lambda mark: headers[mark][0])
        reader = csv.reader(itertools.chain(top, stream), delimiter=separator, skipinitialspace=True)
        header = next(itertools.islice(reader, headers[separator][1], None), None)
        if not header:
            raise InputError(f"{path} is empty.")
        check_size(path, 0, len(header))
        filled = ((reader.line_num, row) for row in reader if "".join(row).strip())
        blocks, count = [], 0
        while rows := list(itertools.islice(filled, 50_000)):
            check_size(path, count := count + len(rows), len(header))
            blocks.append(_block(path, header, rows))
    return pd.concat(blocks) if blocks else pd.DataFrame(columns=header)


def _block(path: Path, header: Sequence[str], rows: Sequence[Row]) -> pd.DataFrame:
    width = len(header)
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=0)
    for number, row in rows:
        if len(row) < named or "".join(row[named:]).strip():
            raise InputError(
                f"{path}, row {number}, has {len(row)} cells but the header has {width}: "
                f"{' | '.join(row)[:80]!r}. Complete or delete the row, and quote cells that hold the separator."
            )
    cells = [row[:named] for _, row in rows]
    return pd.DataFrame(cells, index=[number for number, _ in rows], columns=list(header[:named]), dtype="str")


def _best_header(rows: Iterable[Sequence[str]], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """Return the score and position of the first row with the most wanted names, then the most cells."""
    names = set(map(_fold, wanted))
    scores = []
    for row in rows:
        cells = {_fold(cell) for cell in row} - {""}
        scores.append((len(cells & names), len(cells)))
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0
