"""Finding the types of sequence in a user's table, and the files that hold the result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from statewise.basics.output import write_csv
from statewise.clustering.entry import cluster
from statewise.clustering.result import Clustering
from statewise.data.sequences import Sequences
from statewise.tasks.keywords import Settings, given, model_keywords
from statewise.tasks.selecting import begins_with

GROUP_FILES = ("memberships.csv", "groups.csv", "group-counts.csv")
EFFECTS_FILE = "effects.csv"
MODELS_FOLDER = "groups"


def run_clustering(data: Sequences, settings: Settings, progress: Callable[[str], None] | None = None) -> Clustering:
    """Call `cluster` with plain settings."""
    keywords = model_keywords({name: value for name, value in settings.items() if name != "states"})
    return cluster(
        data,
        settings.get("groups"),
        n_states=settings.get("states"),
        progress=progress,
        **given(settings, "max_groups"),
        **keywords,
    )


def group_writers(groups: Clustering) -> dict[str, Callable[[Path], object]]:
    """A writer for each of the result's files, by name, as `write_together` takes them."""
    tables = dict(zip(GROUP_FILES, (groups.memberships, groups.summary(), groups.table), strict=True))
    if len(groups.effects):
        tables[EFFECTS_FILE] = groups.effects
    writers: dict[str, Callable[[Path], object]] = {
        name: partial(write_csv, table=table) for name, table in tables.items()
    }
    return writers | {f"{MODELS_FOLDER}/{group}.json": model.save for group, model in enumerate(groups.models)}


def optional_group_files_in(folder: Path) -> list[str]:
    """The files in ``folder`` that an earlier run wrote, and that this run may not write again."""
    models = [path for path in folder.glob(f"{MODELS_FOLDER}/*.json") if path.stem.isdecimal()]
    beginnings = {f"{MODELS_FOLDER}/{path.name}": b"{" for path in models} | {EFFECTS_FILE: b"group,covariate,"}
    return [name for name, beginning in beginnings.items() if begins_with(folder / name, beginning)]
