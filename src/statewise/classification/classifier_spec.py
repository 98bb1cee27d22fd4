"""A classifier's keywords. Nothing here imports NumPy, so that --help is instant."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statewise.basics.checks import non_negative
from statewise.basics.keywords import EITHER, NAMES, NON_NEGATIVE, SWITCH, Keywords, keyword, names_of, text, whole
from statewise.basics.limits import MAX_STATES
from statewise.errors import InputError
from statewise.spec import ModelSpec, SearchSettings, split_keywords

if TYPE_CHECKING:
    from statewise.features.registry import Features

Progress = Callable[[str], object] | None
LARGEST_ENSEMBLE = 32


def _share(name: str, value: Any) -> float:
    if non_negative(name, value) > 1:
        raise InputError(f"{name} is a share of each column's spread, from 0 to 1, not {value}.")
    return float(value)


def _features(name: str, value: Any) -> Features:
    from statewise.features.registry import features_from_plain  # which imports NumPy

    return features_from_plain(value)


@dataclass(frozen=True, eq=False)
class ClassifierSpec(Keywords):
    """Each class's ``model``, the ``search`` for it, and what a classifier adds to them."""

    model: ModelSpec
    search: SearchSettings
    priors: Any = keyword(  # checked once the classes are known
        None,
        text("NAME", enum=["uniform"]),
        "uniform makes all classes equally likely. Default: each class's share in training.",
    )
    tune: bool = keyword(
        False, SWITCH, "Choose the settings that you leave out, by cross-validation in the training data."
    )
    deltas: bool = keyword(False, SWITCH, "Also model each column's local differences.")
    ensemble: int = keyword(1, whole(1, LARGEST_ENSEMBLE), "Models per class, of growing size. Default: 1.")
    min_spread: float | None = keyword(
        None,
        NON_NEGATIVE._replace(check=_share),
        "No state is narrower than this share of a column's standard deviation.",
    )
    calibrate: bool = keyword(False, SWITCH, "Calibrate the probabilities by cross-validation in the training data.")
    discover: bool = keyword(False, SWITCH, "Search the families and the structure too, as statewise discover does.")
    covariates: Sequence[str] = keyword((), NAMES, "Columns that discover may use for the transitions or the means.")
    n_states: int | None = keyword(None, whole(1, MAX_STATES), "Exactly this many states. Default: choose.")
    stationary_start: bool | None = keyword(None, EITHER, "Start in the long run. Default: for contours only.")
    features: Features | None = keyword(
        None, text("KIND")._replace(check=_features), "For images: contour or dct. Default: contour for silhouettes."
    )
    # What studies need, and no keyword offers.
    compared_criteria: Sequence[str] = ()  # each picks its own models from the same fits
    own_seeds: bool = False  # a seed per fit, so that the luck of one seed does not run through every fold
    paths: bool = True  # scoring every size by every criterion takes a sixth of a small selection

    @classmethod
    def of(cls, keywords: Mapping[str, Any], progress: Progress = None) -> ClassifierSpec:
        """The spec that the keywords of `HMMClassifier` describe."""
        own = {name: keywords[name] for name in names_of(cls.settings()) if name in keywords}
        others = {name: value for name, value in keywords.items() if name not in own}
        return cls(*split_keywords(others | {"progress": progress}), **own)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model.lasting:
            raise InputError("A classifier's models have brief states, so leave out regimes='lasting'.")
        if self.covariates and not self.discover:
            raise InputError("covariates offers columns to discover. Without it, use transitions_on or means_on.")
        if self.discover and (self.n_states is not None or self.ensemble != 1):
            raise InputError("discover finds one model per class, and its size. Leave out n_states and ensemble.")
        if self.fixes_size and self.search.chosen() & {"min_states", "max_states", "strategy"}:
            cause = "A mask" if self.n_states is None else "n_states"
            raise InputError(f"{cause} fixes the size, so leave out min_states, max_states and strategy.")
        if self.starts_stationary and self.model.left_right:
            raise InputError(
                "A left-right chain ends in its last state, so it cannot start from its stationary "
                "distribution, as models of outlines do."
            )

    @property
    def criteria(self) -> Sequence[str]:
        return self.compared_criteria or (self.search.criterion,)

    @property
    def fixes_size(self) -> bool:
        return self.n_states is not None or self.model.masked

    @property
    def starts_stationary(self) -> bool:
        """Whether each model starts from its stationary distribution, as suits an outline, which has no beginning."""
        cyclic = self.features is not None and self.features.cyclic
        return cyclic if self.stationary_start is None else self.stationary_start
