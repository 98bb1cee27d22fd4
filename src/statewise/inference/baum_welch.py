"""The one EM loop, for every emission and transition structure."""

from __future__ import annotations

import copy
import math
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_STATES
from statewise.basics.threads import thread_count
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import names_of
from statewise.data.scales import Scales
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import features_of
from statewise.inference.expectation import Expectation, Expected
from statewise.kernels.ascent import LOG_PRIOR, PREVIOUS, TAKEN
from statewise.options import Options
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.chain import Chain
from statewise.transitions.logit import Stays
from statewise.transitions.per_sequence import logit_for

SETTLING_GAIN, SETTLING_ITERATIONS = 1e-3, 10  # of the plain fit from which logits start
SHORTEST_STRIDE = 1e-3
LONGEST_TRAIL = 200  # iterations in one call of the kernel
ROUNDING = 1e-12  # of the objective


class Fit(NamedTuple):
    """A fitted model, with what the data is expected to hold under it."""

    chain: Chain
    emission: Emission
    log_likelihood: float
    counts: Floats
    statistics: Floats
    history: list[float]  # the objective after each iteration
    converged: bool

    @property
    def n_states(self) -> int:
        return self.chain.n_states

    @property
    def n_parameters(self) -> int:
        return self.chain.n_parameters + self.emission.n_parameters

    @property
    def occupancy(self) -> Floats:
        """The expected number of rows in each state."""
        return self.counts[:, : self.n_states].sum(axis=0)


class Trainer:
    """Fits models of one kind to one data set, and tallies the work."""

    def __init__(
        self, data: Sequences, schema: Schema, template: Emission, scales: Scales, options: Options,
        covariates: Regressors | None = None, most_states: int = MAX_STATES,
    ) -> None:  # fmt: skip
        self.data, self.schema, self.template, self.options = data, schema, template, options
        self.most_states, wanted = most_states, 0.0 if options.least_sds is None else options.least_sds**2
        self.has_wanted_floor = wanted >= scales.floors  # by column
        scales = scales._replace(floors=np.maximum(scales.floors, wanted))
        self.regularisation = Regularisation(scales, float(options.smoothing), float(options.min_stay or 0))
        names = names_of(schema.roles.transitions_on)
        self.covariates = covariates or Regressors.measured(names, self.inputs.transition_covariates)._replace(
            sequences=len(schema.roles.sequences) * options.own_transitions
        )
        self.iterations: Counter[int] = Counter()  # by number of states
        self.memory: dict[Any, Any] = {}  # for what a criterion works out once per trainer

    @cached_property
    def inputs(self) -> Inputs:
        return self.schema.roles.inputs(self.data, self.template.lag, training=True)

    @cached_property
    def expectation(self) -> Expectation:
        features = features_of(self.template, self.covariates, self.inputs)
        return Expectation(features, self.data.offsets, thread_count(self.options.threads))

    def __getstate__(self) -> dict[str, Any]:
        """Buffers, threads and the progress callback stay behind."""
        kept = {name: value for name, value in vars(self).items() if name not in ("inputs", "expectation")}
        return kept | {"options": replace(self.options, progress=None)}

    def __copy__(self) -> Trainer:
        """Shares this one's work."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), inputs=self.inputs, expectation=self.expectation)
        return twin

    def on(self, data: Sequences, scales: Scales | None = None, options: Options | None = None) -> Trainer:
        """The same kind of model, for other rows of the same columns."""
        scales, options = scales or self.regularisation.scales, options or self.options
        return Trainer(data, self.schema, self.template, scales, options, self.covariates, self.most_states)

    def unrefined(self) -> Trainer:
        """A copy that fits chains just as they are given."""
        plain = copy.copy(self)
        plain.covariates = Regressors()
        if self.refines:
            plain.options = replace(self.options, stays="geometric", start="free")
        plain.regularisation = self.regularisation._replace(min_stay=0.0)
        return plain

    @property
    def refines(self) -> bool:
        """Whether the options ask more of a chain than its rows."""
        options = self.options
        return bool(self.covariates.width or options.min_stay) or (options.stays, options.start) != (
            "geometric",
            "free",
        )

    def fit(
        self,
        chain: Chain,
        emission: Emission,
        *,
        rough: float = 0.0,
        most: int | None = None,
        earlier: Fit | None = None,
    ) -> Fit:
        """EM from these start values, which it leaves as they are. A plain chain gets what the options ask for.

        A search may stop a trial early: at a gain of ``rough`` per row, or after ``most`` iterations.
        """
        options = self.options
        cap = options.max_iterations if most is None else min(most, options.max_iterations)
        if (self.covariates.width or options.stays == "free") and not chain.logits and chain.n_states > 1:
            chain, emission, *_ = self._climb(chain, emission, SETTLING_GAIN, min(cap, SETTLING_ITERATIONS))
            stays = Stays.geometric(chain, int(self.data.lengths.max())) if options.stays == "free" else None
            chain = logit_for(chain, self.covariates, None, stays).changed(stationary=chain.stationary)
        return self._climb(
            chain.made_stationary() if options.start == "stationary" else chain, emission, rough, cap, earlier
        )

    def _climb(self, chain: Chain, emission: Emission, rough: float, cap: int, earlier: Fit | None = None) -> Fit:
        """An M-step without a closed form can overshoot. It is then taken back, and tried with a shorter stride."""
        options, regularisation = self.options, self.regularisation
        chain, emission, pseudo_counts = chain.copy(), emission.copy(), chain.pseudo_counts(regularisation.smoothing)
        self.expectation.relax()
        expected = self._expect(chain, emission)
        if not expected.log_likelihood > -math.inf:
            raise InputError("The data is impossible under the initial model or the topology.")
        relative = float(options.tolerance or 0) * options.relative_tolerance
        absolute = max(float(options.tolerance or 0) - relative, rough) * self.data.n_rows
        history: list[float] = []
        # The objective includes a prior that only an M-step gives, so it is unknown unless this goes on from a fit.
        goes_on = earlier and earlier.history and math.isclose(earlier.log_likelihood, expected.log_likelihood)
        reached = earlier.history[-1] if earlier and goes_on else -math.inf
        converged, safe = False, chain.closed_form and emission.closed_form
        compiled = chain.has_plain_update(regularisation) and emission.compiled_update(regularisation)
        while len(history) < cap and not converged and not (history and options.clock.is_up()):
            before = None if safe else (chain.copy(), emission.copy(), expected.copy())
            log_prior = chain.m_step(expected.counts, pseudo_counts, regularisation)
            log_prior += emission.m_step(expected.statistics, regularisation)
            previous = history[-1] if history else expected.log_likelihood + log_prior
            if compiled:
                trail = np.empty(PREVIOUS + min(cap - len(history), LONGEST_TRAIL))
                trail[: PREVIOUS + 1] = 0, log_prior, previous
                ascent = *compiled, chain.rows, pseudo_counts, absolute, relative, trail
                expected = self.expectation.expect(chain, emission, ascent)
                log_prior, *objectives = trail[LOG_PRIOR : PREVIOUS + 1 + int(trail[TAKEN])].tolist()
                history += objectives[1:]
                previous = objectives[-1]
            else:
                expected = self._expect(chain, emission)
            gain, enough = expected.log_likelihood + log_prior - previous, max(absolute, relative * abs(previous))
            if before and not previous + gain > reached - ROUNDING * abs(previous):
                (chain, emission, expected), stride = before, regularisation.stride / 4
                regularisation, converged = regularisation._replace(stride=stride), stride < SHORTEST_STRIDE
                continue
            history.append(reached := expected.log_likelihood + log_prior)
            converged = abs(gain) < enough * regularisation.stride
            if regularisation.stride < 1:
                regularisation = regularisation._replace(stride=2 * regularisation.stride)
        self.iterations[chain.n_states] += len(history)
        return Fit(chain, emission, *expected.copy(), history, converged)

    def _expect(self, chain: Chain, emission: Emission) -> Expected:
        expected = self.expectation.expect(chain, emission)
        if not self.schema.roles.sequences:
            return expected
        shrinkage = emission.log_shrinkage(expected.statistics) + chain.log_shrinkage(expected.counts)
        return expected._replace(log_likelihood=expected.log_likelihood + shrinkage)

    def resume(self, fit: Fit, *, rough: float = 0.0, most: int | None = None) -> Fit:
        further = self.fit(fit.chain, fit.emission, rough=rough, most=most, earlier=fit)
        return further._replace(history=fit.history + further.history)

    def random(self, *purpose: int) -> np.random.Generator:
        """Each use has its own stream, so that no result depends on what else was tried."""
        return np.random.default_rng([self.options.seed, *purpose])
