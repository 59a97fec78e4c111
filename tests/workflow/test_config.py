"""The config, the stages' command lines, and what a user's mistake looks like."""

import inspect
import runpy
import sys

import pytest
import yaml
from running import ROOT, call, planned, snakemake
from snakemake.utils import update_config

from clearwood.config import checked
from clearwood.errors import InputError

SCRIPTS = sorted(ROOT.glob("workflow/scripts/*.py"))


def overlaid(text):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load(text))
    return checked(config, ROOT / "workflow/schemas/config.schema.yaml")


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("sed: 1", "the top: 'sed' is not a setting. Did you mean 'seed'?"),
        ("cnn: {train_cnn: {epoch: 3}}", "cnn.train_cnn: 'epoch' .* 'epochs'"),
        ("cnn: {train_cnn: {learning_rate: 1e-3}}", "as 0.001"),
        ("cnn: {networks: vgg16}", "in brackets"),
        ("cnn: {datasets: [{name: a/b, kind: cub}]}", "becomes a folder"),
        ("cnn: {datasets: [{name: a, kind: cub}, {name: A, kind: cub}]}", "2 are named 'a'"),
        (
            "spatial: {datasets: [{name: a, kind: table, path: a.csv, respons: z}]}",
            r"datasets\[0\]: 'respons' .* 'response'",
        ),
        ("spatial: {datasets: [{name: a, kind: table, path: a.csv, response: NO}]}", "in quotes"),
        ("spatial: {datasets: [{name: a, kind: baltimore, response: AGE}]}", "Only a table"),
        ("spatial: {datasets: [{name: a, kind: croatia, date: 14.06.2008}]}", "YYYY-MM-DD"),
        ("spatial:", "is not of type 'object'"),
    ],
)
def test_mistakes_in_the_config_are_named(overlay, message):
    with pytest.raises(InputError, match=message):
        overlaid(overlay)


def test_a_date_needs_no_quotes():
    assert (
        overlaid("spatial: {datasets: [{name: a, kind: croatia, date: 2008-06-14}]}")["spatial"]["datasets"][0]["date"]
        == "2008-06-14"
    )


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_stage_has_help_and_the_configs_defaults(script):
    output = call(sys.executable, "-X", "importtime", script, "--help").stdout
    assert "--log" in output
    assert " numpy" not in output

    config, parameters = overlaid("{}"), inspect.signature(runpy.run_path(script)[script.stem]).parameters
    for key, value in (config["cnn"] | config["spatial"]).get(script.stem, {}).items():
        if script.stem not in ("fit_forest", "explain_photos"):
            assert parameters[key].default == (tuple(value) if isinstance(value, list) else value)


def test_no_spatial_module_imports_torch():
    modules = [
        f"clearwood.{path.parent.name}.{path.stem}"
        for name in ("spatial", "rules", "modes")
        for path in ROOT.glob(f"src/clearwood/{name}/[a-z]*.py")
    ]
    code = f"import sys, clearwood.report.spatial_section, {', '.join(modules)}; print('torch' in sys.modules)"
    assert call(sys.executable, "-c", code).stdout.split()[-1] == "False"


def test_the_papers_config_plans_every_download_and_network(tmp_path):
    jobs = planned(tmp_path, yaml.safe_load((ROOT / "workflow/configs/paper.yaml").read_text()))
    assert (jobs["download"], jobs["fetch_weights"], jobs["prepare_images"], jobs["train_cnn"]) == (7, 4, 37, 148)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "none.csv"}, "none.csv, named in the config, does not exist"),
        ({"response": "zink"}, "Did you mean 'zinc'?"),
        ({"kind": 1}, "is not one of"),
    ],
)
def test_a_mistake_ends_in_its_message_on_the_terminal(tmp_path, change, message):
    (tmp_path / "soil.csv").write_text("x,y,zinc\n1,2,3\n")
    dataset = {"name": "soil", "kind": "table", "path": "soil.csv", "response": "zinc"} | change
    done = snakemake(tmp_path, {"cnn": {"datasets": []}, "spatial": {"datasets": [dataset]}}, check=False)
    assert done.returncode and message in done.stdout and "Traceback" not in done.stdout
