"""`cluster`: from data and keywords to the types of sequence, with a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.notes import column_of, doubt_of
from statewise.basics.words import counted, states
from statewise.clustering.hint import falls_into_groups
from statewise.clustering.membership import EFFECT_COLUMNS, TypeCovariates, fit_membership
from statewise.clustering.mixture import TypeMixture
from statewise.clustering.result import Clustering
from statewise.clustering.search import Search, best_mixtures
from statewise.clustering.settings import Shape
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData, prepare
from statewise.model.deferred import Deferred
from statewise.model.model import Model
from statewise.readers.partitioned import Partitioned
from statewise.readers.tables import training_data
from statewise.selection.ranking import CLEAR, Candidate
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec, SearchSettings

SURE = 0.8  # the mean probability of its members, below which a type overlaps with others
FEW_MEMBERS = 3  # a type with fewer sequences keeps the verdict from being clear; a convention


def cluster(
    data: Any,
    n_groups: int | None = None,
    *,
    max_groups: int | None = None,
    n_states: int | None = None,
    max_states: int | None = None,
    emission: Any = "auto",
    lag: int = 0,
    trials: str | None = None,
    start_on: Sequence[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: Callable[[str], object] | None = None,
) -> Clustering:
    """Find the types of sequence, and who belongs to each. Every type is an HMM with a size of its own.

    data: several sequences, in any form that `select` takes.
    n_groups: the number of types, if you know it. Otherwise BIC chooses it, up to ``max_groups`` (10).
    n_states: the number of states of every type. Otherwise BIC chooses each, up to ``max_states`` (4).
    start_on: covariates whose value in a sequence's first row bears on its type.
    The other keywords are those of `select`.

    Returns a `Clustering`, with each sequence's type in ``labels``, a model of each type and a ``verdict``.

    >>> import statewise as sw
    >>> sw.cluster([list("aaaaaabbbbbb" * 3)] * 6 + [list("ab" * 18)] * 4).labels.tolist()
    [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]
    """
    shape = Shape(n_groups=n_groups, max_groups=max_groups, n_states=n_states, max_states=max_states)
    spec = ModelSpec(emission=emission, lag=lag, trials=trials, start_on=start_on or ())
    settings = SearchSettings(seed=seed, threads=threads, time_limit=time_limit, progress=progress)
    if spec.observed:
        raise InputError("The types have hidden states, so leave out emission='observed'. Symbols need no emission.")
    prepared = prepare(_sequences(data, shape), spec, keep_order=True)
    covariates = TypeCovariates.read(prepared.roles.start_on, prepared.rows) if spec.start_on else None
    trainers = trainers_for(_without_start(prepared), settings, fewest=n_states or 1, selecting=True)
    most, cause = prepared.most_states(n_states or 1)
    if n_states and most < n_states:
        raise InputError(f"{states(n_states)} cannot be fitted: the data has only {cause}.")
    searches = [Search(trainer, shape) for trainer in trainers]
    return _result(best_mixtures(searches), searches, covariates)


def _sequences(data: Any, shape: Shape) -> Sequences:
    """A copy of the data as sequences. Data that can have no types is refused."""
    if isinstance(data, Partitioned):
        raise InputError("cluster does not work on a table in partitions. Give it a sample that fits in memory.")
    rows = training_data(data)
    if len(rows) < 2:
        raise InputError(
            "The data is one sequence, and types need several. Name the column that tells them apart "
            "(--sequence, or sequence= in read_table), or use --wide if each row is a sequence."
        )
    if rows.lengths.max() < 2:
        raise InputError("Every sequence has one row. Check the column that tells them apart (--sequence).")
    if shape.n_groups and shape.n_groups > len(rows):
        raise InputError(f"{shape.n_groups} types cannot be found among {len(rows)} sequences.")
    return replace(rows, values=rows.values.copy())


def _without_start(prepared: PreparedData) -> PreparedData:
    """The data without ``start_on``, which bears on the choice among the types and not on a type's own model."""
    return replace(prepared, spec=replace(prepared.spec, start_on=()), roles=replace(prepared.roles, start_on=()))


def _result(by_count: dict[int, TypeMixture], searches: list[Search], covariates: TypeCovariates | None) -> Clustering:
    """The result of the winning mixture, with its types numbered from the commonest."""
    search = max(searches, key=lambda own: own.best.score)
    asked = search.shape.n_groups
    if asked and asked not in by_count:
        if search.whole.clock.cut_short:
            raise InputError(f"The search was stopped before it reached {asked} types. Give it more time.")
        raise InputError(
            f"The sequences are too alike for {asked} types: the search could tell only {max(by_count)} apart."
        )
    winner = by_count[asked] if asked else max(by_count.values(), key=lambda mixture: mixture.score)
    order = np.argsort([-len(members) for members in winner.members], kind="stable")
    probabilities = winner.probabilities[:, order]
    effects = pd.DataFrame(columns=EFFECT_COLUMNS)
    if covariates is not None:
        probabilities, effects = fit_membership(winner.log_likelihoods[:, order], covariates)
    verdict, clarity = _judged(winner, by_count, search)
    labels = probabilities.argmax(axis=1)
    return Clustering(
        data=winner.trainer.data,
        probabilities=probabilities,
        models=[_model(winner, block, np.flatnonzero(labels == group)) for group, block in enumerate(order)],
        verdict=verdict,
        clarity=clarity,
        table=pd.DataFrame(map(_table_row, by_count.values())),
        effects=effects,
        notes=_notes(winner, search),
    )


def _model(mixture: TypeMixture, block: int, members: Integers) -> Model:
    """One type's model, to which only the rows of its members are normal."""
    model = Candidate(mixture.types[block], mixture.trainer).model
    if not len(members):
        return model.with_calibration(Deferred(None))
    return model.trained_on(mixture.trainer.prepared.rows.take(members))


def _table_row(mixture: TypeMixture) -> dict[str, Any]:
    return {
        "n_groups": len(mixture),
        "n_states": "+".join(map(str, sorted(mixture.sizes, reverse=True))),
        "log_likelihood": mixture.fit.log_likelihood,
        "n_parameters": mixture.fit.n_parameters,
        "bic": mixture.score,
    }


def _judged(winner: TypeMixture, by_count: dict[int, TypeMixture], search: Search) -> tuple[str, str]:
    """The verdict, and its reason in words."""
    head = f"The sequences are of {counted(len(winner), 'type')}"
    if search.whole.clock.cut_short:
        return "stopped", f"{head} so far, but the search was stopped early."
    rivals = [mixture for mixture in by_count.values() if mixture is not winner]
    if not rivals:
        return "close", f"{head}, and no other number was compared."
    second = max(rivals, key=lambda mixture: mixture.score)
    margin = winner.score - second.score
    side = "better" if margin >= 0 else "worse"
    lead = f"The score (BIC) is {abs(margin):,.1f} {side} than with {counted(len(second), 'type')}."
    if search.shape.n_groups:
        return "close", f"{head}, as you asked. {lead} No larger number was tried."
    if len(winner) == search.most_groups:
        return "no peak", f"{head}, but that is the most that could be tried. {lead}"
    doubt = _doubt(winner, search.shape)
    if doubt:
        return "close", f"{head}, but {doubt}. {lead}"
    if margin < CLEAR:
        return "close", f"{head}, but it is a close call. {lead}"
    return "clear", f"{head}, and that is clear. {lead}"


def _doubt(winner: TypeMixture, shape: Shape) -> str | None:
    """Why the answer is not clear, whatever its lead. None if there is no such reason."""
    data = winner.trainer.data
    for note in data.notes:
        if doubt_of(note) and column_of(note) in data.columns:
            return f"{doubt_of(note)} (see the notes)"
    if _is_capped(winner, shape):
        return "a type's model has as many states as were allowed, and allowing more could give another answer"
    for group, members in enumerate(winner.members):
        if len(winner) > 1 and len(members) < FEW_MEMBERS:
            return f"one type has only {counted(len(members), 'sequence')}"
        if falls_into_groups(data.take(members)):
            return "the sequences of one type seem to fall into further groups"
        if winner.probabilities[members, group].mean() < SURE:
            return "they overlap, so many sequences could belong to another type"
    return None


def _is_capped(winner: TypeMixture, shape: Shape) -> bool:
    """Whether a type has as many states as were allowed, though their number was left to the search."""
    return not shape.n_states and max(winner.sizes) == shape.most_states


def _notes(winner: TypeMixture, search: Search) -> list[str]:
    data = winner.trainer.data
    notes = list(data.notes)
    if search.n_searched < len(data):
        notes.append(
            f"The types were sought among {search.n_searched:,} random sequences, and then fitted to all "
            f"{len(data):,}. A very rare type may have been missed."
        )
    if len(winner) > 1 and _is_capped(winner, search.shape) and not search.whole.clock.is_up():
        single = search.larger_single_model()
        if single is not None:
            notes.append(
                f"One model of {states(single.n_states)} for all the sequences has a better BIC than these small "
                "models. So the types describe the sequences, but they need not be separate populations."
            )
    if data.uneven:
        notes.append("The times are uneven, but the types' models take each row as one step.")
    if not winner.fit.converged and not search.whole.clock.cut_short:
        notes.append("The last fit had not converged when it reached its limit of iterations.")
    return notes
