"""What a study declares. The workflow's rules, its config's schema and the page all follow from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from statewise_studies.frame.archives import PublicData
from statewise_studies.frame.case import Case, Results, Settings, one_case
from statewise_studies.frame.exhibits import Picture, Table
from statewise_studies.frame.units import Files, Unit, stacked
from statewise_studies.frame.verdicts import Verdict


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str  # its key in the config, and its folder under results/experiments
    title: str
    intro: str = ""  # opens its section of the page, and explains its terms
    target: Literal["all", "extended"] = "all"
    needs: Sequence[PublicData] = ()  # without these it is left out, and the page says so
    keys: Mapping[str, Any] = field(default_factory=dict)  # the JSON schema of each of its settings
    cases: Callable[[Settings, str], list[Case]] = one_case
    caveats: Callable[[], list[tuple[str, str, str]]] = list  # what else it leaves out, why, and the command for it

    # Data and features, both optional. Each gets the case's `source` and its folder.
    generate_sequences: Callable[[Settings, Any], None] | None = None  # calls `write_sequences`
    generate_images: Callable[[Settings, Any], None] | None = None
    extract_features: Callable[[Settings, Any], None] | None = None  # calls `write_sequences`

    # Selection, then classification: the units' outcomes, in order, become the case's files.
    units: Callable[[Case], Sequence[Unit]] | None = None
    gather: Callable[[Case, list[Any]], Files] = stacked
    files: Sequence[str] = ()
    memory_mb: int = 1000
    minutes: int = 60  # for one job

    # Results.
    reads: Sequence[str] = ()  # other studies. One with no units of its own runs whenever one of these does.
    exhibits: Sequence[Table | Picture] = ()  # in the order of the page
    claims: Mapping[str, str] = field(default_factory=dict)  # each as a sentence, by its key
    claims_of: str = ""  # the heading that they stand under, which studies may share
    claims_intro: str = ""  # explains the terms that they use
    judge: Callable[[Results], Mapping[str, Verdict]] | None = None

    @property
    def stores_sequences(self) -> bool:
        return bool(self.generate_sequences or self.extract_features)
