"""The one EM loop, for every emission and transition structure."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_STATES
from statewise.basics.threads import thread_count
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission
from statewise.inference.applied import features_of
from statewise.inference.breakdown import BreakdownError, watched
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.leaps import Leaps
from statewise.inference.preparation import PreparedData
from statewise.inference.repeated_rows import expectation_for
from statewise.kernels.ascent import LOG_PRIOR, PREVIOUS, TAKEN
from statewise.parameters.regularisation import Regularisation
from statewise.spec import SearchSettings
from statewise.transitions.chain import Chain
from statewise.transitions.kinds import refinement_for
from statewise.transitions.refined import Refined

SETTLING_GAIN, SETTLING_ITERATIONS = 1e-3, 10  # of the plain fit from which a refined chain starts
SHORTEST_STRIDE = 1e-3
TWO_LEAPS = 6  # iterations
STEADY = 10  # iterations, after which a fit without a closed form begins to leap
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
    n_held: int = 0  # parameters that were not fitted

    @property
    def n_states(self) -> int:
        return self.chain.n_states

    @property
    def n_parameters(self) -> int:
        return self.chain.n_parameters + self.emission.n_parameters - self.n_held

    @property
    def occupancy(self) -> Floats:
        """The expected number of rows in each state."""
        return self.counts[:, : self.n_states].sum(axis=0)


def scored_rows(emission: Emission, inputs: Inputs) -> int:
    """How many have a value, and the past that it needs."""
    has_value = ~np.isnan(inputs.values)
    if emission.lag:
        has_value &= ~np.isnan(emission.mean(np.zeros(inputs.n_rows, np.int64), inputs))
    return inputs.n_rows if has_value.all() else int(np.count_nonzero(has_value.any(axis=1)))


def _is_sound(expected: Expected) -> bool:
    return math.isfinite(expected.log_likelihood) and bool(np.isfinite(expected.statistics).all())


class Trainer:
    """Fits models of one kind to one data set, and tallies the work.

    ``template`` is an emission of that kind. ``refinement`` is a chain of that kind, unless it is a plain one.
    ``heldout`` gives the cross-validated likelihood of a number of states.
    """

    def __init__(
        self, prepared: PreparedData, settings: SearchSettings, clock: Clock, template: Emission, scales: Scales,
        refinement: Refined | None = None, most_states: int = MAX_STATES,
        heldout: Callable[[Trainer, int], float] | None = None,
    ) -> None:  # fmt: skip
        self.prepared, self.data, self.spec = prepared, prepared.rows, prepared.spec
        self.n_rows = self.data.n_rows
        self.settings, self.clock, self.template = settings, clock, template
        self.most_states, self.heldout = most_states, heldout
        wanted = 0.0 if prepared.least_sds is None else prepared.least_sds**2
        self.has_wanted_floor = wanted >= scales.floors  # by column
        scales = scales._replace(floors=np.maximum(scales.floors, wanted))
        self.regularisation = Regularisation(scales, settings.smoothing, settings.min_stay or 0.0)
        self.refinement = refinement or refinement_for(prepared.chain_spec, prepared.roles, self.inputs)
        self.held = np.empty(0, np.int64)  # the places of free values that stay as they are
        self.iterations: Counter[int] = Counter()  # by number of states

    @cached_property
    def inputs(self) -> Inputs:
        inputs = self.prepared.roles.inputs(self.data, self.template.lag, training=True)
        if self.spec.baseline:  # whose start values must tell the sequences apart
            return inputs._replace(groups=np.arange(len(self.data), dtype=float).repeat(self.data.lengths))
        return inputs

    @cached_property
    def n_scored(self) -> int:
        return max(scored_rows(self.template, self.inputs), 1)

    @cached_property
    def expectation(self) -> Expectation:
        features = features_of(self.template, self.refinement, self.inputs)
        return expectation_for(self.template, features, self.data.offsets, thread_count(self.settings.threads))

    def __getstate__(self) -> dict[str, Any]:
        """Buffers, threads and the progress callback stay behind."""
        kept = {name: value for name, value in vars(self).items() if name not in ("inputs", "expectation")}
        return kept | {"settings": replace(self.settings, progress=None)}

    def changed(self, **attributes: Any) -> Trainer:
        """A twin that shares this one's work."""
        twin = object.__new__(type(self))
        vars(twin).update(
            vars(self), inputs=self.inputs, expectation=self.expectation, n_scored=self.n_scored, **attributes
        )
        return twin

    def on(self, rows: Sequences, scales: Scales | None = None, settings: SearchSettings | None = None) -> Trainer:
        """The same kind of model, for other rows of the same columns."""
        scales, settings = scales or self.regularisation.scales, settings or self.settings
        prepared = replace(self.prepared, rows=rows)
        other = type(self)(prepared, settings, self.clock, self.template, scales, self.refinement, self.most_states)
        other.held = self.held
        return other

    def unrefined(self) -> Trainer:
        """A twin that fits chains just as they are given."""
        spec = self.spec if self.spec.start == "free" else replace(self.spec, start="free")
        return self.changed(spec=spec, refinement=None, regularisation=self.regularisation._replace(min_stay=0.0))

    @property
    def refines(self) -> bool:
        """Whether more is asked of a chain than its rows."""
        return bool(self.refinement or self.settings.min_stay or self.spec.start != "free")

    def fit(
        self,
        chain: Chain,
        emission: Emission,
        *,
        rough: float = 0.0,
        most: int | None = None,
        earlier: Fit | None = None,
    ) -> Fit:
        """EM from these start values, which it leaves as they are. A plain chain gets what the spec asks for.

        A search may stop a trial early: at a gain of ``rough`` per row, or after ``most`` iterations.
        """
        cap = self.settings.max_iterations if most is None else min(most, self.settings.max_iterations)
        if self.refinement and not chain.refined and chain.n_states > 1:
            if self.refinement.settles:
                chain, emission, *_ = self._climb(chain, emission, SETTLING_GAIN, min(cap, SETTLING_ITERATIONS))
            chain = self.refinement.refining(chain, int(self.data.lengths.max()))
        if self.spec.start == "stationary":
            chain = chain.made_stationary()
        return self._climb(chain, emission, rough, cap, earlier)

    @watched()
    def _climb(self, chain: Chain, emission: Emission, rough: float, cap: int, earlier: Fit | None = None) -> Fit:
        """An M-step without a closed form can overshoot. It is then taken back, and tried with a shorter stride."""
        tolerance, regularisation = self.settings.tolerance or 0.0, self.regularisation
        chain, emission, pseudo_counts = chain.copy(), emission.copy(), chain.pseudo_counts(regularisation.smoothing)
        self.expectation.relax()
        expected = self._expect(chain, emission)
        if not expected.log_likelihood > -math.inf:
            raise BreakdownError("The data is impossible under the initial model or the topology.")
        relative = tolerance * self.settings.paper.relative_tolerance
        absolute = max(tolerance - relative, rough) * self.n_rows
        history: list[float] = []
        # The objective includes a prior that only an M-step gives, so it is unknown unless this goes on from a fit.
        goes_on = earlier and earlier.history and math.isclose(earlier.log_likelihood, expected.log_likelihood)
        reached = earlier.history[-1] if earlier and goes_on else -math.inf
        converged, safe = False, chain.closed_form and emission.closed_form
        compiled = (
            self.expectation.ascends
            and chain.has_plain_update(regularisation)
            and emission.compiled_update(regularisation)
        )
        leaps = Leaps() if tolerance and not safe else None
        while len(history) < cap and not converged and not (history and self.clock.is_up()):
            before = None if safe else (chain.copy(), emission.copy(), expected.copy())
            ahead = leaps.after(chain, emission) if leaps and len(history) >= STEADY else None
            if ahead and before:
                there = self._expect(*ahead)
                chain, emission, expected = (*ahead, there) if there.log_likelihood > -math.inf else before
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
            failed = not (previous + gain > reached - ROUNDING * abs(previous) and (safe or _is_sound(expected)))
            if leaps and ahead:
                leaps.went(well=not failed)
            if before and failed and ahead:
                chain, emission, expected = before
                continue
            if before and failed:
                (chain, emission, expected), stride = before, regularisation.stride / 4
                regularisation, converged = regularisation._replace(stride=stride), stride < SHORTEST_STRIDE
                continue
            history.append(reached := expected.log_likelihood + log_prior)
            if leaps and len(history) > STEADY:  # a slow fit gains little in one step long before it is done
                gain = history[-1] - history[-1 - TWO_LEAPS]
            converged = abs(gain) < enough * regularisation.stride
            if regularisation.stride < 1:
                regularisation = regularisation._replace(stride=2 * regularisation.stride)
        self.iterations[chain.n_states] += len(history)
        if not _is_sound(expected):
            raise BreakdownError("The fit broke down, as its numbers overflowed. Try fewer states or another family.")
        return Fit(chain, emission, *expected.copy(), history, converged)

    def _expect(self, chain: Chain, emission: Emission) -> Expected:
        expected = self.expectation.expect(chain, emission)
        if not self.prepared.roles.sequences:
            return expected
        shrinkage = emission.log_shrinkage(expected.statistics) + chain.log_shrinkage(expected.counts)
        return expected._replace(log_likelihood=expected.log_likelihood + shrinkage)

    def resume(self, fit: Fit, *, rough: float = 0.0, most: int | None = None) -> Fit:
        further = self.fit(fit.chain, fit.emission, rough=rough, most=most, earlier=fit)
        return further._replace(history=fit.history + further.history)

    def random(self, *purpose: int) -> np.random.Generator:
        """Each use has its own stream, so that no result depends on what else was tried."""
        return np.random.default_rng([self.settings.seed, *purpose])
