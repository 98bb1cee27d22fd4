"""What a study declares. Its files and its part of the config's schema follow from this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from statewise_studies.frame.archives import PublicData
from statewise_studies.frame.case import Case, Settings, one_case
from statewise_studies.frame.trials import Trial

Record = dict[str, Any]  # a line of a file of models: see `statewise.model.collection`
Files = Mapping[str, pd.DataFrame]  # by file name

# What each form of the rule `classify` writes.
OF_READINGS = ("predictions.csv", "selections.csv", "repetitions.csv", "example_model.json")
CLASSIFIED = (*OF_READINGS, "paths.csv")
WITH_SETS = (*OF_READINGS, "sets.csv")
SIZED = ("selections.csv", "repetitions.csv", "example_model.json", "paths.csv")
FINDINGS = "findings.json"  # what the page is drawn from, so that changing a plot refits nothing
WITH_MISTAKES = (*CLASSIFIED, "confusion.csv", "classes.csv", FINDINGS)


def strategies_of(settings: Settings) -> list[str]:
    """The strategies that a study runs. Without a protocol there is one, which by default the library picks."""
    if "protocol" in settings:
        return list(settings["protocol"]["strategies"])
    return [settings.get("options", {}).get("strategy") or "default"]


@dataclass(frozen=True, kw_only=True)
class Study:
    """What the workflow needs to know of a study.

    A study either selects models and then classifies with them, or runs trials that give rows of tables.
    """

    name: str  # its key in the config, and its folder under results/experiments
    target: Literal["all", "extended"] = "all"
    needs: Sequence[PublicData] = ()  # without these it is left out, and the page says so
    may_use: Sequence[PublicData] = ()  # it runs without these too. Its source lists those present as `also_has`
    keys: Mapping[str, Any] = field(default_factory=dict)  # the JSON schema of each of its settings
    cases: Callable[[Settings, str], list[Case]] = one_case
    caveats: Callable[[], list[tuple[str, str, str]]] = list  # what else it leaves out, why, and the command for it

    select: Callable[[Case, str, int, int], Iterable[Record]] | None = None  # a strategy's part of so many parts
    classify: Callable[[Case, list[Record]], Files] | None = None
    trials: Callable[[Case], Sequence[Trial]] | None = None
    files: Sequence[str] = ()
    memory_mb: int = 1000
    minutes: int = 60  # for one job

    def model_files(self, case: Case) -> list[str]:
        """The files that hold the case's models: one, or with a protocol one per strategy."""
        if not self.select:
            return []
        if "protocol" not in case.settings:
            return [f"{case.path}/models.jsonl"]
        return [f"{case.path}/models/{strategy}.jsonl" for strategy in strategies_of(case.settings)]
