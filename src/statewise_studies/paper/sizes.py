"""The experiment of Table 1, on a table without classes: the size that each method chooses, and at what cost."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.tasks.keywords import model_keywords
from statewise.tasks.user_files import read_observations
from statewise_studies.frame.case import Case
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Files, Record
from statewise_studies.frame.trials import tagged
from statewise_studies.paper.protocol import chosen, selected


def select(case: Case, strategy: str, part: int, parts: int) -> Iterator[Record]:
    """One part of a strategy's repetitions. In each, every strategy starts from the same seed."""
    settings = case.settings
    data = read_observations(settings["input"], settings)
    if not isinstance(data, Sequences):
        raise InputError(f"{settings['input']} is too large to compare methods on. Leave out `protocol`.")
    options = model_keywords(settings.get("options", {}))
    for repetition in range(part, settings["repetitions"], parts):
        seed = derive_seed(settings["seed"], "fit", repetition)
        selection = selected(data, settings["protocol"], strategy, seed, **options)
        tags = {"index": repetition, "strategy": strategy, "repetition": repetition}
        yield tags | chosen(selection, settings["protocol"]) | {"details": selection.table_rows()}


def compare(case: Case, lines: list[Record]) -> Files:
    """The tables of all methods. A repetition has one selection for each."""
    paths = []
    rows = []
    for line in lines:
        paths += tagged(line["details"], strategy=line["strategy"], repetition=line["repetition"])
        for criterion, (model,) in line["models"].items():
            method = {"strategy": line["strategy"], "criterion": criterion, "repetition": line["repetition"]}
            rows.append(
                method | {"n_states": model.n_states, "iterations": line["iterations"], "passes": line["passes"]}
            )
    selections = pd.DataFrame(rows)
    is_largest = selections["n_states"] == case.settings["protocol"]["max_states"]
    return {
        "paths.csv": pd.DataFrame(paths),
        "selections.csv": selections,
        "repetitions.csv": selections.assign(largest_size=is_largest),
    }
