"""Run the jobs that Snakemake plans, each in a fork of one process that has the libraries loaded.

On small inputs a job's imports take most of its time.
"""

import contextlib
import gc
import io
import multiprocessing
import os
import resource
import runpy
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor

from running import snakemake

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["matplotlib.figure", "numba", "pandas", "sklearn.ensemble", "torchvision"])


def replay(folder, config, *targets):
    for command in commands(folder, config, *targets):
        status, printed = forked(command, folder)
        assert not status, printed


def commands(folder, config, *words):
    """Return each planned job's script and arguments, in order."""
    lines = snakemake(folder, config, *words, "--dry-run", "--printshellcmds").stdout.splitlines()
    return [shlex.split(line.removeprefix("Shell command:"))[1:] for line in lines if "--threads=" in line]


def forked(command, folder, largest_file=None):
    """Return a job's exit status and what it printed."""
    with ProcessPoolExecutor(1, FORKS) as process:
        return process.submit(_run, command, folder, largest_file).result()


def _run(command, folder, largest_file):
    os.chdir(folder)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv, status = command, 0
    with contextlib.redirect_stderr(io.StringIO()) as printed, contextlib.redirect_stdout(printed):
        try:
            runpy.run_path(command[0], run_name="__main__")
        except SystemExit as stop:
            status = stop.code
        if status:
            gc.collect()  # A fork exits without finalisers, whose tracebacks a user would see.
    return status, printed.getvalue()
