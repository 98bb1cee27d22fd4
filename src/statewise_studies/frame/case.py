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
    """Most studies have one. Its fields are plain data: Snakemake reruns a job when those it uses change."""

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
        return pd.read_csv(self.path / f"{table}.csv", float_precision="round_trip")


@dataclass(frozen=True, eq=False)
class Results:
    """What a study's tables, figures and claims are made from."""

    cases: Sequence[Case]
    others: Mapping[str, Sequence[Case]] = field(default_factory=dict)  # of those studies that it reads and that ran

    @classmethod
    def named(cls, name: str, by_study: Mapping[str, Sequence[Settings]]) -> Results:
        """From the plain fields of each study's cases."""
        cases = {study: [Case(**fields) for fields in own] for study, own in by_study.items()}
        return cls(cases.pop(name, ()), cases)

    @property
    def settings(self) -> Settings:
        return self.cases[0].settings

    @property
    def source(self) -> Settings:
        return self.cases[0].source

    def read(self, table: str) -> pd.DataFrame:
        return pd.concat([case.read(table) for case in self.cases], ignore_index=True)

    def of(self, study: str) -> Results:
        return Results(self.others[study])


def one_case(config: Settings, name: str) -> list[Case]:
    """The study's section of the config, and under `seed` the start of the names that its seeds derive from."""
    settings = {**config.get(name, {}), "seed": f"{config['seed']}/{name}"}
    return [Case(f"experiments/{name}", settings, parts=config["jobs_per_study"])]


def in_fewer_jobs(case: Case) -> Case:
    """For a study of up to a minute, as starting a job takes seconds."""
    return replace(case, parts=math.ceil(case.parts / 4))
