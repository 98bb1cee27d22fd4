"""The VLHMM and its rivals on one real problem, each with its held-out likelihood and the work it took to learn."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.preparation import PreparedData, prepare
from statewise.kernels.ascent import NO_ASCENT, TAKEN, Ascent
from statewise.model.model import Model
from statewise.selection import tree_search
from statewise.selection.one_size import fit_size
from statewise.selection.ranking import Candidate
from statewise.selection.select import select_with
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec, SearchSettings, Variable
from statewise.transitions.chain import Chain
from statewise_studies.frame.case import Settings
from statewise_studies.frame.trials import Rows
from statewise_studies.memory import baselines

HMM, FIXED, VLHMM, AS_LARGE = "HMM", "n-HMM", "VLHMM", "HMM as large as the VLHMM"
PER_CONTEXT = "{} per context"
STARTS, TOLERANCE = 3, 1e-5


class _Counting(Expectation):
    work = 0  # per row: the automaton's steps and the emission's parameters, over all E-steps

    def expect(self, chain: Chain, emission: Emission, ascent: Any = NO_ASCENT) -> Expected:
        expected = super().expect(chain, emission, ascent)
        e_steps = 1 + (0 if ascent is NO_ASCENT else int(Ascent(*ascent).trail[TAKEN]))
        self.work += e_steps * (chain.table[:-1].size + emission.n_parameters)
        return expected


class Learned(NamedTuple):
    fit: Fit
    model: Model
    work: int


class Rivals:
    """All have the same number of states, unless their name says otherwise, and the same start values."""

    def __init__(self, train: Sequences, test: Sequences, seed: int, settings: Settings) -> None:
        self.train, self.test, self.n_states, self.order = train, test, settings["n_states"], settings["order"]
        self.symbolic = train.alphabets[0] is not None
        emission = "categorical" if self.symbolic else "gaussian-diag"
        self.spec, self.settings = ModelSpec(emission), SearchSettings(seed=seed, threads=1, tolerance=TOLERANCE)
        self.variable = Variable(settings["max_depth"], tree="evidence", shrink=True)
        self._plain: dict[int, Learned] = {}

    def rows(self, names: Iterable[str] | None = None) -> Rows:
        learners = self._learners()
        return [self._row(name, *learners[name]()[1:]) for name in names or learners]

    def ladder(self, sizes: Iterable[int]) -> Rows:
        return [self._row(HMM, *self._hmm(size)[1:]) for size in sizes]

    def searched(self) -> Rows:
        """Models that are not told the number of states."""
        orders: dict[str, Any] = {"HMM by BIC": 1, "VLHMM by BIC": Variable(self.variable.max_depth)}
        found = {name: select_with(self._prepared(order=order), self.settings) for name, order in orders.items()}
        return [self._row(name, selection.model) for name, selection in found.items()]

    def _learners(self) -> dict[str, Callable[[], Learned]]:
        full, by_criterion = Variable(self.order, tree="full"), Variable(self.variable.max_depth)
        return {
            HMM: lambda: self._hmm(self.n_states),
            "MTD": lambda: self._learn(lambda trainer: baselines.hidden_mtd(trainer, self.n_states, self.order)),
            "cluster+VLMM": lambda: self._vlmm(by_criterion),
            FIXED: lambda: self._of_size(order=full),
            "n-HMM, shrunk": lambda: self._of_size(order=replace(full, shrink=True)),
            "VLHMM, tree by BIC": lambda: self._of_size(order=by_criterion),
            VLHMM: lambda: self.tied,
            AS_LARGE: lambda: self._as_large(self.tied),
            PER_CONTEXT.format(FIXED): lambda: self._of_size(order=replace(full, emissions="context")),
            PER_CONTEXT.format(VLHMM): lambda: self.untied,
            PER_CONTEXT.format(AS_LARGE): lambda: self._as_large(self.untied),
        }

    @cached_property
    def tied(self) -> Learned:
        return self._of_size(order=self.variable)

    @cached_property
    def untied(self) -> Learned:
        """The search with emissions per context begins with the tied one, which need not run twice."""
        order = replace(self.variable, emissions="context")
        further = self._learn(lambda trainer: tree_search.search_untied(trainer, self.tied.fit), order=order)
        return further._replace(work=further.work + self.tied.work)

    def _hmm(self, size: int) -> Learned:
        if size not in self._plain:
            self._plain[size] = self._learn(lambda trainer: fit_size(trainer, size, STARTS))
        return self._plain[size]

    def _as_large(self, rival: Learned) -> Learned:
        """The smallest plain HMM with at least as many parameters."""
        per_state = int(rival.fit.emission.own_counts[0])
        return self._hmm(next(k for k in count(1) if k * k - 1 + k * per_state >= rival.fit.n_parameters))

    def _vlmm(self, order: Variable) -> Learned:
        """Symbols need no clustering."""
        if self.symbolic:
            return self._of_size(emission="observed", order=order)
        return self._learn(lambda trainer: baselines.cluster_vlmm(trainer, self.n_states, order.max_depth))

    def _of_size(self, **changes: Any) -> Learned:
        return self._learn(lambda trainer: fit_size(trainer, self.n_states, STARTS), **changes)

    def _prepared(self, **changes: Any) -> PreparedData:
        return prepare(self.train, replace(self.spec, **changes))

    def _learn(self, learn: Callable[[Trainer], Fit], **changes: Any) -> Learned:
        trainer = trainers_for(self._prepared(**changes), self.settings)[0]
        trainer.expectation = counting = _Counting(trainer.expectation.features, trainer.data.offsets, 1)
        fit = learn(trainer)
        return Learned(fit, Candidate(fit, trainer).model, counting.work)

    def _row(self, name: str, model: Model, work: int | None = None) -> dict[str, Any]:
        sizes = {"n_states": model.n_states, "n_contexts": len(model.contexts), "n_parameters": model.n_parameters}
        row = {"model": name, **sizes, "held_out": model.log_likelihood(self.test) / self.test.n_rows}
        return row if work is None else row | {"work": work}
