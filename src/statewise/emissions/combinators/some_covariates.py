"""A term whose mean depends on only some of the model's covariates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from statewise.basics.arrays import Floats
from statewise.data.inputs import Inputs
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.protocols import Emission


class SomeCovariates(Combination):
    """An emission that hides the other covariates from its one term."""

    def __init__(self, term: Emission, places: Sequence[int], means: Floats) -> None:
        """``means`` are those of all covariates, and ``places`` picks the term's own."""
        super().__init__([term], [range(term.n_columns)])
        self.places = list(places)
        self.covariate_means = means

    def with_inputs(self, inputs: Inputs) -> Iterator[tuple[Emission, Inputs]]:
        """The term, with inputs that hold only its own covariates."""
        yield self.terms[0], inputs._replace(mean_covariates=inputs.mean_covariates[:, self.places])

    def to_plain(self) -> dict[str, Any]:
        return {
            "term": "some-covariates",
            "inner": self.terms[0].to_plain(),
            "places": self.places,
            "means": self.covariate_means.tolist(),
        }
