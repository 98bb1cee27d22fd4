import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[2]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.slow)
            # Each process of pytest-xdist would make its own copy of a run that tests share.
            for run in {"everything", "finished"} & set(item.fixturenames):
                item.add_marker(pytest.mark.xdist_group(run))


@dataclass
class Workflow:
    """The quick config, run in a folder of its own."""

    folder: Path
    studies: tuple | bool = ("table1", "generated_faces")  # one with generated sequences and one with features

    def command(self, *arguments, cores=2, **config):
        changes = self.folder / "changes.yaml"
        changes.write_text(yaml.safe_dump({"paper_studies": self.studies, **config}))
        files = [ROOT / "config/quick.yaml", changes]
        start = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
        return [*start, "--cores", str(cores), "--configfile", *files]

    def run(self, *arguments, succeeds=True, environment=(), **config):
        done = subprocess.run(
            self.command(*arguments, **config),
            cwd=self.folder,
            env=os.environ | dict(environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-4000:]
        return done.stdout

    def due(self, *arguments, **config):
        """The logs of the jobs that a run would start."""
        return set(re.findall(r"log: results/logs/(\S+)\.log", self.run(*arguments, "--dry-run", **config)))

    def read(self, name):
        return (self.folder / "results" / name).read_text(encoding="utf-8")

    def csv(self, name):
        return pd.read_csv(self.folder / "results" / name)


@pytest.fixture
def workflow(tmp_path):
    return Workflow(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished run on two cores, each study cut in two. Tests must leave it as it is."""
    workflow = Workflow(tmp_path_factory.mktemp("finished"))
    workflow.output = workflow.run(jobs_per_study=24)
    return workflow


@pytest.fixture(scope="session")
def everything(tmp_path_factory):
    """The target `extended`, on what public data there is."""
    workflow = Workflow(tmp_path_factory.mktemp("everything"), studies=True)
    workflow.data = {"data_dir": str(Path(os.environ.get("STATEWISE_DATA", workflow.folder)).resolve())}
    workflow.output = workflow.run("extended", **workflow.data)
    return workflow


@pytest.fixture
def copy(finished, workflow):
    shutil.copytree(finished.folder, workflow.folder, dirs_exist_ok=True)
    return workflow
