"""The generated data and start values that the benchmark gives to every tool."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import Gaussian
from statewise.emissions.protocols import Emission
from statewise.model.model import Model
from statewise_studies.recovery import drawn, random_model

N_SYMBOLS = 12


class Workload(NamedTuple):
    sequences: int
    length: int
    columns: int
    states: int
    iterations: int = 0
    family: str = "gaussian-diag"

    @property
    def rows(self) -> int:
        return self.sequences * self.length

    def generate(self) -> tuple[list[Floats], Model]:
        """Data from a random model of the recovery suite, and a blurred copy of that model to start from."""
        rng = np.random.default_rng([self.sequences, self.length, self.columns, self.states])
        k = self.states
        truth = random_model(rng, k, self.columns)
        if self.family == "categorical":
            probabilities = rng.dirichlet(np.full(N_SYMBOLS, 0.5), k)
            truth = Model(truth.start, truth.transitions, Categorical(probabilities))
            emission: Emission = Categorical(0.7 * probabilities + 0.3 / N_SYMBOLS)
        else:
            means = truth.emission.locations() + rng.normal(0, 0.3, (k, self.columns))
            full = np.tile(np.eye(self.columns), (k, 1, 1))
            diagonal = self.family == "gaussian-diag"
            emission = Gaussian(means, np.ones(means.shape)) if diagonal else Gaussian(means, covariances=full)
        data = [np.ascontiguousarray(part) for part in drawn(truth, self.sequences, self.length, rng)]
        return data, Model(truth.start, (truth.transitions + 1 / k) / 2, emission)


MAIN = {
    "paper": Workload(sequences=5, length=400, columns=1, states=10, iterations=100),
    "small": Workload(sequences=5, length=400, columns=1, states=4, iterations=100),
    "faces": Workload(sequences=5, length=130, columns=10, states=10, iterations=100),
    "long": Workload(sequences=1, length=200_000, columns=3, states=8, iterations=20),
    "many": Workload(sequences=2000, length=50, columns=4, states=6, iterations=20),
    "wide": Workload(sequences=10, length=2000, columns=4, states=64, iterations=20),
}
FAMILIES = {
    "full covariance": Workload(sequences=20, length=1000, columns=6, states=8, iterations=20, family="gaussian-full"),
    "categorical": Workload(sequences=20, length=1000, columns=1, states=8, iterations=20, family="categorical"),
    "64 columns": Workload(sequences=10, length=2000, columns=64, states=8, iterations=10),
}
GROWTH = {
    "growth in T": {
        T: Workload(sequences=1, length=T, columns=3, states=8, iterations=10)
        for T in (2_000, 20_000, 200_000, 2_000_000)
    },
    "growth in k": {
        k: Workload(sequences=10, length=2000, columns=3, states=k, iterations=10) for k in (2, 4, 8, 16, 32, 64)
    },
    "growth in d": {d: Workload(sequences=10, length=2000, columns=d, states=8, iterations=10) for d in (1, 4, 16, 64)},
}
THREADED = MAIN["many"]._replace(iterations=200)
GAPPED = {
    "20 columns": Workload(sequences=5, length=1000, columns=20, states=4),
    "4 columns": Workload(sequences=5, length=1000, columns=4, states=4),
}
SMALL_TABLE = Workload(sequences=2, length=250, columns=2, states=3)
LARGE_TABLE = Workload(sequences=15, length=100_000, columns=3, states=3)
