"""The walk-throughs and the library's page run as written."""

import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from networks import write_matconvnet
from running import ROOT, SMALL_FORESTS, call, write_photos
from snakemake.utils import update_config


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def follow(page, folder, config_name, smaller):
    """Save the page's files and run its commands in turn. `smaller` only keeps the runs short."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    outputs = []
    for language, text in blocks(page):
        if language == "yaml":
            update_config(config := yaml.safe_load(text), smaller)
            (folder / config_name).write_text(yaml.safe_dump(config))
        elif language == "csv":
            (folder / "names.csv").write_text(text)
        elif language != "text":
            outputs.append(call(language, "-c", text, cwd=folder, env=environment).stdout)
    return outputs


def test_your_own_photos(tmp_path):
    write_photos(tmp_path / "photos")
    shutil.copytree(tmp_path / "photos/bird", tmp_path / "new", ignore=shutil.ignore_patterns("??.jpg"))
    weights = {"resnet18": write_matconvnet(tmp_path / "narrow.mat", "vgg_m").name}
    first, second, printed = follow("own-photos.md", tmp_path, "photos.yaml", {"cnn": {"weights": weights}})
    assert "train_cnn" in first and "train_cnn" not in second
    assert "share of head" in printed
    assert len(list(tmp_path.glob("pictures/*.png"))) == 5


def test_your_own_stations(shared, tmp_path):
    for name in ("meuse.csv", "meuse_grid.csv"):
        shutil.copy(shared / "data/tables" / name, tmp_path)
    printed = follow("own-stations.md", tmp_path, "stations.yaml", {"spatial": SMALL_FORESTS})[-1]
    mapped = pd.read_csv(tmp_path / "results/spatial/meuse/places.csv")["prediction"]
    assert [float(word) for word in printed.strip("[]\n ").split()] == pytest.approx(mapped[:3].tolist())


def test_the_library(tmp_path):
    call(sys.executable, "-c", "\n".join(text for _, text in blocks("library.md")), cwd=tmp_path)
    assert r"\begin{tabular}" in (tmp_path / "rules.tex").read_text()
