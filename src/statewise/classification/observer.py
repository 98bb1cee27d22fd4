"""From items to what the models of a classifier see, and to each class's score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from statewise.basics.arrays import Floats
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.items import Extracted, Items, as_image_set, extract, listed
from statewise.data.domains import Domain, unscored, without_outsiders
from statewise.data.schema import Schema
from statewise.data.sequences import Alphabet, Sequences, Spare
from statewise.errors import InputError
from statewise.features.contour import ContourFeatures
from statewise.features.registry import Features
from statewise.inference import ordering
from statewise.inference.preparation import PreparedData, prepare
from statewise.model.model import Model
from statewise.readers.matching import columns_of
from statewise.readers.pictures import Scale

OUTSIDER_PROBABILITY = 1e-4  # of a value that a class's family rules out; a convention


@dataclass(frozen=True)
class Observer:
    """What turns items into the columns that a classifier's models see, and scores them.

    ``schema`` and ``alphabets`` describe the data as it is given, before any differences are added.
    """

    schema: Schema
    alphabets: tuple[Alphabet | None, ...]
    features: Features | None
    scale: Scale | None  # of the training images. Without one, grey levels are taken as they come
    deltas: tuple[str, ...] = ()  # the columns whose differences are added
    own_families: bool = False  # each class may have other families, which rule out other values

    def read(self, given: object, threads: int | None) -> Sequences:
        """The items as the classifier's columns.

        A symbol that training never met becomes a missing cell, with a note.
        """
        if isinstance(given, Items):
            given = given.extracted(self.features).data
        elif self.features is not None and not isinstance(given, Sequences):
            rescale = self.scale is not None
            given = extract(as_image_set(given), self.features, threads, self.scale, rescale=rescale).data
        data = columns_of(self.schema, listed(given))
        symbolic = [c for c, alphabet in enumerate(self.alphabets) if alphabet]
        return without_outsiders(data, {c: Domain("symbol", self.alphabets[c]) for c in symbolic})

    def views(self, data: Sequences) -> list[Sequences]:
        """What the models score: the sequences and, where the features ask for them, their mirror images."""
        # An item is new: it has no parameters of its own, whatever its name, and its states are not given away.
        known = self.schema.roles.known_states
        spare = {name: partial(data.cells, name) for name in data.spare if not known or name != known.column}
        data = replace(data, sequence_column=None, spare=Spare(spare))
        views = [data]
        if isinstance(self.features, ContourFeatures) and self.features.mirror:
            views.append(replace(data, values=self.features.mirrored(data.values, data.columns)))
        return [self.observed(view) for view in views]

    def class_scores(self, models: Sequence[Model], views: Sequence[Sequences]) -> Floats:
        """Each sequence's log-likelihood: the mean over a class's models, with every view equally likely."""
        score = _log_likelihoods_with_outsiders if self.own_families else Model.log_likelihoods
        by_view = [np.mean([score(model, view) for model in models], axis=0) for view in views]
        return np.logaddexp.reduce(by_view, axis=0) - np.log(len(views))

    def observed(self, data: Sequences) -> Sequences:
        """The data with the differences of the columns in ``deltas`` added."""
        if not self.deltas:
            return data
        numeric = [self.schema.columns.index(name) for name in self.deltas]
        names = tuple(map(delta_name, self.deltas))
        taken = [name for name in names if name in data.available]
        if taken:
            raise InputError(f"deltas would add the column {taken[0]!r}, which the data has already. Rename it.")
        cyclic = self.features is not None and self.features.cyclic
        return replace(
            data,
            values=np.hstack([data.values, _slopes(data.with_columns(numeric).parsed_as_numbers(), cyclic)]),
            columns=self.schema.columns + names,
            alphabets=data.alphabets + (None,) * len(names),
            named=True,
            given_columns=None,
        )


def prepare_training(extracted: Extracted, spec: ClassifierSpec) -> tuple[Observer, PreparedData]:
    """The observer, and all classes' rows as the models see them. They keep their order, as labels go by position."""
    model = spec.model
    prepared = prepare(extracted.data, model, spec.covariates, keep_order=True)
    read = prepared.rows
    schema = Schema.of(prepared.rows, prepared.roles)
    observer = Observer(schema, read.alphabets, spec.features, extracted.scale, own_families=spec.discover)
    if not spec.deltas:
        return observer, prepared
    kinds = dict(zip(read.columns, supports(prepared), strict=True))
    observer = replace(observer, deltas=tuple(name for name in kinds if kinds[name] not in ("symbol", "circular")))
    if not observer.deltas:
        raise InputError("deltas are differences of numbers, but these columns are modelled as symbols or angles.")
    # A difference may be negative, so it takes the others' family only if that is for any real number.
    if model.emission != "auto" and not isinstance(model.emission, Mapping) and {*kinds.values()} != {"real"}:
        model = replace(model, emission=dict.fromkeys(read.columns, model.emission))
    prepared = prepare(observer.observed(read), model, spec.covariates, keep_order=True)
    return observer, replace(prepared, rows=replace(prepared.rows, notes=read.notes))


def supports(prepared: PreparedData) -> list[str]:
    """The kind of values that each column is modelled as, such as "real" or "symbol"."""
    return [prepared.domains[name].support for name in prepared.rows.columns]


def delta_name(column: str) -> str:
    return f"delta({column})"


def _log_likelihoods_with_outsiders(model: Model, data: Sequences) -> Floats:
    """Each sequence's log-likelihood, in which a value that the model's family rules out counts as a rare outlier.

    Another class may score such a value, so it cannot be left out here.
    """
    applied = model.applied_to(replace(data, as_given={}))
    scores = applied.log_likelihoods()
    outside = unscored(applied.data)
    if not outside.any():
        return scores
    widths = np.maximum(ordering.spreads(model.chain, model.emission).max(axis=0), 1e-100)
    widths[[domain.discrete for domain in model.emission.domains]] = 1
    return scores + np.add.reduceat(outside @ np.log(OUTSIDER_PROBABILITY / widths), data.offsets[:-1])


def _slopes(data: Sequences, cyclic: bool) -> Floats:
    """The mean of the steps into and out of each row; at an end or beside a gap, the one that there is."""
    firsts, lasts = data.offsets[:-1], data.offsets[1:] - 1
    values = np.where(np.isinf(data.values), np.nan, data.values)  # the models name an infinite cell
    into = values - np.roll(values, 1, axis=0)
    into[firsts] = values[firsts] - values[lasts] if cyclic else np.nan
    out = np.roll(into, -1, axis=0)
    out[lasts] = into[firsts]
    return np.where(np.isnan(into), out, np.where(np.isnan(out), into, (into + out) / 2))
