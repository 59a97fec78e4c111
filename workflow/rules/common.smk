# Shared by all: the checked config, one way to call a stage, and what makes a stage run again.

import os
import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from clearwood import published
from clearwood.config import checked, options
from clearwood.digest import PACKAGE, code_digest, data_digest
from clearwood.errors import InputError

SCRIPTS = Path(workflow.basedir, "workflow/scripts")
STATE = Path(".snakemake/clearwood").absolute()
PYTHON = [sys.executable]
RUN = "{params.command:q} {params.stage[options]:q} --log={log:q}"

if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    # The environments hold only libraries. They find Clearwood, and nothing else of this Python, through a link.
    link = STATE / "path" / "clearwood"
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.resolve() != PACKAGE.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    PYTHON = ["env", f"PYTHONPATH={link.parent}", "python"]


def or_exit(function, *arguments):
    """End a user's mistake in its message alone, without Snakemake's traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        sys.exit(f"clearwood: {error}")


config = or_exit(checked, config, SCRIPTS.parent / "schemas/config.schema.yaml")
SEED = {"seed": config["seed"]}


def stage(name, settings=lambda wildcards: {}, data=lambda wildcards: []):
    """Return the parameter whose change reruns a stage: its options, and digests of its code and the user's files.

    Snakemake alone would miss an edit to an imported module, and would rerun for a comment or a `touch`.
    """

    def describe(wildcards):
        return {
            "options": options(settings(wildcards) if callable(settings) else settings),
            "code": code_digest(SCRIPTS / f"{name}.py"),
            "data": [digest(Path(path)) for path in data(wildcards) if path],
        }

    return describe


def digest(path):
    if not path.exists():
        sys.exit(f"clearwood: {path}, named in the config, does not exist. Paths are relative to {Path.cwd()}.")
    # A shapefile keeps its table and coordinate system in files beside it.
    files = sorted(path.parent.iterdir()) if path.suffix.lower() == ".shp" else [path]
    return [data_digest(file, STATE / "digests") for file in files if file.stem == path.stem]


def command(name):
    """Return a stage's command, with the job's named inputs and outputs as the options of the same names.

    Snakemake reruns nothing for a parameter that depends on the inputs, so the checkout may move.
    """

    def spell(wildcards, input, output, threads):
        files = {
            key: paths if isinstance(paths, str) else list(paths) for key, paths in [*input.items(), *output.items()]
        }
        return [*PYTHON, str(SCRIPTS / f"{name}.py"), *options(files | {"threads": threads})]

    return spell


def grows(base, per_mb=0):
    """Return a request for memory or time that follows the size of the input, and doubles on each retry."""
    return lambda wildcards, input, attempt: int(2 ** (attempt - 1) * (base + per_mb * size_mb(input)))


def threads_above(megabytes):
    """Ask for eight threads only where the input is large enough to keep them busy."""
    return lambda wildcards, input: 8 if size_mb(input) > megabytes else 1


def size_mb(paths):
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) / 2**20


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def downloads_of(dataset):
    return [] if "path" in dataset else [f"downloads/{name}" for name in published.DOWNLOADS.get(dataset["kind"], [])]


def location(dataset):
    """Return where a data set is read from: its `path`, its one download, or the folder that holds several."""
    needed = downloads_of(dataset)
    return dataset.get("path") or (needed[0] if len(needed) == 1 else "downloads" if needed else None)
