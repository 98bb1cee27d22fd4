from pathlib import Path

import pytest
import yaml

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
        config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
        for key, value in changes.items():
            config[key] = config[key] | value if isinstance(config.get(key), dict) else value
        return checked_config(config, ROOT / "config/studies")

    return configure
