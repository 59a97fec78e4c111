import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clearwood.errors import InputError
from clearwood.files import read_csv, write_csv
from clearwood.tables import read_table

CLEAN = "x,zinc,soil\n1.5,1022,None\n-2.25,,clay\n3,640.5,\n"
EXPECTED = pd.DataFrame(
    {"x": [1.5, -2.25, 3], "zinc": [1022, np.nan, 640.5], "soil": pd.array(["None", "clay", None], "str")}
)


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, **{"numbers": ["x"], "others": ["zinc", "soil"]} | options).reset_index(drop=True)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , ").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("x,zinc", "X,Zinc").replace(",,", ",NA,").replace("-", "\u2212"),
        CLEAN.replace("1022", '"1,022"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("1022", "1.022"),
        CLEAN + "2.25,1662.5,Total\n",
        "soil,zinc,x\nNone,1022,1.5\nclay,,-2.25\n,640.5,3\n",
        "\ufeff" + CLEAN,
        "Soil survey, spring, 2024, draft\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_untidy_text_reads_as_the_clean_file(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path / "t.csv", content), EXPECTED)


@pytest.mark.parametrize("suffix", ["CSV.GZ", "xlsx", "parquet"])
def test_other_formats_read_as_the_clean_file(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    if suffix == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame(["Notes"]).to_excel(book, sheet_name="About")
            EXPECTED.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    elif suffix == "parquet":
        EXPECTED.to_parquet(path)
    else:
        path.write_bytes(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read(path), EXPECTED)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.booleans())
def test_numbers_are_read_exactly(tmp_path_factory, values, comma):
    text = "x;id\n" + "".join(f"{value!r};a\n" for value in [*values, 0.5])
    found = read(tmp_path_factory.mktemp("t") / "t.csv", text.replace(".", ",") if comma else text, others=[])
    assert found["x"].tolist() == [*values, 0.5]


def test_digits_can_be_classes(tmp_path):
    assert read(tmp_path / "t.csv", "x,soil\n1,1\n2,2\n", texts=["soil"], others=[])["soil"].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "4,12O,peat\n", "row 5, column 'zinc' holds '12O'"),
        (CLEAN + '4,"12,5",peat\n', "row 5, column 'zinc' holds '12,5'"),
        (CLEAN.replace("zinc", "zink"), "no column 'zinc'. Did you mean 'zink'?"),
        (CLEAN.replace("soil", "zinc"), "2 columns named 'zinc'"),
        (CLEAN + "4,5,6,7\n", "row 5, has 4 cells"),
        (CLEAN + "Source: a survey\n", "row 5, has 1 cells"),
        ("x;zinc;soil\n1,234;5;a\n", "may mark thousands or decimals"),
        (CLEAN.replace("clay", "Löss").encode("cp1252"), "not UTF-8"),
        ("", "is empty"),
        ("x,zinc,soil\n", "no rows"),
        (",".join(["x", *map(str, range(2_000))]), "the limit is 2,000"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"t.csv.*{re.escape(message)}"):
        read(tmp_path / "t.csv", content)


def test_the_decimal_option_settles_an_unclear_file(tmp_path):
    content = "x;zinc;soil\n1,234;5;a\n"
    assert [read(tmp_path / "t.csv", content, decimal=mark)["x"].item() for mark in ",."] == [1.234, 1234]


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("clearwood.tables.MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(tmp_path / "t.csv", CLEAN)


def test_text_is_never_written_as_a_formula(tmp_path):
    table = pd.DataFrame({"name": ["=1+1", "@a", "None"], "=value": [-1.5, 2, 3]})
    write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "name,'=value\n'=1+1,-1.5\n'@a,2\nNone,3\n"
    assert read_csv(tmp_path / "t.csv", "name").equals(table)
