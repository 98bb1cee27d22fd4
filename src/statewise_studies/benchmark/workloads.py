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

SYMBOLS = 12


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
        rng, k = np.random.default_rng([*self[:4]]), self.states
        truth = random_model(rng, k, self.columns)
        if self.family == "categorical":
            probabilities = rng.dirichlet(np.full(SYMBOLS, 0.5), k)
            truth = Model(truth.start, truth.transitions, Categorical(probabilities))
            emission: Emission = Categorical(0.7 * probabilities + 0.3 / SYMBOLS)
        else:
            means = truth.emission.locations() + rng.normal(0, 0.3, (k, self.columns))
            full = np.tile(np.eye(self.columns), (k, 1, 1))
            diagonal = self.family == "gaussian-diag"
            emission = Gaussian(means, np.ones(means.shape)) if diagonal else Gaussian(means, covariances=full)
        data = [np.ascontiguousarray(part) for part in drawn(truth, self.sequences, self.length, rng)]
        return data, Model(truth.start, (truth.transitions + 1 / k) / 2, emission)


MAIN = {
    "paper": Workload(5, 400, 1, 10, 100),
    "small": Workload(5, 400, 1, 4, 100),
    "faces": Workload(5, 130, 10, 10, 100),
    "long": Workload(1, 200_000, 3, 8, 20),
    "many": Workload(2000, 50, 4, 6, 20),
    "wide": Workload(10, 2000, 4, 64, 20),
}
FAMILIES = {
    "full covariance": Workload(20, 1000, 6, 8, 20, "gaussian-full"),
    "categorical": Workload(20, 1000, 1, 8, 20, "categorical"),
    "64 columns": Workload(10, 2000, 64, 8, 10),
}
GROWTH = {
    "growth in T": {T: Workload(1, T, 3, 8, 10) for T in (2_000, 20_000, 200_000, 2_000_000)},
    "growth in k": {k: Workload(10, 2000, 3, k, 10) for k in (2, 4, 8, 16, 32, 64)},
    "growth in d": {d: Workload(10, 2000, d, 8, 10) for d in (1, 4, 16, 64)},
}
THREADED = MAIN["many"]._replace(iterations=200)
GAPPED = {"20 columns": Workload(5, 1000, 20, 4), "4 columns": Workload(5, 1000, 4, 4)}
SMALL_TABLE = Workload(2, 250, 2, 3)
LARGE_TABLE = Workload(15, 100_000, 3, 3)
