"""A trained classifier, apart from scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.threads import parallel_map
from statewise.classification.classes import log_posteriors
from statewise.classification.images import as_image_set, extract
from statewise.classification.items import Items, listed
from statewise.classification.observing import Observer
from statewise.classification.tuning import Tuning
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise.readers.pictures import Scale


@dataclass(frozen=True, eq=False)
class Trained:
    classes: np.ndarray
    priors: Floats
    ensembles: list[tuple[Model, ...]]  # by class; the first model is the one that was chosen or asked for
    observer: Observer
    notes: tuple[str, ...]
    scale: Scale | None = None  # of the training images. Without one, grey levels are taken as they come
    temperature: float = 1.0
    tuning: Tuning | None = None

    def read(self, given: Any, threads: int | None) -> Sequences:
        features = self.observer.features
        if isinstance(given, Items):
            given = given.extracted(features).data
        elif features is not None and not isinstance(given, Sequences):
            given = extract(as_image_set(given), features, threads, self.scale, rescale=self.scale is not None).data
        return self.observer.read(listed(given))

    def log_likelihoods(self, data: Sequences, threads: int | None) -> Floats:
        score = partial(self.observer.class_scores, views=self.observer.views(data))
        return np.column_stack(parallel_map(score, self.ensembles, threads))

    def log_posteriors(self, log_likelihoods: Floats) -> Floats:
        return log_posteriors(log_likelihoods / self.temperature, self.priors)
