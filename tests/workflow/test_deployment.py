"""The default workflow on a real SLURM and in its conda environments: make test-deployment"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from running import ROOT, call, snakemake

pytestmark = pytest.mark.deployment


def tables(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.glob("results/**/*.csv")}


@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid(), reason="needs SLURM's daemons, and root to start them"
)
def test_slurm_retries_a_cancelled_job_and_gives_the_local_tables(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    for folder in (local, cluster):
        folder.mkdir()
    snakemake(local, {}, "--cores", "8")
    with tempfile.TemporaryDirectory() as scratch:  # A socket's path must be short.
        slurm = ["unshare", "--net", "--mount", Path(__file__).with_name("one_node_slurm.sh"), scratch]
        command = [sys.executable, "-m", "snakemake", "--profile", "workflow/profiles/slurm", "--directory", cluster]
        impatient = [
            "--slurm-no-account",
            "--seconds-between-status-checks=2",
            "--slurm-init-seconds-before-status-checks=2",
        ]
        done = call(*slurm, *command, *impatient, cwd=ROOT, env=os.environ | {"HF_HUB_OFFLINE": "1"}, timeout=3_000)
        assert "gres:gpu" in Path(scratch, "cancelled").read_text()
    assert "CANCELLED" in done.stdout
    assert len(tables(local)) > 15
    assert tables(cluster) == tables(local)


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_the_conda_environments_run_both_studies(tmp_path):
    done = snakemake(tmp_path, {}, "--software-deployment-method", "conda")
    assert "Activating conda environment" in done.stdout
    assert pd.read_csv(tmp_path / "results/cnn/filters.csv")["accuracy"].item() > 0.9
    assert (tmp_path / "results/report.html").exists()
    environments = [path for path in tmp_path.glob(".snakemake/conda/*") if path.is_dir()]
    assert sorted(any(path.glob("lib/*/site-packages/torch")) for path in environments) == [False, True]
