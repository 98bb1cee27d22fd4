"""The one EM loop, for every emission and transition structure."""

from __future__ import annotations

import copy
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

# A refined chain starts from a rough plain fit, which ends at this gain per row or after this many iterations.
SETTLING_GAIN = 1e-3
SETTLING_ITERATIONS = 10
SHORTEST_STRIDE = 1e-3  # a fit ends when even this share of an M-step overshoots
ITERATIONS_BEFORE_LEAPS = 10  # of a fit without a closed form
ITERATIONS_OF_TWO_LEAPS = 6  # a leap follows every third iteration
LONGEST_TRAIL = 200  # iterations in one call of the kernel
OBJECTIVE_ROUNDING = 1e-12  # a smaller relative fall of the objective is no overshoot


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


class _Stopping(NamedTuple):
    """When EM ends: after so many iterations, or at a gain below either limit."""

    most_iterations: int
    absolute: float  # a gain in the objective
    relative: float  # a gain as a share of the objective


def scored_rows(emission: Emission, inputs: Inputs) -> int:
    """The number of rows that have a value, and the past that the emission needs to score it."""
    has_value = ~np.isnan(inputs.values)
    if emission.lag:
        has_value &= ~np.isnan(emission.mean(np.zeros(inputs.n_rows, np.int64), inputs))
    return inputs.n_rows if has_value.all() else int(np.count_nonzero(has_value.any(axis=1)))


def _is_sound(found: Expected | Fit) -> bool:
    """Whether the log-likelihood and the statistics are finite."""
    return math.isfinite(found.log_likelihood) and bool(np.isfinite(found.statistics).all())


def _objective_so_far(earlier: Fit | None, expected: Expected) -> float:
    """The last objective of an ``earlier`` fit, if EM goes on from that fit's model. Otherwise minus infinity.

    The objective includes a prior that only an M-step gives, so it is unknown for fresh start values.
    """
    if earlier and earlier.history and math.isclose(earlier.log_likelihood, expected.log_likelihood):
        return earlier.history[-1]
    return -math.inf


class Trainer:
    """Fits models of one kind to one data set, and tallies the work.

    ``template`` is an emission of that kind. ``refinement`` is a chain of that kind, unless it is a plain one.
    ``heldout`` gives the cross-validated likelihood of a number of states.
    """

    def __init__(
        self,
        prepared: PreparedData,
        settings: SearchSettings,
        clock: Clock,
        template: Emission,
        scales: Scales,
        refinement: Refined | None = None,
        most_states: int = MAX_STATES,
        heldout: Callable[[Trainer, int], float] | None = None,
    ) -> None:
        self.prepared = prepared
        self.data = prepared.rows
        self.spec = prepared.spec
        self.n_rows = self.data.n_rows
        self.settings = settings
        self.clock = clock
        self.template = template
        self.most_states = most_states
        self.heldout = heldout
        wanted = 0.0 if prepared.least_sds is None else prepared.least_sds**2
        self.has_wanted_floor = wanted >= scales.floors  # by column
        scales = scales._replace(floors=np.maximum(scales.floors, wanted))
        self.regularisation = Regularisation(scales, settings.smoothing, settings.min_stay or 0.0)
        self.refinement = refinement or refinement_for(prepared.chain_spec, prepared.roles, self.inputs)
        self.held = np.empty(0, np.int64)  # the places of free values that stay as they are
        self.iterations: Counter[int] = Counter()  # by number of states

    @cached_property
    def inputs(self) -> Inputs:
        """The training rows, with their pasts and covariates."""
        inputs = self.prepared.roles.inputs(self.data, self.template.lag, training=True)
        if self.spec.baseline:  # whose start values must tell the sequences apart
            return inputs._replace(groups=np.arange(len(self.data), dtype=float).repeat(self.data.lengths))
        return inputs

    @cached_property
    def n_scored(self) -> int:
        """The number of rows that the likelihood counts, and at least 1."""
        return max(scored_rows(self.template, self.inputs), 1)

    @cached_property
    def expectation(self) -> Expectation:
        """The E-step on the training rows."""
        features = features_of(self.template, self.refinement, self.inputs)
        return expectation_for(self.template, features, self.data.offsets, thread_count(self.settings.threads))

    def __getstate__(self) -> dict[str, Any]:
        """The attributes to pickle or copy. Buffers, threads and the progress callback stay behind."""
        state = dict(vars(self))  # pickle wants every attribute by name, also those of a subclass
        state.pop("inputs", None)
        state.pop("expectation", None)
        state["settings"] = replace(self.settings, progress=None)
        return state

    def changed(self, **attributes: Any) -> Trainer:
        """A twin with these attributes, which shares this trainer's E-step and its tally of iterations."""
        twin = copy.copy(self)
        # A copy lacks what `__getstate__` leaves behind.
        twin.settings = self.settings
        twin.inputs = self.inputs
        twin.expectation = self.expectation
        twin.n_scored = self.n_scored
        for name, value in attributes.items():
            setattr(twin, name, value)
        return twin

    def on(self, rows: Sequences, scales: Scales | None = None, settings: SearchSettings | None = None) -> Trainer:
        """A trainer of the same kind of model, for other rows of the same columns."""
        scales = scales or self.regularisation.scales
        settings = settings or self.settings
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
        """The fit that EM reaches from these start values, which it leaves as they are.

        A plain chain gets what the spec asks for. A search may stop a trial early: at a gain of ``rough`` per row, or
        after ``most`` iterations. ``earlier`` is the fit that gave the start values, if this one goes on from it.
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
        """EM on copies of this chain and emission, for at most ``cap`` iterations."""
        pseudo_counts = chain.pseudo_counts(self.regularisation.smoothing)
        chain = chain.copy()
        emission = emission.copy()
        self.expectation.relax()
        expected = self._expect(chain, emission)
        if not expected.log_likelihood > -math.inf:
            raise BreakdownError("The data is impossible under the initial model or the topology.")
        tolerance = self.settings.tolerance or 0.0
        relative = tolerance if self.settings.paper.relative_tolerance else 0.0
        stopping = _Stopping(cap, absolute=max(tolerance - relative, rough) * self.n_rows, relative=relative)
        if chain.closed_form and emission.closed_form:
            fit = self._climb_in_closed_form(chain, emission, expected, pseudo_counts, stopping)
        else:
            reached = _objective_so_far(earlier, expected)
            fit = self._climb_with_care(chain, emission, expected, pseudo_counts, stopping, reached)
        self.iterations[fit.chain.n_states] += len(fit.history)
        if not _is_sound(fit):
            raise BreakdownError("The fit broke down, as its numbers overflowed. Try fewer states or another family.")
        return fit

    def _climb_in_closed_form(
        self, chain: Chain, emission: Emission, expected: Expected, pseudo_counts: Floats, stopping: _Stopping
    ) -> Fit:
        """EM with M-steps that cannot overshoot. If they are compiled, the kernel takes many iterations in one call."""
        cap, absolute, relative = stopping
        regularisation = self.regularisation
        compiled_update = None
        if self.expectation.ascends and chain.has_plain_update(regularisation):
            compiled_update = emission.compiled_update(regularisation)
        history: list[float] = []
        converged = False
        while len(history) < cap and not converged and not (history and self.clock.is_up()):
            log_prior = chain.m_step(expected.counts, pseudo_counts, regularisation)
            log_prior += emission.m_step(expected.statistics, regularisation)
            previous = history[-1] if history else expected.log_likelihood + log_prior
            if compiled_update:
                # The kernel notes the objective of each iteration in the trail: see `kernels.ascent.Ascent`.
                trail = np.empty(PREVIOUS + min(cap - len(history), LONGEST_TRAIL))
                trail[TAKEN] = 0
                trail[LOG_PRIOR] = log_prior
                trail[PREVIOUS] = previous
                ascent = *compiled_update, chain.rows, pseudo_counts, absolute, relative, trail
                expected = self.expectation.expect(chain, emission, ascent)
                log_prior, *objectives = trail[LOG_PRIOR : PREVIOUS + 1 + int(trail[TAKEN])].tolist()
                history += objectives[1:]
                previous = objectives[-1]
            else:
                expected = self._expect(chain, emission)
            objective = expected.log_likelihood + log_prior
            history.append(objective)
            converged = abs(objective - previous) < max(absolute, relative * abs(previous))
        return Fit(chain, emission, *expected.copy(), history, converged)

    def _climb_with_care(
        self,
        chain: Chain,
        emission: Emission,
        expected: Expected,
        pseudo_counts: Floats,
        stopping: _Stopping,
        reached: float,
    ) -> Fit:
        """EM with M-steps that can overshoot, from a model whose objective is ``reached``.

        A step that lowers the objective is taken back, and tried with a shorter stride. Such fits are often slow, so
        they also try `Leaps`. A leap that fails is taken back too, and leaves the stride as it is.
        """
        cap, absolute, relative = stopping
        regularisation = self.regularisation
        leaps = Leaps()
        leaps_from = ITERATIONS_BEFORE_LEAPS if self.settings.tolerance else math.inf
        history: list[float] = []
        converged = False
        while len(history) < cap and not converged and not (history and self.clock.is_up()):
            before = chain.copy(), emission.copy(), expected.copy()
            leap = leaps.after(chain, emission) if len(history) >= leaps_from else None
            if leap:
                chain, emission, expected = self._landing(*leap, otherwise=before)
            log_prior = chain.m_step(expected.counts, pseudo_counts, regularisation)
            log_prior += emission.m_step(expected.statistics, regularisation)
            previous = history[-1] if history else expected.log_likelihood + log_prior
            expected = self._expect(chain, emission)
            objective = expected.log_likelihood + log_prior
            gain = objective - previous
            went_well = previous + gain > reached - OBJECTIVE_ROUNDING * abs(previous) and _is_sound(expected)
            if leap:
                leaps.went(well=went_well)
            if not went_well:
                chain, emission, expected = before
                if not leap:
                    regularisation = regularisation._replace(stride=regularisation.stride / 4)
                    converged = regularisation.stride < SHORTEST_STRIDE
                continue
            reached = objective
            history.append(objective)
            if len(history) > leaps_from:  # a slow fit gains little in one step long before it is done
                gain = objective - history[-1 - ITERATIONS_OF_TWO_LEAPS]
            converged = abs(gain) < max(absolute, relative * abs(previous)) * regularisation.stride
            if regularisation.stride < 1:
                regularisation = regularisation._replace(stride=2 * regularisation.stride)
        return Fit(chain, emission, *expected.copy(), history, converged)

    def _landing(
        self, chain: Chain, emission: Emission, otherwise: tuple[Chain, Emission, Expected]
    ) -> tuple[Chain, Emission, Expected]:
        """The model that a leap proposes, with its E-step, unless the data is impossible under it."""
        expected = self._expect(chain, emission)
        if expected.log_likelihood > -math.inf:
            return chain, emission, expected
        return otherwise

    def _expect(self, chain: Chain, emission: Emission) -> Expected:
        """An E-step, whose log-likelihood has any offsets of sequences integrated out."""
        expected = self.expectation.expect(chain, emission)
        if not self.prepared.roles.sequences:
            return expected
        shrinkage = emission.log_shrinkage(expected.statistics) + chain.log_shrinkage(expected.counts)
        return expected._replace(log_likelihood=expected.log_likelihood + shrinkage)

    def resume(self, fit: Fit, *, rough: float = 0.0, most: int | None = None) -> Fit:
        """The fit after more iterations, with its whole history."""
        further = self.fit(fit.chain, fit.emission, rough=rough, most=most, earlier=fit)
        return further._replace(history=fit.history + further.history)

    def random(self, *purpose: int) -> np.random.Generator:
        """A seeded generator. Each purpose has its own stream, so no result depends on what else was tried."""
        return np.random.default_rng([self.settings.seed, *purpose])
