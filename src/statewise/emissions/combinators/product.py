"""Terms that are independent given the state, each over columns of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.protocols import Emission, GaussianForm


class Product(Combination):
    """An emission whose density is the product of its terms' densities."""

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self.by_column([term.sample_sequence(states, own, rng) for term, own in self.with_inputs(inputs)])

    def gaussian_form(self) -> GaussianForm | None:
        """The terms' forms set into one for all columns, or None if a term has none."""
        states = np.arange(len(self))
        width = self.n_columns
        slopes = np.zeros((len(self), width, self.lag, width))
        covariances = np.zeros((len(self), width, width))
        for term, own in zip(self.terms, map(np.array, self.columns), strict=True):
            form = term.gaussian_form()
            if form is None:
                return None
            slopes[np.ix_(states, own, np.arange(term.lag), own)] = form.slopes
            covariances[np.ix_(states, own, own)] = form.covariances
        return GaussianForm(slopes, covariances)

    def to_plain(self) -> dict[str, Any]:
        return {"term": "product", "columns": list(self.columns), "terms": [term.to_plain() for term in self.terms]}


def product_of(terms: Sequence[Emission], columns: Sequence[Sequence[int]]) -> Emission:
    """The product of these terms, or the term itself if there is only one. ``columns`` lists each term's columns."""
    return terms[0] if len(terms) == 1 else Product(terms, columns)
