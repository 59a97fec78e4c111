"""The `clearwood` command: the workflow, run by Snakemake in the current folder."""

import sys
from pathlib import Path

USAGE = """\
usage: clearwood init [FILE]     write a starter config (default: clearwood.yaml)
       clearwood [OPTIONS]       run the workflow here, with Snakemake's options

examples:
  clearwood --cores 8
  clearwood --cores 8 --configfile clearwood.yaml
  clearwood --profile slurm --configfile clearwood.yaml

`snakemake --help` lists all options."""


def pipeline() -> Path:
    """Return the folder of the Snakefile: inside an installed wheel, or the checkout."""
    package = Path(__file__).parent
    return package / "pipeline" if (package / "pipeline").is_dir() else package.parents[1]


def main() -> None:
    match sys.argv[1:]:
        case [] | ["-h" | "--help"]:
            print(USAGE)
        case ["init", *names] if len(names) <= 1:
            _write_starter(Path(*names or ["clearwood.yaml"]))
        case words:
            from snakemake.cli import main as snakemake

            if "--profile" in words[:-1] and words[place := words.index("--profile") + 1] == "slurm":
                words[place] = str(pipeline() / "workflow/profiles/slurm")
            snakemake(["--snakefile", str(pipeline() / "Snakefile"), "--rerun-incomplete", *words])


def _write_starter(path: Path) -> None:
    try:
        with path.open("xb") as stream:
            stream.write((pipeline() / "config.yaml").read_bytes())
    except OSError as error:
        sys.exit(f"clearwood: cannot create {path}: {error.strerror}. Name another file.")
    print(f"Wrote {path}. Edit it, then run: clearwood --cores 8 --configfile {path}")
