"""One tiny run of both studies on a user's files: what it writes, its report, and what makes it run again."""

import copy
import os
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from replaying import commands, forked, replay
from running import ROOT, planned, snakemake, tiny_project

SPATIAL = "results/spatial/my soil"
CLASS = "results/cnn/photos/all/vgg_m/%3Cb%3E%7Bbird%7D"

AFTER_PARTS = {
    "remove_parts": 1,
    "evaluate_tree": 2,
    "tabulate_trees": 1,
    "explain_images": 1,
    "explain_photos": 1,
    "draw_cnn": 1,
    "write_report": 1,
}
AFTER_EXACT_TREE = {
    "merge_tree": 1,
    "evaluate_tree": 1,
    "tabulate_trees": 1,
    "explain_images": 1,
    "explain_photos": 1,
    "draw_cnn": 1,
    "write_report": 1,
}
FROM_TRAINING = AFTER_PARTS | {
    "train_cnn": 1,
    "dump_rationales": 1,
    "assign_parts": 1,
    "merge_tree": 2,
    "measure_filters": 1,
    "tabulate_filters": 1,
}
FROM_PRUNING = {"prune_rules": 2, "select_rules": 2, "evaluate_rules": 1, "draw_spatial": 1, "write_report": 1}
SHORT_LISTS = {"shorten_rules": 1, "map_places": 1, "compare_rules": 1, "tabulate_comparison": 1}
FORESTS = {
    "fit_forest": 3,
    "evaluate_forests": 1,
    "inspect_forest": 2,
    "cross_validate": 2,
    "tabulate_validation": 1,
    "extract_rules": 2,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    config = tiny_project(folder)
    snakemake(folder, config)
    return folder, config


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """Another checkout of the source, which tests may edit."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("src", "workflow", "envs"):
        shutil.copytree(
            ROOT / name, folder / name, copy_function=shutil.copy, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    return folder


@contextmanager
def appended(path, text):
    before = path.read_bytes() if path.exists() else None
    path.write_bytes((before or b"") + text.encode())
    try:
        yield
    finally:
        path.write_bytes(before) if before else path.unlink()


def test_the_tables_have_their_promised_columns(project):
    folder = project[0]
    promised = {
        "results/table1.csv": "network dataset method 2nd 5th 10th 50th 100th",
        "results/table2.csv": "layer <b> $x$ average",
        "results/table3.csv": "network dataset method images 2nd 5th 10th 50th 100th leaves",
        "results/table4.csv": "metric 2nd leaves",
        "results/cnn/fidelity.csv": "modes fitness true_fitness error accuracy cnn_accuracy filters_kept smallest_mode",
        "results/cnn/filters.csv": "network dataset accuracy live",
        f"{SPATIAL}/table1.csv": "forest rmse var_explained",
        f"{SPATIAL}/table2.csv": "rule len freq err condition pred impRF",
        f"{SPATIAL}/table3.csv": "rule len freq err condition pred impRF",
        f"{SPATIAL}/rules_summary.csv": "forest distinct pruned selected shared var_explained",
        f"{SPATIAL}/cross_validation.csv": "scheme model rmse rmse_sd",
        f"{SPATIAL}/rule_methods.csv": "method forest rmse fidelity rules stability shared",
        f"{SPATIAL}/places.csv": "x y prediction lower upper outside rule_1",
    }
    for name, columns in promised.items():
        table = pd.read_csv(folder / name)
        assert len(table) and table[columns.split()].notna().all(axis=None), name
    assert pd.read_csv(folder / "results/table3.csv").query("images == 'train'")["leaves"].tolist() == pytest.approx(
        [1, 1], abs=0.01
    )


def test_a_known_photo_is_explained_as_in_training(project):
    from clearwood.cnn import Explainer

    folder = project[0]
    known = pd.read_csv(folder / CLASS / "paths.csv").query("step == 1").iloc[0]
    new = Explainer.load(folder / CLASS).explain(folder / "my 'photos' $HOME" / known["image"]).iloc[0]
    columns = ["score", "mode", "predicted", "share of <b>"]
    assert new[columns].tolist() == pytest.approx(known[columns].tolist(), abs=1e-3)
    assert (folder / CLASS / "photos" / pd.read_csv(folder / CLASS / "photos/photos.csv")["picture"].item()).exists()


def test_the_report_works_offline_and_shows_names_as_typed(project):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    address, problems = (project[0] / "results/report.html").as_uri(), []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        inner, second = page.locator("details details").first, page.locator(".choice").nth(1)
        assert not inner.is_visible() and not second.is_visible()
        page.locator("summary").first.click()
        page.locator(".picker button").nth(1).click()
        assert inner.is_visible() and second.is_visible()
        assert all(name in page.inner_text("body") for name in ("<b>{bird} in photos", "share of $x$", "$a_b$ "))
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert not problems


def test_snakemakes_own_report_has_the_figures(project):
    snakemake(*project, "--report", "snakemake.html")
    page = (project[0] / "snakemake.html").read_text()
    assert "variogram.png" in page and "fidelity.png" in page


def test_touching_commenting_and_checking_out_rerun_nothing(project, checkout):
    for path in [*project[0].glob("my*"), *project[0].glob("my*/*/*")]:
        os.utime(path)
    with appended(checkout / "src/clearwood/spatial/grow.py", "# A remark.\n"):
        assert planned(*project, checkout) == {}


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("workflow/scripts/prune_rules.py", FROM_PRUNING),
        ("src/clearwood/rules/pruning.py", FROM_PRUNING | SHORT_LISTS),
        ("src/clearwood/cnn/discovery.py", FROM_TRAINING),
        ("src/clearwood/report/page.html", {"write_report": 1}),
    ],
)
def test_edited_code_reruns_its_stages_and_what_follows(project, checkout, file, jobs):
    with appended(checkout / file, "EDITED = True\n"):
        assert planned(*project, checkout) == jobs


@pytest.mark.parametrize(
    ("study", "change", "jobs"),
    [
        ("spatial", {"prune_rules": {"max_decay": 0.1}}, FROM_PRUNING),
        ("cnn", {"merge_tree": {"n_modes": 2}}, AFTER_EXACT_TREE),
        ("cnn", {"train_cnn": {"layers": "head", "epochs": 2}}, FROM_TRAINING),
    ],
)
def test_a_changed_setting_reruns_its_stage_and_what_follows(project, study, change, jobs):
    config = copy.deepcopy(project[1])
    config[study] |= change
    assert planned(project[0], config) == jobs


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("my 'photos' $HOME/negatives/added.jpg", FROM_TRAINING | {"prepare_images": 1}),
        ("names.csv", AFTER_PARTS | {"assign_parts": 1}),
        ('my "stations" {1}.csv', FROM_PRUNING | SHORT_LISTS | FORESTS | {"prepare_table": 1}),
        ("new.csv", {"map_places": 1}),
    ],
)
def test_changed_data_reruns_its_stage_and_what_follows(project, file, jobs):
    with appended(project[0] / file, "more"):
        assert planned(*project) == jobs


def test_a_larger_table_has_a_job_per_fold_and_the_same_scores(project, tmp_path):
    folder = shutil.copytree(project[0], tmp_path / "copy")
    tables = [f"{SPATIAL}/cross_validation.csv", f"{SPATIAL}/rule_methods.csv"]
    with appended(folder / 'my "stations" {1}.csv', "\n" * 60_000):
        replay(folder, project[1], *tables)
    assert len(list((folder / SPATIAL).glob("folds/*-[01].*"))) == 6
    assert all((folder / name).read_text() == (project[0] / name).read_text() for name in tables)


def test_a_full_disk_leaves_nothing_that_passes_for_finished(project, tmp_path):
    """Run one job of every stage alone, where no file may pass 64 bytes: each must fail and change no result."""
    folder = shutil.copytree(project[0], tmp_path / "copy")
    jobs = {command[0]: command[:-1] for command in commands(folder, project[1], "--forceall")}  # Without the log.
    assert len(jobs) == len(list(ROOT.glob("workflow/scripts/*.py"))) - 1  # Nothing here is downloaded.

    def results():
        return {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*") if path.is_file()}

    before = results()
    for script, command in jobs.items():
        status, printed = forked(command, folder, largest_file=64)
        assert status == 1 and "File too large" in printed and "Traceback" not in printed, printed
        assert results() == before, script


def test_a_response_that_no_rule_explains_is_reported_as_such(project, tmp_path):
    folder = shutil.copytree(project[0], tmp_path / "copy")
    stations = pd.read_csv(path := folder / 'my "stations" {1}.csv')
    stations.assign(level=stations["level"].sample(frac=1, random_state=0).to_numpy()).to_csv(path, index=False)
    replay(folder, project[1], "results/report.html", f"{SPATIAL}/places.csv")
    assert pd.read_csv(folder / SPATIAL / "rules.csv").empty
    assert pd.read_csv(folder / SPATIAL / "places.csv")["prediction"].notna().all()
    assert "no rule stands out from luck" in (folder / "results/report.html").read_text()
