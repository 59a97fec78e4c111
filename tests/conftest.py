import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, so an idle thread must sleep: spinning would take the core from the one that it waits for.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_THREAD_TIMEOUT="4")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and reference outputs."""
    folder = os.environ.get("CLEARWOOD_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CLEARWOOD_SHARED does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference(shared):
    return shared / "reference/forest"
