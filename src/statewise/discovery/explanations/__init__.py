"""What `discover` tries, in the order in which it names them."""

from statewise.discovery.explanation import Explanation
from statewise.discovery.explanations.cycles import CycleOfMeans, CycleOfTransitions
from statewise.discovery.explanations.families import Correlation, OtherFamilies
from statewise.discovery.explanations.mixtures import Mixtures
from statewise.discovery.explanations.refinements import (
    CovariatesOfMeans,
    CovariatesOfStart,
    CovariatesOfTransitions,
    Lag,
    Outliers,
    OwnParameters,
)
from statewise.discovery.explanations.timing import ContinuousTime, FreeStays, Memory
from statewise.discovery.explanations.wandering import Baseline, LongerNoiseLag, NoiseLag
from statewise.spec import ModelSpec

EXPLANATIONS: list[Explanation] = [
    OtherFamilies(),
    Correlation(),
    Mixtures(),
    Outliers(),
    Lag(),
    NoiseLag(),
    LongerNoiseLag(),
    Baseline(),
    ContinuousTime(),
    FreeStays(),
    Memory(),
    OwnParameters(),
    CovariatesOfTransitions(),
    CovariatesOfMeans(),
    CovariatesOfStart(),
    CycleOfMeans(),
    CycleOfTransitions(),
]


def name_of(spec: ModelSpec) -> str:
    """A model's name in the table of steps, such as "gaussian + lag 1"."""
    return " + ".join(filter(None, (explanation.label(spec) for explanation in EXPLANATIONS)))
