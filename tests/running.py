"""Run the workflow and its stages as a user would."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from networks import easy_birds, write_matconvnet
from PIL import Image
from samples import field

ROOT = Path(__file__).parents[1]
SMALL_FORESTS = {
    "fit_forest": {name: {"n_estimators": 40} for name in ("rf", "rf_gls", "predictor")},
    "select_rules": {"trees": 50},
    "cross_validate": {"folds": 2, "repeats": 2, "n_estimators": 10},
    "compare_rules": {"folds": 2, "n_estimators": 30, "methods": ["forward", "sirus"]},
}


def call(*command, check=True, **options):
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert not check or done.returncode == 0, done.stdout[-6_000:]
    return done


def snakemake(folder, config, *words, root=ROOT, check=True):
    (overlay := folder / "overlay.json").write_text(json.dumps(config))
    files = ["--snakefile", root / "Snakefile", "--configfile", overlay]
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *words, *files]
    return call(*command, cwd=folder, env=os.environ | {"PYTHONPATH": str(root / "src")}, check=check)


def planned(folder, config, root=ROOT):
    """Return how many jobs of each rule a run would start."""
    table = snakemake(folder, config, "--dry-run", root=root).stdout.rpartition("Job stats:")[2].partition("\n\n")[0]
    return {
        rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.M) if rule not in ("all", "total")
    }


def stage(name, **options):
    """Return the command that runs one stage alone."""
    return [
        sys.executable,
        ROOT / f"workflow/scripts/{name}.py",
        *(f"--{key.replace('_', '-')}={value}" for key, value in options.items()),
    ]


def write_photos(folder, count=16, classes=("bird",)):
    """Save drawn birds as a user's folders of classes, and return their landmarks as lines of a table."""
    lines = ["image,part,x,y"]
    for number, sample in enumerate(easy_birds(count).samples):
        name = f"{classes[number // 2 % len(classes)] if sample.label else 'negatives'}/{number}.jpg"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.source()).save(folder / name)
        lines += [f"{name},{part},{x},{y}" for part, (x, y) in sample.landmarks.items()]
    return "\n".join(lines)


def tiny_project(folder):
    """Write a user's photographs and stations under awkward names, and return the config that runs both studies."""
    write_photos(folder / "my 'photos' $HOME", classes=["<b>{bird}"])
    write_matconvnet(folder / "narrow.mat", "vgg_m")
    (folder / "names.csv").write_text("part,name\npart 1,<b>\npart 2,$x$\n")
    frame, y = field(0, 90)
    frame = frame.rename(columns={"wet": "$a_b$", "soil": "<b>", "idle": "=1+1"})
    frame.assign(level=y)[:80].to_csv(folder / 'my "stations" {1}.csv', index=False)
    frame[80:].to_csv(folder / "new.csv", index=False)
    photos = {"name": "photos", "kind": "folder", "path": "my 'photos' $HOME", "part_names": "names.csv"}
    stations = {
        "name": "my soil",
        "kind": "table",
        "path": 'my "stations" {1}.csv',
        "response": "level",
        "places": "new.csv",
    }
    return {
        "cnn": {
            "datasets": [photos],
            "networks": ["vgg_m"],
            "weights": {"vgg_m": "narrow.mat"},
            "train_cnn": {"layers": "head"},
            "explain_photos": {"photos": ["my 'photos' $HOME/negatives/1.jpg"]},
        },
        "spatial": SMALL_FORESTS | {"datasets": [stations]},
    }
