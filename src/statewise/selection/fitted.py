"""What a result needs of a fitted model, whatever its kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import pandas as pd

from statewise.model.model import Model


class Fitted(ABC):
    """A model with the data that it was fitted to."""

    is_fitted_on_demand = False  # if so, any figure but its count and its separation costs a whole fit

    @property
    @abstractmethod
    def model(self) -> Model: ...

    @property
    @abstractmethod
    def n_states(self) -> int: ...

    @property
    @abstractmethod
    def n_parameters(self) -> int: ...

    @property
    @abstractmethod
    def emission_name(self) -> str: ...

    @property
    @abstractmethod
    def log_likelihood(self) -> float: ...

    @property
    @abstractmethod
    def history(self) -> list[float]:
        """The objective after each iteration."""

    @property
    @abstractmethod
    def converged(self) -> bool: ...

    @property
    def keeps_stays(self) -> bool:
        """Whether its stays are about as long as ``min_stay`` asks."""
        return True

    def iterations_among(self, by_size: Mapping[int, int]) -> int:
        """The iterations that were spent on its size, given the search's tally by number of states."""
        return by_size.get(self.n_states, 0)

    @abstractmethod
    def score(self, criterion: str) -> float:
        """Its score, where larger is better. It is NaN by a criterion that cannot judge this kind."""

    @property
    def usual_scores(self) -> dict[str, float]:
        """AIC and BIC as R and statsmodels give them, where smaller is better."""
        return {f"usual_{name}": -2 * self.score(name) for name in ("aic", "bic")}

    @abstractmethod
    def remarks_on_likelihood(self) -> list[str]:
        """What a reader must know to compare its likelihood with another program's."""

    @abstractmethod
    def summary(self, method: str, level: float, replicates: int, seed: int, after: float | None) -> pd.DataFrame:
        """The table of a result's `summary`."""

    def estimates_if_errors_are_slow(self) -> pd.DataFrame | None:
        """The summary without its errors, if working those out would keep a command waiting."""
        return None

    def plausible_values(self, count: int) -> list[Any]:
        """Draws of the free values, for the bands of curves. There are none if it has no standard errors."""
        return []
