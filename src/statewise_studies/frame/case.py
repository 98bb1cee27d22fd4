"""One run of a study, with no more than the settings that its results depend on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from statewise_studies.frame.archives import PublicData, verified

Settings = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """One run of a study. Most studies have only one.

    Its fields are plain data, because Snakemake reruns a job when those that it uses change.
    """

    folder: str  # under results/
    settings: Settings  # what its fits depend on
    source: Settings = field(default_factory=dict)  # what its data and features depend on
    parts: int = 1  # the jobs that share its fits
    inputs: Sequence[str] = ()  # the files and folders that it reads, besides the study's public data

    @property
    def path(self) -> Path:
        return Path("results", self.folder)

    def file(self, data: PublicData) -> Path:
        """Where a file that the study needs is, once its checksum is verified."""
        return verified(data, Path(self.source["data_dir"], data.file_name))

    def read(self, table: str) -> pd.DataFrame:
        """One of the tables that the case wrote, with each number exactly as it was."""
        path = self.path / f"{table}.csv"
        floats = pd.read_csv(path).select_dtypes(float).columns
        # Before pandas 3.1, its reader gets the last digit of some numbers wrong. Python's `float` does not.
        spelled = pd.read_csv(path, dtype=dict.fromkeys(floats, object))
        return spelled.astype(dict.fromkeys(floats, float))


@dataclass(frozen=True, eq=False)
class Results:
    """What a study's tables, figures and claims are made from."""

    cases: Sequence[Case]
    others: Mapping[str, Sequence[Case]] = field(default_factory=dict)  # of those studies that it reads and that ran

    @classmethod
    def named(cls, name: str, by_study: Mapping[str, Sequence[Settings]]) -> Results:
        """The results of the study `name`, from the plain fields of each study's cases."""
        cases = {study: [Case(**fields) for fields in own] for study, own in by_study.items()}
        return cls(cases.pop(name, ()), cases)

    @property
    def settings(self) -> Settings:
        return self.cases[0].settings

    @property
    def source(self) -> Settings:
        return self.cases[0].source

    def read(self, table: str) -> pd.DataFrame:
        """One table, with the rows of all cases."""
        return pd.concat([case.read(table) for case in self.cases], ignore_index=True)

    def of(self, study: str) -> Results:
        """The results of another study that this one reads."""
        return Results(self.others[study])


def one_case(config: Settings, name: str) -> list[Case]:
    """The one case of a usual study: its section of the config, with the `seed` that its seeds derive from."""
    settings = {**config.get(name, {}), "seed": f"{config['seed']}/{name}"}
    return [Case(f"experiments/{name}", settings, parts=config["jobs_per_study"])]


def in_fewer_jobs(case: Case) -> Case:
    """The case in a quarter as many jobs. It suits a study of up to a minute, as starting a job takes seconds."""
    return replace(case, parts=math.ceil(case.parts / 4))
