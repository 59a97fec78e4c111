"""Rule tables as CSV, Markdown and LaTeX, in which users' names stay text."""

import re
from pathlib import Path

import pandas as pd

from clearwood.errors import InputError
from clearwood.files import write_csv, write_text

LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "-": "-{}", "[": "{[}", "]": "{]}", "\n": " ",
} | {mark: f"\\{mark}" for mark in "&%$#_{}"}  # fmt: skip


def write_rules(table: pd.DataFrame, path: str | Path) -> None:
    """Write a rule table in the format that the path's suffix names: .csv, .md or .tex."""
    match Path(path).suffix.lower():
        case ".csv":
            write_csv(table, path)
        case ".md":
            write_text(to_markdown(table), Path(path))
        case ".tex":
            write_text(to_latex(table), Path(path))
        case other:
            raise InputError(f"Cannot write rules as {other!r}. End {path} in .csv, .md or .tex.")


def to_markdown(table: pd.DataFrame) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|$~]|<(?!= )|&(?! ))", r"\\\1", text.replace("\n", " "))

    rows = [[escape(cell) for cell in row] for row in _cells(table)]
    rows.insert(1, ["--:" if numeric else ":--" for numeric in _numeric(table)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def to_latex(table: pd.DataFrame) -> str:
    escapes = str.maketrans(LATEX)
    head, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in _cells(table))
    layout = "".join("r" if numeric else "l" for numeric in _numeric(table))
    return "\n".join(
        [rf"\begin{{tabular}}{{{layout}}}", r"\hline", head, r"\hline", *body, r"\hline", "\\end{tabular}\n"]
    )


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]


def _cells(table: pd.DataFrame) -> list[list[str]]:
    rows = [table.columns, *table.itertuples(index=False)]
    return [[_number(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _number(value: float) -> str:
    return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"
