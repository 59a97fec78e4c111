"""The installed package runs the workflow outside the checkout."""

import json
import shutil
import sys
import sysconfig
import venv

import pandas as pd
import pytest
from running import ROOT, SMALL_FORESTS, call


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_in_the_current_folder(tmp_path, source):
    ignored = shutil.ignore_patterns(".*", "results", "downloads", "__pycache__")
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)
    if source == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=clone)
        package = shutil.move(next(clone.glob("dist/*.whl")), tmp_path)
    else:
        for words in ("init", "add .", "-c user.name=Test -c user.email=test@example.org commit -m Start"):
            call("git", *words.split(), cwd=clone)
        package = f"git+{clone.as_uri()}"

    # The new environment borrows this one's libraries, but not its editable install.
    venv.create(environment := tmp_path / "environment")
    (next(environment.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    call(
        environment / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        package,
    )
    shutil.rmtree(clone)

    (project := tmp_path / "project").mkdir()
    clearwood = environment / "bin/clearwood"
    call(clearwood, "init", cwd=project)
    assert call(clearwood, "init", cwd=project, check=False).returncode
    (project / "small.json").write_text(json.dumps({"cnn": {"datasets": []}, "spatial": SMALL_FORESTS}))
    target = [] if source == "wheel" else ["results/spatial/baltimore/table2.csv"]
    done = call(
        clearwood,
        *target,
        "--printshellcmds",
        "--cores",
        "8",
        "--configfile",
        "clearwood.yaml",
        "small.json",
        cwd=project,
    )
    assert "site-packages/clearwood/pipeline/workflow/scripts/fit_forest.py" in done.stdout
    assert len(pd.read_csv(project / "results/spatial/baltimore/table2.csv"))
    assert (project / "results/report.html").exists() == (source == "wheel")
