"""What `discover` tries, in the order in which it names them."""

from statewise.discovery.explanation import Explanation
from statewise.discovery.explanations.families import OtherFamilies
from statewise.discovery.explanations.mixtures import Mixtures
from statewise.discovery.explanations.refinements import (
    CovariatesOfMeans,
    CovariatesOfTransitions,
    Lag,
    Outliers,
    OwnParameters,
)
from statewise.discovery.explanations.timing import FreeStays, Memory
from statewise.spec import ModelSpec

EXPLANATIONS: list[Explanation] = [
    OtherFamilies(),
    Mixtures(),
    Outliers(),
    Lag(),
    FreeStays(),
    Memory(),
    OwnParameters(),
    CovariatesOfTransitions(),
    CovariatesOfMeans(),
]


def name_of(spec: ModelSpec) -> str:
    return " + ".join(filter(None, (explanation.label(spec) for explanation in EXPLANATIONS)))
