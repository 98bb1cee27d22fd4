"""The VLHMM and its rivals on one problem, each with its held-out likelihood and what it took to learn."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.preparation import PreparedData, prepare
from statewise.kernels.ascent import NO_ASCENT, TAKEN, Ascent
from statewise.model.model import Model
from statewise.selection import tree_search
from statewise.selection.fit import fit_with
from statewise.selection.one_size import fit_size
from statewise.selection.ranking import Candidate
from statewise.selection.select import select_with
from statewise.selection.trainers import trainers_for
from statewise.spec import TOLERANCE, ModelSpec, SearchSettings, Variable
from statewise.transitions.chain import Chain
from statewise_studies.frame.trials import Rows
from statewise_studies.memory import baselines

HMM = "HMM"
FIXED = "n-HMM"
VLHMM = "VLHMM"
MTD = "MTD"
CLUSTERED = "cluster+VLMM"
AS_LARGE = "HMM as large as the VLHMM"
HMM_BY_BIC = "HMM by BIC"
VLHMM_BY_BIC = "VLHMM by BIC"
PER_CONTEXT = "{} per context"


class RivalTraining(NamedTuple):
    """How the models of a study are learned."""

    variable: Variable  # the VLHMM's settings
    tolerance: float = TOLERANCE
    starts: int | None = None  # None leaves the search to `fit`, whose work is not counted


class Learned(NamedTuple):
    """A model, and what it took to learn."""

    fit: Fit
    model: Model
    work: float = math.nan
    seconds: float = 0.0


class _Counting(Expectation):
    """An E-step that adds up its work."""

    work = 0  # per row: the automaton's steps and the emission's parameters, over all E-steps

    def expect(self, chain: Chain, emission: Emission, ascent: Any = NO_ASCENT) -> Expected:
        expected = super().expect(chain, emission, ascent)
        e_steps = 1
        if ascent is not NO_ASCENT:
            e_steps += int(Ascent(*ascent).trail[TAKEN])
        self.work += e_steps * (chain.table[:-1].size + emission.n_parameters)
        return expected


class Rivals:
    """The models of memory, learned on `train` and scored on `test`.

    All have `n_states`, unless their name says otherwise. The n-HMM and MTD look back `order` steps.
    """

    def __init__(
        self, train: Sequences, test: Sequences, seed: int, n_states: int, order: int, training: RivalTraining
    ) -> None:
        self.train = train
        self.test = test
        self.n_states = n_states
        self.order = order
        self.training = training
        self._symbolic = train.alphabets[0] is not None
        self._spec = ModelSpec("categorical" if self._symbolic else "gaussian-diag")
        self._settings = SearchSettings(seed=seed, threads=1, tolerance=training.tolerance)
        self._learned: dict[str, Learned] = {}
        self._plain: dict[int, Learned] = {}

    def rows(self, names: Iterable[str], measures: Sequence[str]) -> Rows:
        """A row for each of the named models."""
        return [self._row(name, self.learned(name), measures) for name in names]

    def ladder(self, sizes: Iterable[int], measures: Sequence[str]) -> Rows:
        """A row for the plain HMM of each size."""
        return [self._row(HMM, self._hmm(size), measures) for size in sizes]

    def learned(self, name: str) -> Learned:
        """The named model. It is learned when it is first asked for."""
        if name not in self._learned:
            began = time.process_time()
            found = self._learners()[name]()
            self._learned[name] = found._replace(seconds=time.process_time() - began)
        return self._learned[name]

    def _learners(self) -> dict[str, Callable[[], Learned]]:
        """How each model is learned, by its name."""
        full = Variable(self.order, tree="full")
        by_bic = Variable(self.training.variable.max_depth)
        return {
            HMM: lambda: self._hmm(self.n_states),
            HMM_BY_BIC: lambda: self._selected(order=1),
            MTD: lambda: self._counted(lambda trainer: baselines.hidden_mtd(trainer, self.n_states, self.order)),
            CLUSTERED: lambda: self._clustered(by_bic),
            FIXED: lambda: self._of_size(self.n_states, order=self.order),
            "n-HMM, shrunk": lambda: self._of_size(self.n_states, order=replace(full, shrink=True)),
            "VLHMM, tree by BIC": lambda: self._of_size(self.n_states, order=by_bic),
            VLHMM: lambda: self._of_size(self.n_states, order=self.training.variable),
            VLHMM_BY_BIC: lambda: self._selected(order=by_bic),
            AS_LARGE: lambda: self._as_large_as(VLHMM),
            PER_CONTEXT.format(FIXED): lambda: self._of_size(self.n_states, order=replace(full, emissions="context")),
            PER_CONTEXT.format(VLHMM): self._untied,
            PER_CONTEXT.format(AS_LARGE): lambda: self._as_large_as(PER_CONTEXT.format(VLHMM)),
        }

    def _untied(self) -> Learned:
        """The VLHMM with emissions per context. Its search begins with the tied one, which need not run twice."""
        tied = self.learned(VLHMM)
        order = replace(self.training.variable, emissions="context")
        further = self._counted(lambda trainer: tree_search.search_untied(trainer, tied.fit), order=order)
        return further._replace(work=further.work + tied.work)

    def _hmm(self, size: int) -> Learned:
        """The plain HMM of this size, learned only once."""
        if size not in self._plain:
            self._plain[size] = self._of_size(size)
        return self._plain[size]

    def _as_large_as(self, name: str) -> Learned:
        """The smallest plain HMM with at least as many parameters."""
        rival = self.learned(name).fit
        per_state = int(rival.emission.own_counts[0])
        return self._hmm(next(k for k in count(1) if k * k - 1 + k * per_state >= rival.n_parameters))

    def _clustered(self, order: Variable) -> Learned:
        """The model cluster+VLMM."""
        if self._symbolic:  # symbols are their own clusters
            return self._of_size(self.n_states, emission="observed", order=order)
        return self._counted(lambda trainer: baselines.cluster_vlmm(trainer, self.n_states, order.max_depth))

    def _selected(self, **changes: Any) -> Learned:
        """The model whose size BIC picks. `changes` are fields of its `ModelSpec`."""
        winner = select_with(self._prepared(**changes), self._settings).winner
        return Learned(winner.fit, winner.model)

    def _of_size(self, size: int, **changes: Any) -> Learned:
        """The model with this many states. `changes` are fields of its `ModelSpec`."""
        starts = self.training.starts
        if starts is None:
            winner = fit_with(self._prepared(**changes), size, self._settings).winner
            return Learned(winner.fit, winner.model)
        return self._counted(lambda trainer: fit_size(trainer, size, starts), **changes)

    def _counted(self, learn: Callable[[Trainer], Fit], **changes: Any) -> Learned:
        """The model that `learn` finds, with the work of its E-steps."""
        trainer = trainers_for(self._prepared(**changes), self._settings)[0]
        counting = _Counting(trainer.expectation.features, trainer.data.offsets, 1)
        trainer.expectation = counting
        fit = learn(trainer)
        return Learned(fit, Candidate(fit, trainer).model, counting.work)

    def _prepared(self, **changes: Any) -> PreparedData:
        return prepare(self.train, replace(self._spec, **changes))

    def _row(self, name: str, learned: Learned, measures: Sequence[str]) -> dict[str, Any]:
        model = learned.model
        values = {
            "n_states": model.n_states,
            "n_contexts": len(model.contexts),
            "n_parameters": model.n_parameters,
            "bic": model.log_likelihood(self.train) - model.n_parameters / 2 * np.log(self.train.n_rows),
            "held_out": model.log_likelihood(self.test) / self.test.n_rows,
            "work": learned.work,
            "seconds": learned.seconds,
        }
        return {"model": name} | {measure: values[measure] for measure in measures}
