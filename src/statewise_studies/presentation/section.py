"""A part of the page: the tables, figures and claims that are made from some studies' results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Picture, Table
from statewise_studies.presentation.verdicts import Verdict


@dataclass(frozen=True, kw_only=True)
class Section:
    name: str  # that of its study, unless it only reads others
    title: str
    intro: str = ""  # explains its terms
    reads: Sequence[str] = ()  # other studies. A section with no study of its own is shown whenever one of these runs
    exhibits: Sequence[Table | Picture] = ()  # in the order of the page
    claims: Mapping[str, str] = field(default_factory=dict)  # each as a sentence, by its key
    claims_of: str = ""  # the heading that they stand under, which sections may share
    claims_intro: str = ""  # explains the terms that they use
    judge: Callable[[Results], Mapping[str, Verdict]] | None = None
    headline: Callable[[Results], str] | None = None  # stands above its claims
