import gc
import os
import sys
from pathlib import Path

import pytest
from browser import opened

# As the command does. Searching the libraries for garbage as they load took almost half of the time to collect.
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a file's quick tests in one process of pytest-xdist, so that the fits they share are made once."""
    for item in items:
        if not item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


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
