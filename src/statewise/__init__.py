"""statewise finds the structure of a hidden Markov model, then decodes, forecasts and classifies with it.

What ``__all__`` lists is public; all else is private. Names load on first use, so that importing is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from statewise import plot
    from statewise.api import discover, fit, load, select
    from statewise.basics.cycle import Cycle
    from statewise.classification.classifier import HMMClassifier
    from statewise.clustering.entry import cluster
    from statewise.clustering.result import Clustering
    from statewise.emissions.categorical import Categorical
    from statewise.emissions.choices import Autoregressive, Gaussian, Mixture
    from statewise.emissions.distributions.beta import Beta
    from statewise.emissions.distributions.binomial import Binomial
    from statewise.emissions.distributions.gamma import Gamma
    from statewise.emissions.distributions.log_normal import LogNormal
    from statewise.emissions.distributions.negative_binomial import NegativeBinomial
    from statewise.emissions.distributions.student_t import StudentT
    from statewise.emissions.distributions.von_mises import VonMises
    from statewise.emissions.distributions.weibull import Weibull
    from statewise.emissions.distributions.wrapped_cauchy import WrappedCauchy
    from statewise.emissions.distributions.zero_inflated_negative_binomial import ZeroInflatedNegativeBinomial
    from statewise.emissions.distributions.zero_inflated_poisson import ZeroInflatedPoisson
    from statewise.emissions.family import Family
    from statewise.emissions.poisson import Poisson
    from statewise.errors import InputError
    from statewise.model.collection import load_models
    from statewise.model.model import Model, from_hmmlearn
    from statewise.readers.tables import read_table
    from statewise.selection.results import FitResult, Selection
    from statewise.spec import Variable
    from statewise.transitions.continuous import Rates

__all__ = [
    "Autoregressive",
    "Beta",
    "Binomial",
    "Categorical",
    "Clustering",
    "Cycle",
    "Family",
    "FitResult",
    "Gamma",
    "Gaussian",
    "HMMClassifier",
    "InputError",
    "LogNormal",
    "Mixture",
    "Model",
    "NegativeBinomial",
    "Poisson",
    "Rates",
    "Selection",
    "StudentT",
    "Variable",
    "VonMises",
    "Weibull",
    "WrappedCauchy",
    "ZeroInflatedNegativeBinomial",
    "ZeroInflatedPoisson",
    "cluster",
    "discover",
    "fit",
    "from_hmmlearn",
    "load",
    "load_models",
    "plot",
    "read_table",
    "select",
]

# The module from which each name is imported when it is first used.
_HOMES = {
    "api": ("discover", "fit", "load", "select"),
    "classification.classifier": ("HMMClassifier",),
    "clustering.entry": ("cluster",),
    "clustering.result": ("Clustering",),
    "emissions.categorical": ("Categorical",),
    "emissions.choices": ("Autoregressive", "Gaussian", "Mixture"),
    "emissions.distributions.beta": ("Beta",),
    "emissions.distributions.gamma": ("Gamma",),
    "emissions.distributions.log_normal": ("LogNormal",),
    "emissions.distributions.negative_binomial": ("NegativeBinomial",),
    "emissions.distributions.student_t": ("StudentT",),
    "emissions.distributions.von_mises": ("VonMises",),
    "emissions.distributions.weibull": ("Weibull",),
    "emissions.distributions.wrapped_cauchy": ("WrappedCauchy",),
    "emissions.distributions.zero_inflated_negative_binomial": ("ZeroInflatedNegativeBinomial",),
    "emissions.distributions.zero_inflated_poisson": ("ZeroInflatedPoisson",),
    "emissions.distributions.binomial": ("Binomial",),
    "basics.cycle": ("Cycle",),
    "transitions.continuous": ("Rates",),
    "emissions.family": ("Family",),
    "emissions.poisson": ("Poisson",),
    "errors": ("InputError",),
    "model.collection": ("load_models",),
    "model.model": ("Model", "from_hmmlearn"),
    "readers.tables": ("read_table",),
    "selection.results": ("FitResult", "Selection"),
    "spec": ("Variable",),
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("statewise.plot")
    if name == "__version__":
        return import_module("importlib.metadata").version("statewise")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"statewise.{home}"), name)
    raise AttributeError(f"module 'statewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
