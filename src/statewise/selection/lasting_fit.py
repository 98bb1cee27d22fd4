"""A fit of lasting regimes as results hold it, and going on from a model of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.basics.notes import Note
from statewise.data.scales import measure
from statewise.data.sequences import Sequences
from statewise.emissions import stored
from statewise.emissions.family import special
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer, scored_rows
from statewise.inference.predictive import tails_of
from statewise.inference.preparation import PreparedData, settled
from statewise.inference.segments import Episodes
from statewise.model import in_partitions
from statewise.model.lasting import LastingModel
from statewise.model.model import Model
from statewise.model.names import with_unnamed
from statewise.model.traits import traits_of
from statewise.readers.partitioned import Partitioned
from statewise.selection import criteria
from statewise.selection.agreement import check_agreement
from statewise.selection.fitted import Fitted
from statewise.selection.lasting import ROWS_PER_PARAMETER, Nested, Nester, descended, upper_chain
from statewise.selection.merge import ROUGH
from statewise.selection.ranking import Work
from statewise.selection.results import FitResult
from statewise.spec import ModelSpec, SearchSettings
from statewise.transitions.refined import Refined

MOST_REFITS = 5  # of decoding and refitting, when going on from a model
SETTLED_SHARE = 0.999  # the share of the rows on which two rounds agree, for the second to be the last
WITHOUT_ROWS = "Regime {state!r} has no rows: the model cannot tell it from the other regimes."


class LastingFit(Fitted):
    """Lasting regimes on ``rows``, which are all the data or the sample of a ``table`` in partitions.

    The model is fitted when it is first needed. ``separation`` is the score by which its count was weighed.
    """

    is_fitted_on_demand = True

    def __init__(
        self,
        nester: Nester,
        nest: Callable[[], Nested],
        n_regimes: int,
        rows: Sequences,
        *,
        separation: float = math.nan,
        initial: Model | None = None,
        table: Partitioned | None = None,
        names: Sequence[Any] = (),
    ) -> None:
        self.nester = nester
        self.rows = rows
        self._nest = nest
        self._n_regimes = n_regimes
        self._separation = separation
        self._initial = initial
        self._table = table
        self._names = with_unnamed(initial.names if initial else names, n_regimes)

    @cached_property
    def _nested_and_iterations(self) -> tuple[Nested, int]:
        before = Work.of(self.nester.trainers).iterations.total()
        nested = self._nest()
        return nested, Work.of(self.nester.trainers).iterations.total() - before

    @property
    def nested(self) -> Nested:
        return self._nested_and_iterations[0]

    def iterations_among(self, by_size: Mapping[int, int]) -> int:
        """The iterations of its regimes' own models, since the search's tally goes by the brief states."""
        return self._nested_and_iterations[1]

    @cached_property
    def model(self) -> LastingModel:
        """The fitted model. Its stays, shares and traits are those of its path through all rows."""
        nested = self.nested
        count = self._n_regimes
        trainer = nested.trainer
        # Rebuilt as loading would, so that a saved model scores the same to the last bit.
        emission = stored.from_plain(nested.emission.to_plain())
        schema = replace(trainer.prepared, rows=self.rows).schema
        if self._initial:
            schema = self._initial.schema.continued(schema)
        draft = LastingModel(nested.upper, emission, schema, trainer.spec, nested.nesting)
        path = nested.path if trainer.data.n_rows == self.rows.n_rows else draft.applied_to(self.rows).path
        ahead = self.nester.ahead(trainer, nested.path, count)
        model = LastingModel(
            upper_chain(path, self.rows.offsets, count, self.nester.settings.min_stay or 0),
            emission,
            schema,
            trainer.spec,
            nested.nesting,
            traits=traits_of(draft.read(self.rows), path, count),
            ahead=None if ahead is None else stored.from_plain(ahead.to_plain()),
            names=self._names,
            row_shares=np.bincount(path, minlength=count) / len(path),
        ).trained_on(self.rows)
        if self._initial or self._names:
            return model
        return model.reordered(np.argsort(model.traits[0].values, kind="stable"))

    @property
    def notes(self) -> list[str]:
        shares = self.model.row_shares
        unused = [] if shares is None else self.model.labels[shares == 0].tolist()
        return [Note(WITHOUT_ROWS, state=state) for state in unused]

    @cached_property
    def path(self) -> Integers:
        """The regime of each of the ``rows`` on the most probable path."""
        return self.model.applied_to(self.rows).path

    @property
    def n_states(self) -> int:
        return self._n_regimes

    @property
    def n_parameters(self) -> int:
        return self.model.n_parameters

    @property
    def emission_name(self) -> str:
        return self.model.emission.name

    @cached_property
    def log_likelihood(self) -> float:
        if self._table is not None:
            return self.model.log_likelihood(self._table)
        return self.model.applied_to(self.rows).log_likelihood()

    @property
    def history(self) -> list[float]:
        """The final log-likelihood alone, since the regimes are fitted one by one."""
        return [self.log_likelihood]

    @property
    def converged(self) -> bool:
        return not self.nester.clock.cut_short

    @cached_property
    def _n_scored(self) -> int:
        if self._table is not None:
            return max(in_partitions.n_scored(self.model, self._table), 1)
        applied = self.model.applied_to(self.rows)
        return max(scored_rows(applied.emission, applied.inputs), 1)

    def score(self, criterion: str) -> float:
        if criterion == criteria.SEPARATION:
            return self._separation
        if criterion == "aic":
            return self.log_likelihood - self.n_parameters
        if criterion == "bic":
            return self.log_likelihood - self.n_parameters * criteria.bic_price(self._n_scored)
        return math.nan

    def remarks_on_likelihood(self) -> list[str]:
        return ["Each row is predicted from those before it. The regimes were not chosen to maximise this likelihood."]

    def summary(self, method: str, level: float, replicates: int, seed: int, after: float | None) -> pd.DataFrame:
        """The traits of each regime, and its mean stay in rows. Only the stay has an interval, from its episodes."""
        if method == "bootstrap":
            raise InputError("Lasting regimes have no bootstrap, as their traits are not parameters of the model.")
        if after is not None:
            raise InputError("after needs a model in continuous time, which lasting regimes are not.")
        low, high = tails_of(level)
        states = self.model.labels
        parts = [
            pd.DataFrame({"parameter": own.name, "state": states, "estimate": own.values}) for own in self.model.traits
        ]
        episodes = np.bincount(Episodes.of(self.path, self.rows.offsets).states, minlength=self.n_states).clip(1)
        for stay in self.model.stay_quantities():
            columns = {
                "estimate": stay.values,
                "se": stay.values / np.sqrt(episodes),
                "lower": stay.values * episodes / special().gammaincinv(episodes, high),
                "upper": stay.values * episodes / special().gammaincinv(episodes, low),
            }
            parts.append(pd.DataFrame({"parameter": stay.name, "state": states, **columns}))
        table = pd.concat(parts, ignore_index=True).dropna(subset="estimate").reset_index(drop=True)
        return table.reindex(columns=["parameter", "state", "estimate", "se", "lower", "upper"]).assign(boundary=False)


def fit_lasting_further(
    initial: Model, data: Any, n_states: int | None, asked: ModelSpec, settings: SearchSettings, fixed: Sequence[str]
) -> FitResult:
    """Decode the rows, refit each regime's own model to its rows, and repeat. Regimes keep their numbers."""
    if fixed:
        raise InputError("fixed holds parameters of brief states, so it does not go with lasting regimes.")
    table = data if isinstance(data, Partitioned) else None
    nester = nester_from(initial, data if table is None else table.sample, asked, settings, n_states)
    rows = nester.prepared.rows
    fitted = gone_on_from(initial, nester, initial.applied_to(rows).path, table=table)
    notes = [*rows.notes, *nester.clock.notes()]
    return FitResult(fitted, Work.of(nester.trainers), notes, starts=1, agreeing_starts=1)


def nester_from(
    initial: Model, data: Any, asked: ModelSpec, settings: SearchSettings, n_states: int | None = None
) -> Nester:
    """A nester that fits models like the initial one to this data."""
    check_agreement(asked, initial, n_states, settings.restarts)
    rows = settled(initial.read(data))
    roles = replace(initial.schema.roles, needs_whole_past=False)
    domains = dict(zip(rows.columns, initial.emission.domains, strict=True))
    spec = initial.spec or ModelSpec(regimes="lasting")
    prepared = PreparedData(rows, spec, roles, domains, automatic=initial.schema.lenient)
    return Nester(prepared, settings, Clock(settings.time_limit), lag_is_fixed=True)


def gone_on_from(
    initial: Model, nester: Nester, labels: Integers, *, separation: float = math.nan, table: Partitioned | None = None
) -> LastingFit:
    """The fit that sets out from these labels. Those past the initial model's own stand for new regimes."""
    prepared = nester.prepared
    first_chain = initial.within(0).chain
    refinement = first_chain if isinstance(first_chain, Refined) else None
    template = initial.emission.take([0])
    scales = measure(prepared.rows.values)
    trainer = Trainer(prepared, nester.inner_settings, nester.clock, template, scales, refinement)
    count = max(initial.n_states, int(labels.max()) + 1)
    nest = partial(_in_rounds, initial, nester, trainer, labels, count)
    return LastingFit(nester, nest, count, prepared.rows, separation=separation, initial=initial, table=table)


def _in_rounds(initial: Model, nester: Nester, trainer: Trainer, labels: Integers, count: int) -> Nested:
    """The model that comes of refitting each regime and decoding again, until the labels settle."""
    inner = [initial.within(regime) for regime in range(initial.n_states)]
    most_within = max(own.n_states for own in inner)
    for regime in range(initial.n_states, count):
        fit = descended(most_within, nester.of_rows(trainer, np.flatnonzero(labels == regime)))
        inner.append(Model.of(fit.chain, fit.emission, initial.schema))
    for _ in range(MOST_REFITS):
        fits = [_refitted(own, nester, trainer, labels == regime) for regime, own in enumerate(inner)]
        nested = nester.joined(trainer, fits, labels)
        if nested.agreement >= SETTLED_SHARE or nester.clock.is_up():
            break
        labels = nested.path
    return nested


def _refitted(model: Model, nester: Nester, trainer: Trainer, is_own: np.ndarray) -> Fit:
    """A regime's own model on its rows. With too few of them, it stays as it is."""
    if np.count_nonzero(is_own) < ROWS_PER_PARAMETER * model.emission.n_parameters:
        unchanged = trainer.fit(model.chain, model.emission, most=0)
        return unchanged._replace(counts=np.tile(model.start * len(is_own), (len(unchanged.counts), 1)))
    return nester.of_rows(trainer, np.flatnonzero(is_own)).fit(model.chain, model.emission, rough=ROUGH)
