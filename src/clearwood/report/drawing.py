"""The look of every figure, and the blocks of which a report's section is made."""

import base64
import io
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.figure import Figure
from PIL import Image

from clearwood.files import atomic

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""
GREY = "#B0B0B0"
WIDTH = 7.2
DPI = 150

styled = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-4, 8),
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
        "pdf.fonttype": 42,
    }
)
"""Decorates whatever makes or saves a figure. With mathematics off, a name such as $x$ prints as typed."""

Block = dict[str, Any]


@styled
def save(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=DPI, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)


def figure_block(figure: Figure, folder: Path, name: str, caption: str) -> Block:
    """Write a figure as PNG and PDF, and return it for the page."""
    save(figure, png := folder / f"{name}.png")
    figure.set_layout_engine("none")
    save(figure, folder / f"{name}.pdf")
    with Image.open(png) as drawn:
        return {"kind": "figure", "caption": caption, "source": data_uri(drawn.convert("RGB"))}


def table_block(table: pd.DataFrame, caption: str) -> Block:
    rows = [[_cell(cell) for cell in row] for row in table.itertuples(index=False)]
    numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
    return {"kind": "table", "caption": caption, "columns": list(table.columns), "numeric": numeric, "rows": rows}


def data_uri(picture: Image.Image) -> str:
    picture.save(stream := io.BytesIO(), "WEBP", quality=85, method=1)
    return f"data:image/webp;base64,{base64.b64encode(stream.getvalue()).decode()}"


def number(value: float) -> str:
    """Write three significant digits, but every digit before the point."""
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.3g}"


def _cell(cell: Any) -> str:
    return ("" if np.isnan(cell) else number(cell)) if isinstance(cell, float) else str(cell)
