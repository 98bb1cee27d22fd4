from pathlib import Path

import pytest

from statewise_studies.planner.config import checked_config

ROOT = Path(__file__).parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """The default config with some keys changed, checked in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def configure(**changes):
        return checked_config(changes, ROOT / "config/studies")

    return configure
