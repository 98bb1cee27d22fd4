"""The scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from statewise.basics.arrays import Floats
from statewise.basics.output import PathLike
from statewise.classification.classifier_spec import ClassifierSpec, Progress
from statewise.classification.folds import Fold
from statewise.classification.labels import labels_of
from statewise.classification.plan import Plan
from statewise.classification.trained import Trained, settings_from_plain, trained_from_plain, trained_to_plain
from statewise.classification.tuning import tune_or_calibrate
from statewise.data.sequences import Sequences
from statewise.model.files import write_document
from statewise.spec import MAX_ITERATIONS, SMOOTHING, TOLERANCE


class HMMClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that fits a hidden Markov model to each class, and picks the most probable class.

    The keywords are those of `select`, which finds each class's number of states, and:

    - ``n_states``: one fixed size for every class.
    - ``priors``: None for the classes' shares of the training data, "uniform", a mapping from class
      to probability, or probabilities in the order of ``classes_``.
    - ``features``: "contour", "dct", or a mapping of ``kind`` and settings. The items are then images.
    - ``stationary_start``: start each model from its stationary distribution. None: for contours only.
    - ``deltas``: also model each column's local differences.
    - ``ensemble``: average the log-likelihoods of this many models per class, of growing size.
    - ``min_spread``: no state is narrower than this share of a column's standard deviation.
    - ``calibrate``: make the probabilities honest, by cross-validation inside the training data.
    - ``tune``: choose those four, the size, the covariance, the topology and the feature settings in the same way.
      What you set yourself is kept.
    - ``discover``, ``covariates``: find each class's model as `discover` does.

    Fitting sets ``classes_``, ``class_prior_``, ``models_`` and ``ensembles_`` (by class), ``columns_``, ``notes_``
    and ``temperature_``. Tuning fills ``best_params_``, and ``tuning_`` with a table of the candidates.

    >>> import numpy as np
    >>> import statewise as sw
    >>> rng = np.random.default_rng(0)
    >>> sequences = [rng.normal(0, spread, 50) for spread in (1, 1, 4, 4)]
    >>> classifier = sw.HMMClassifier().fit(sequences, ["calm", "calm", "wild", "wild"])
    >>> classifier.predict([rng.normal(0, 4, 50)]).tolist()
    ['wild']
    """

    threads: int | None
    features: Any

    def __init__(
        self,
        *,
        n_states: int | None = None,
        min_states: int = 1,
        max_states: int | None = None,
        strategy: str | None = None,
        criterion: str = "bic",
        emission: Any = "auto",
        topology: Any = "ergodic",
        order: Any = 1,
        smoothing: float = SMOOTHING,
        restarts: int | None = None,
        tolerance: float | None = TOLERANCE,
        max_iterations: int = MAX_ITERATIONS,
        seed: int = 0,
        threads: int | None = None,
        transitions_on: Sequence[str] | None = None,
        means_on: Any = None,
        start_on: Sequence[str] | None = None,
        continuous_time: bool | None = None,
        exact_entry: Sequence[Any] | None = None,
        trials: str | None = None,
        lag: int = 0,
        noise_lag: int = 0,
        baseline: bool = False,
        regimes: str = "auto",
        shared: Sequence[str] | None = None,
        start: str = "free",
        known_states: str | None = None,
        stays: str = "geometric",
        outliers: bool = False,
        per_sequence: Sequence[str] | None = None,
        min_stay: float | None = None,
        time_limit: float | None = None,
        priors: Any = None,
        features: Any = None,
        stationary_start: bool | None = None,
        deltas: bool = False,
        ensemble: int = 1,
        min_spread: float | None = None,
        calibrate: bool = False,
        tune: bool = False,
        discover: bool = False,
        covariates: Sequence[str] | None = None,
    ) -> None:
        # scikit-learn wants each keyword kept unchecked, as an attribute of the same name.
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    def fit(self, X: Any, y: Any, *, progress: Progress = None) -> HMMClassifier:
        """Fit a model to each class, and return this classifier.

        ``X`` is a list of sequences (arrays or data frames), a table from `read_table`, or with ``features`` a list
        of images. ``y`` has a label for each. ``progress`` is called with a line of text now and then.
        """
        plan = self.plan(X, y, progress=progress)
        return self._adopt(plan.classifier(plan.select_models()))

    def log_likelihoods(self, X: Any) -> Floats:
        """The log-likelihood of each sequence of ``X`` under each class's model, as ``(sequences, classes)``.

        For an ensemble it is the mean over its models. Neither the priors nor the temperature enter.
        """
        return self.trained.log_likelihoods(self._read_and_warn(X), self.threads)

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`, which stays exact where a probability is tiny."""
        return self._log_posteriors(self._read_and_warn(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class for each sequence of ``X``, as ``(sequences, classes)``.

        The columns are in the order of ``classes_``, and each row sums to 1.
        """
        return np.exp(self._log_posteriors(self._read_and_warn(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each sequence, or image, of ``X``."""
        return self._winners(self._read_and_warn(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the sequences of ``X`` whose predicted class is their label in ``y``.

        ``sample_weight`` gives each sequence a weight in that share.
        """
        data = self._read_and_warn(X)
        return float(accuracy_score(labels_of(data, y), self._winners(data), sample_weight=sample_weight))

    def save(self, path: PathLike) -> None:
        """Write the fitted classifier to ``path`` as versioned JSON, which `load` reads."""
        write_document(path, "classifier", trained_to_plain(self.trained, self._keywords))

    def plan(
        self,
        X: Any,
        y: Any,
        folds: Sequence[Fold] | None = None,
        test: tuple[Any, Any] | None = None,
        progress: Progress = None,
    ) -> Plan:
        """The `Plan` of the fits that ``X`` and ``y`` need. Nothing is fitted until it is run.

        With ``folds`` it has a classifier for each fold, which is tested on what that fold holds out. Otherwise one
        classifier trains on all of ``X``, and is tested on any items and labels in ``test``.
        """
        spec = ClassifierSpec.of(self._keywords, progress)
        step = partial(tune_or_calibrate, self._keywords) if spec.tune or spec.calibrate else None
        return Plan(spec, X, y, folds, test, nested_step=step)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False  # one table is one sequence, not a row per item
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = self.features is None
        return tags

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> HMMClassifier:
        """The fitted classifier that ``plain``, the content of a saved file, describes. `load` calls this."""
        trained = trained_from_plain(plain)
        return cls(**settings_from_plain(plain, cls()._keywords))._adopt(trained)

    @property
    def _keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in HMMClassifier._get_param_names()}

    @property
    def trained(self) -> Trained:
        """The fitted classifier as a `Trained`, with any changes that were made to ``class_prior_`` or ``models_``."""
        check_is_fitted(self)
        ensembles = [(model, *self.ensembles_[label][1:]) for label, model in self.models_.items()]
        return replace(self._as_fitted, priors=self.class_prior_, ensembles=ensembles)

    def _adopt(self, trained: Trained) -> HMMClassifier:
        """Set the fitted attributes, and return this classifier."""
        self._as_fitted = trained
        self.classes_ = trained.classes
        self.class_prior_ = trained.priors
        self.ensembles_ = dict(zip(trained.classes.tolist(), trained.ensembles, strict=True))
        self.models_ = {label: models[0] for label, models in self.ensembles_.items()}
        self.columns_ = trained.observer.schema.columns
        self.notes_ = trained.notes
        self.temperature_ = trained.temperature
        self.best_params_ = dict(trained.tuning.keywords) if trained.tuning else {}
        self.tuning_ = trained.tuning.table if trained.tuning else None
        return self

    def _read_and_warn(self, X: Any) -> Sequences:
        """The items as the classifier's columns, with a warning for each note that is new to the user."""
        data = self.trained.observer.read(X, self.threads)
        for note in data.notes:
            if note not in getattr(X, "notes", ()) and note not in self.notes_:
                warnings.warn(note, stacklevel=3)
        return data

    def _log_posteriors(self, data: Sequences) -> Floats:
        trained = self.trained
        return trained.log_posteriors(trained.log_likelihoods(data, self.threads))

    def _winners(self, data: Sequences) -> np.ndarray:
        return self.classes_[self._log_posteriors(data).argmax(axis=1)]
