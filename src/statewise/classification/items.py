"""What is classified: sequences, or images that any feature settings turn into sequences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from statewise.basics.arrays import Integers
from statewise.classification.images import Extracted, as_image_set, extract, reusing_extractor
from statewise.data.sequences import Sequences
from statewise.features.registry import Features
from statewise.readers.tables import training_data


@dataclass(frozen=True, eq=False)
class Items:
    """A part shares the features of its whole. Those of one image never depend on another's."""

    _extract: Callable[[Any], Extracted]
    reads_images: bool = False  # with any settings
    _chosen: Integers | None = None

    @classmethod
    def of(cls, given: Any, features: Features | None, threads: int | None, tuning: bool = False) -> Items:
        """Unless they are for ``tuning``, the items serve ``features`` alone."""
        if isinstance(given, Items):
            return given
        if features is None or isinstance(given, Sequences):
            extracted = Extracted(training_data(listed(given)), None)
        elif tuning:
            return cls(reusing_extractor(as_image_set(given), threads), reads_images=True)
        else:
            extracted = extract(as_image_set(given), features, threads)
        return cls(lambda _: extracted)

    def extracted(self, features: Features | None) -> Extracted:
        whole = self._extract(features)
        return whole if self._chosen is None else whole._replace(data=whole.data.take(self._chosen))

    def take(self, indices: Integers) -> Items:
        return replace(self, _chosen=indices if self._chosen is None else self._chosen[indices])


def listed(given: Any) -> Any:
    """scikit-learn's splitters keep a Series or an object array of sequences as such."""
    ragged = getattr(given, "ndim", None) == 1 and given.dtype == object and len(given)
    return list(given) if ragged and np.ndim(next(iter(given))) > 0 else given
