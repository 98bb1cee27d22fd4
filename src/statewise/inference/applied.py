"""A model applied to one data set. Each answer is worked out once, in the order of the packed rows."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission, as_block
from statewise.errors import InputError
from statewise.inference import exact
from statewise.inference.expectation import Expectation
from statewise.inference.histories import unfolded
from statewise.transitions.chain import Chain


class Applied:
    """A chain and an emission applied to some rows: their likelihood, path, posteriors and filter."""

    def __init__(
        self, chain: Chain, emission: Emission, data: Sequences, inputs: Inputs, log_nodes: Floats | None = None
    ) -> None:
        """``log_nodes`` are the `endings` of an earlier filter, from which `filtered` then goes on."""
        chain, emission = unfolded(chain, emission)
        self.chain = chain
        self.emission = emission
        self.data = data
        self.inputs = inputs
        self.log_nodes = log_nodes
        self.features = features_of(emission, chain, inputs)
        self.emission_states = chain.emission_states

    def on(self, data: Sequences, inputs: Inputs) -> Applied:
        """The same model, applied to other rows."""
        return Applied(self.chain, self.emission, data, inputs)

    def _expectation(self) -> Expectation:
        """The forward-backward passes over these rows, on one thread."""
        return Expectation(self.features, self.data.offsets, threads=1)

    def log_likelihood(self) -> float:
        """The log-likelihood of all the sequences together."""
        return self._expectation().log_likelihood(self.chain, self.emission)

    def log_likelihoods(self) -> Floats:
        """The log-likelihood of each sequence."""
        return self._expectation().log_likelihoods(self.chain, self.emission)

    @cached_property
    def path(self) -> Integers:
        """The most probable path of states."""
        path, scores = exact.best_path(self.chain, self.emission, self.features, self.data.offsets)
        if scores.min() == -np.inf:
            raise self._impossible(self.unchecked_filter())
        return path

    @cached_property
    def posteriors(self) -> Floats:
        """(rows, emissions): the probability of each emission, given each whole sequence."""
        posteriors, log_likelihood = self._expectation().posteriors(self.chain, self.emission)
        if log_likelihood == -np.inf:
            raise self._impossible(self.unchecked_filter())
        return posteriors.T

    @cached_property
    def filtered(self) -> exact.Filtered:
        """The filter's results. It refuses data that the model rules out."""
        found = self.unchecked_filter()
        if found.log_densities.min() == -np.inf:
            raise self._impossible(found)
        return found

    @property
    def endings(self) -> Floats:
        """What a later filter takes as ``log_nodes``, to go on after each sequence's last row."""
        return self.filtered.log_nodes

    @property
    def inputs_in_hindsight(self) -> Inputs:
        """The inputs that go with the posteriors, which have seen each whole sequence."""
        return self.inputs

    def ahead(self, future: Inputs) -> Inputs:
        """The inputs for a forecast, given the empty rows that follow each sequence.

        They are unchanged here. A subclass adds what it can forecast besides the states, such as a baseline.
        """
        return future

    def by_state(self, by_emission: Floats) -> Floats:
        """Probabilities by emission, summed over the emissions of each state."""
        count = self.emission_states.max() + 1
        if by_emission.shape[-1] == count:
            return np.ascontiguousarray(by_emission)
        return by_emission @ (self.emission_states[:, None] == np.arange(count))

    def unchecked_filter(self) -> exact.Filtered:
        """The filter's results, in which an impossible row has a log-density of minus infinity."""
        by_row = exact.log_densities(self.emission, as_block(self.features))
        return exact.filter_rows(self.chain, by_row, self.features, self.data.offsets, self.log_nodes)

    def _impossible(self, found: exact.Filtered) -> InputError:
        """The error that names the first row that the model rules out."""
        place = self.data.place(int(found.log_densities.argmin()))
        return InputError(f"The model gives {place} a probability of zero. A fit with smoothing rules out less.")


def features_of(emission: Emission, chain: Chain | None, inputs: Inputs) -> Floats:
    """What the kernels read: the emission's features, then the chain's."""
    features = emission.features(inputs)
    if chain and chain.n_features:
        return np.hstack([features, chain.features(inputs)])
    return features
