"""Turn a stage's function into a command line with a log."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from clearwood.errors import InputError
from clearwood.parallel import thread_count

logger = logging.getLogger("clearwood")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
NEW_OBJECTS_PER_COLLECTION = 100_000
"""At Python's 700, a short stage spends much of its time collecting garbage during its imports."""


def threads() -> int:
    """Return the number of threads that this stage was given."""
    return int(os.environ[THREAD_VARIABLES[0]])


def run(stage: Callable[..., None]) -> None:
    """Call `stage` with the process's arguments; its signature and docstring make `--help`.

    Everything logged goes to `--log` if given. Warnings and a user's mistake also go to the terminal.
    """
    name = Path(sys.argv[0]).stem
    app = App(name=name, version_flags=[], default_parameter=Parameter(negative_iterable=[]))
    app.default(stage)

    @app.meta.default
    def launch(
        *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
        log: Annotated[Path | None, Parameter(help="File for the log, instead of the terminal.")] = None,
        threads: Annotated[int | None, Parameter(help="Threads to use; all cores by default.")] = None,
    ) -> None:
        # A stage imports its libraries only once it runs, so they all find these limits.
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(thread_count(threads or -1))))
        gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
        _start_logging(name, log)
        try:
            app(tokens)
        except (InputError, OSError) as error:
            logger.error("%s", error)
            sys.exit(1)
        except Exception:
            logger.exception("Unexpected failure")
            sys.exit(1)
        gc.freeze()  # Python would search the libraries' objects for garbage once more on its way out.

    app.meta()


def _start_logging(name: str, log: Path | None) -> None:
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter(f"{name}: %(levelname)s: %(message)s"))
    handlers: list[logging.Handler] = [terminal]
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(logging.FileHandler(log, mode="w", encoding="utf-8"))
        terminal.setLevel(logging.WARNING)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
