import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_conda_environment_asks_for_the_declared_dependencies():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {name.replace("matplotlib-base", "matplotlib") for name in conda + pip["pip"]}
    assert set(PROJECT["dependencies"]) <= listed


def test_the_lock_file_pins_every_declared_dependency():
    pins = [line.split()[0].split("==") for line in (ROOT / "requirements.lock").read_text().splitlines()]
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            versions = [version for name, version in pins if name == requirement.name]
            assert versions, requirement
            assert all(version in requirement.specifier for version in versions), requirement


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]
