import os
import sys
from pathlib import Path

import pytest
from browser import opened


@pytest.fixture(scope="session", autouse=True)
def every_kernel_that_ran_is_catalogued():
    """So whatever any test does waits for no compiler after `statewise compile`."""
    yield
    if "statewise.kernels.compiling" in sys.modules:
        from catalogued import uncatalogued

        assert uncatalogued() == [], "Add these to src/statewise/compilation/catalogue.py, or call them as it says."


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("STATEWISE_DATA")
    if not folder:
        pytest.skip("needs the public data sets: set STATEWISE_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("profile")) as chromium:
        yield chromium
