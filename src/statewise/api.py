"""The front door: `discover`, `select`, `fit` and `load`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from statewise.basics.checks import field, one_of, whole_number
from statewise.basics.keywords import listed_names
from statewise.basics.limits import MAX_STATES
from statewise.basics.output import PathLike
from statewise.clustering.hint import with_note_on_groups
from statewise.compilation.processes import helped_to_compile
from statewise.data.sequences import Sequences
from statewise.data.stale import with_stale_found
from statewise.discovery.answers import Modeller
from statewise.discovery.observed import stages_or
from statewise.discovery.regimes import discover_regimes, fit_lasting
from statewise.discovery.updating import discover_further
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData, prepare
from statewise.model.files import read_document
from statewise.model.lasting import model_from_plain
from statewise.model.model import Model
from statewise.model.online import Online
from statewise.readers.partitioned import Partitioned
from statewise.readers.tables import training_data
from statewise.selection.doubts import with_doubts_on_data
from statewise.selection.fit import fit_further, fit_with
from statewise.selection.in_partitions import HELD, finished_fit, keywords_for_sample, on_all_rows
from statewise.selection.lasting_fit import fit_lasting_further
from statewise.selection.meanings import meaning_notes
from statewise.selection.results import FitResult, Selection
from statewise.selection.select import select_with
from statewise.selection.updating import check_search_from, select_further
from statewise.spec import (
    MAX_ITERATIONS,
    REGIMES,
    SMOOTHING,
    TOLERANCE,
    ModelSpec,
    SearchSettings,
    Variable,
    split_keywords,
)

if TYPE_CHECKING:
    from statewise.classification.classifier import HMMClassifier


def discover(
    data: Any,
    *,
    n_states: int | None = None,
    covariates: Sequence[str] | None = None,
    regimes: str = "auto",
    initial: Model | None = None,
    **fixed: Any,
) -> Selection:
    """Find the number of regimes, together with the model that describes them.

    It searches each column's family, outliers, lags, stays, memory and differences between sequences.

    data: as for `select`.
    n_states: the number of regimes, if you know it. The time scale, families and structure are still searched.
    covariates: columns that the transitions or the means may depend on. They are not modelled.
    regimes: "lasting" for stretches with a way of behaving of their own, or "brief" for the states that best predict
        the next row. With "auto", the proposal with the most evidence decides, whichever kind it is.
        The result's ``regimes`` says which it gave.
    initial: a model to go on from. Its states keep their structure, places and names, and a regime is added only
        for rows that last and are unlike them all.
    fixed: any keywords of `select`. What they set is not searched.

    Returns a `Selection`. Its ``model`` is the answer, its ``verdict`` says how sure that is, and its
    ``explanation`` and ``steps`` say why.

    >>> import numpy as np
    >>> import statewise as sw
    >>> rng = np.random.default_rng(0)
    >>> rows = rng.lognormal(np.repeat([0, 2, 0, 2], 500), 0.6)
    >>> sw.discover(rows).model.n_states, sw.select(rows).model.n_states > 2
    (2, True)
    """
    inspect.signature(select).bind(data, **fixed)  # an unknown keyword raises the usual TypeError
    one_of("regimes", regimes, REGIMES)
    if covariates and regimes == "lasting":
        raise InputError("Lasting regimes do not search among covariates. Name them in means_on.")
    if n_states is not None:
        if fixed.keys() & {"min_states", "max_states"}:
            raise InputError("Give either n_states or a range for it, not both.")
        fixed |= _exactly(n_states)
    if initial is not None:
        if covariates:
            raise InputError("An initial model decides its own covariates, so leave out covariates.")
        return _searched_further(initial, data, fixed | {"regimes": regimes}, only_regimes=True)
    if not isinstance(data, Partitioned):
        rows = training_data(data)
        found = _discovered(rows, covariates, regimes, fixed, table=None)
        return with_note_on_groups(with_doubts_on_data(found), rows)
    held = HELD if covariates else HELD | {"means_on": (), "transitions_on": ()}
    found = _discovered(data.sample, covariates, regimes, keywords_for_sample(held | fixed), data)
    return with_doubts_on_data(on_all_rows(found, data, held | fixed))


def _discovered(
    rows: Sequences, covariates: Sequence[str] | None, regimes: str, fixed: Mapping[str, Any], table: Partitioned | None
) -> Selection:
    """The result of `discover` for rows in memory. With a ``table``, they are its sample."""
    spec, settings = split_keywords(fixed)

    def hidden(own: PreparedData) -> Selection:
        return discover_regimes(Modeller(own, settings, set(fixed), table), regimes)

    with helped_to_compile(settings.threads):
        prepared = prepare(rows, spec, listed_names("covariates", covariates))
        prepared = replace(prepared, rows=with_stale_found(prepared.rows))
        return hidden(prepared) if regimes == "lasting" else stages_or(hidden, prepared, settings, fixed)


def _searched_further(initial: Model, data: Any, keywords: Mapping[str, Any], only_regimes: bool) -> Selection:
    """The result of a search that sets out from an initial model."""
    _check_initial(initial)
    if isinstance(data, Partitioned):
        raise InputError("A search from an initial model does not work on a table in partitions. Use fit.")
    spec, settings = split_keywords(keywords)
    check_search_from(initial, settings)
    if initial.regimes == "lasting":
        found = discover_further(initial, data, spec, settings)
    else:
        found = select_further(initial, data, spec, settings, only_regimes=only_regimes)
    return with_doubts_on_data(replace(found, notes=[*meaning_notes(initial, found.model, data), *found.notes]))


def _check_initial(initial: Any) -> None:
    if not isinstance(initial, Model):
        raise InputError(f"initial must be a Model, not a {type(initial).__name__}.")


def select(
    data: Any,
    *,
    initial: Model | None = None,
    emission: Any = "auto",
    topology: str = "ergodic",
    order: int | str | Variable = 1,
    min_states: int = 1,
    max_states: int | None = None,
    strategy: str | None = None,
    criterion: str = "bic",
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
    progress: Callable[[str], object] | None = None,
) -> Selection:
    """Find the number of states, and with ``order="variable"`` the memory, that the data supports.

    data: an array (T,) or (T, d), a Series, a DataFrame, a list of these, or what `read_table` returns.
    initial: a model to go on from. Its states keep their structure, places and names, and more may be added.
    emission: a family for all columns, or a dict from column to family, in which those left out are "auto".
        A family is a name, `Autoregressive`, `Mixture`, or a `Family` of your own.
    order: may also be a `Variable`.
    tolerance: with None, every fit runs to ``max_iterations``.
    progress: a function that takes a line of status.

    Returns a `Selection`, with the best ``model``, a ``table`` of the sizes tried and a ``verdict``.

    >>> import numpy as np
    >>> import statewise as sw
    >>> rows = np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400)
    >>> sw.select(rows).model.n_states
    2
    """
    keywords = {name: value for name, value in locals().items() if name not in ("data", "initial")}
    if initial is not None:
        return _searched_further(initial, data, keywords, only_regimes=False)
    if regimes == "lasting":
        return with_doubts_on_data(discover_regimes(_modeller(data, keywords), "lasting"))
    if isinstance(data, Partitioned):
        found = select(data.sample, **keywords_for_sample(keywords))
        return with_doubts_on_data(on_all_rows(found, data, keywords))
    spec, settings = split_keywords(keywords)
    return with_doubts_on_data(select_with(prepare(training_data(data), spec), settings))


if select.__doc__:
    select.__doc__ += "\n    Each keyword, as the command line explains it:\n\n" + "".join(
        f"    {name}: {words}\n" for name, _, words, _ in (*ModelSpec.settings(), *SearchSettings.settings())
    )


def fit(
    data: Any,
    n_states: int | None = None,
    *,
    initial: Model | None = None,
    fixed: Sequence[str] | None = None,
    emission: Any = "auto",
    topology: Any = "ergodic",
    order: int | str | Variable = 1,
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
    progress: Callable[[str], object] | None = None,
) -> FitResult:
    """Fit ``n_states`` states, or go on from an ``initial`` model, keeping its family, structure and order.

    data: as for `select`.
    n_states: the number of states, which an ``initial`` model makes needless.
    initial: a model whose parameters are the start values.
    fixed: the parts of ``initial`` to hold: "emission", "transitions", "start", or parameters such as "sd".
    topology: as for `select`, or a square mask of permitted transitions.
    The other keywords are those of `select`.

    Returns a `FitResult`, with the ``model``, its ``log_likelihood`` and a ``summary()`` of the estimates.

    >>> import numpy as np
    >>> import statewise as sw
    >>> rows = np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400)
    >>> sw.fit(rows, 2).model.emission.means.round().astype(int).tolist()
    [[0], [4]]
    """
    keywords = {name: value for name, value in locals().items() if name not in ("data", "n_states", "initial", "fixed")}
    if initial is None and fixed:
        raise InputError("fixed holds parameters of an initial model, so give one.")
    if initial is None:
        return _fitted(data, n_states, initial=None, fixed=fixed, keywords=keywords)
    _check_initial(initial)
    found = _fitted(data, n_states, initial, fixed, keywords)
    rows = data.sample if isinstance(data, Partitioned) else data
    return replace(found, notes=[*meaning_notes(initial, found.model, rows), *found.notes])


def _fitted(
    data: Any, n_states: int | None, initial: Model | None, fixed: Sequence[str] | None, keywords: dict[str, Any]
) -> FitResult:
    """The result of `fit`, by the route that the kind of regimes and of data needs."""
    if initial is None and keywords["regimes"] == "lasting":
        return fit_lasting(_modeller(data, keywords | _exactly(n_states)))
    if initial is not None and initial.regimes == "lasting":
        return fit_lasting_further(initial, data, n_states, *split_keywords(keywords), listed_names("fixed", fixed))
    if isinstance(data, Partitioned):
        if fixed:
            raise InputError("fixed does not work on a table in partitions.")
        on_sample = keywords | keywords_for_sample(keywords)
        if initial is not None:
            on_sample["max_iterations"] = 0
        found = _fitted(data.sample, n_states, initial, fixed=None, keywords=on_sample)
        # An initial model brings a spec of its own, which must work in partitions too. This raises if it does not.
        keywords_for_sample(vars(found.winner.trainer.spec))
        return finished_fit(found, data, keywords)
    spec, settings = split_keywords(keywords)
    if initial is None:
        return fit_with(prepare(training_data(data), spec), n_states, settings)
    return fit_further(initial, data, n_states, spec, settings, listed_names("fixed", fixed))


def _exactly(n_states: int | None) -> dict[str, int]:
    """The keywords that allow this number of states alone."""
    if n_states is None:
        raise InputError("Give n_states or an initial model, or let select find the number of states.")
    return dict.fromkeys(("min_states", "max_states"), whole_number("n_states", n_states, 1, MAX_STATES))


def _modeller(data: Any, keywords: Mapping[str, Any]) -> Modeller:
    spec, settings = split_keywords(keywords)
    if isinstance(data, Partitioned):
        return Modeller(prepare(data.sample, spec), settings, fixed=spec.chosen(), table=data)
    return Modeller(prepare(training_data(data), spec), settings, fixed=spec.chosen(), table=None)


def load(path: PathLike) -> Model | Online | HMMClassifier:
    """Read a file that the ``save`` of a model, a classifier or an online filter wrote, and return that object.

    path: the file. Loading runs no code from it, and a file that cannot be used raises an `InputError`.

    >>> import numpy as np
    >>> import statewise as sw
    >>> rows = np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400)
    >>> sw.fit(rows, 2).model.save("model.json")
    >>> sw.load("model.json").n_states
    2
    """
    kind, content = read_document(path)
    try:
        if kind == "model":
            return model_from_plain(content)
        if kind == "online":
            return Online.from_plain(content, model_from_plain(field(content, "model", dict)))
        from statewise.classification.classifier import HMMClassifier  # scikit-learn is slow to import

        return HMMClassifier.from_plain(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
