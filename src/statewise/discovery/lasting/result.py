"""What `discover` returns for a model of lasting regimes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.checks import one_of
from statewise.emissions.family import special
from statewise.inference.applied import Applied
from statewise.inference.predictive import tails_of
from statewise.inference.segments import segments
from statewise.model.description import Block, model_blocks
from statewise.model.model import Model
from statewise.selection import criteria
from statewise.selection.results import TABULATED, Selection


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LastingSelection(Selection):
    """No criterion chose among sizes, so ``table`` has one row. ``margin`` is in units of the least gain to count."""

    nested: Model
    applied: Applied  # to the training rows
    lead: float

    @property
    def model(self) -> Model:
        return self.nested

    @cached_property
    def log_likelihood(self) -> float:
        return self.applied.log_likelihood()

    @property
    def criterion(self) -> str:
        return "bic"

    @property
    def margin(self) -> float:
        return self.lead

    @property
    def models(self) -> dict[int, Model]:
        return {self.model.n_states: self.model}

    @property
    def runner_up(self) -> None:
        return None

    def best(self, criterion: str) -> Model:
        one_of("criterion", criterion, criteria.CRITERIA)
        return self.model

    @property
    def usual_aic(self) -> float:
        return 2 * (self.model.n_parameters - self.log_likelihood)

    @property
    def usual_bic(self) -> float:
        return 2 * (self.model.n_parameters * criteria.bic_price(self.applied.data.n_rows) - self.log_likelihood)

    @cached_property
    def table(self) -> pd.DataFrame:
        model, usual = self.model, {"usual_aic": self.usual_aic, "usual_bic": self.usual_bic}
        row = {"n_states": model.n_states, "emission": model.emission.name, "log_likelihood": self.log_likelihood}
        row |= {"n_parameters": model.n_parameters, **dict.fromkeys(TABULATED, np.nan)}
        row |= {"bic": -self.usual_bic / 2, "aic": -self.usual_aic / 2, "iterations": self.iterations}
        return pd.DataFrame([row | {"converged": self.verdict != "stopped", **usual}])

    def summary(self, method: str = "information", *, level: float = 0.95, **_: Any) -> pd.DataFrame:
        """The traits of each regime, and its mean stay in rows. Only the stay has an interval, from its episodes."""
        one_of("For lasting regimes, method", method, ("information",))
        model, (low, high) = self.model, tails_of(level)
        parts = [
            pd.DataFrame({"parameter": trait.name, "state": range(model.n_states), "estimate": trait.values})
            for trait in (model.nesting.traits if model.nesting else ())
        ]
        if model.n_states > 1:
            stays = 1 / (1 - model.transitions.diagonal())
            count = np.bincount(segments(self.applied, model.labels)["state"], minlength=model.n_states).clip(1)
            lower, upper = (stays * count / special().gammaincinv(count, tail) for tail in (high, low))
            columns = {"estimate": stays, "se": stays / np.sqrt(count), "lower": lower, "upper": upper}
            parts.append(pd.DataFrame({"parameter": "stay mean", "state": range(model.n_states), **columns}))
        table = pd.concat(parts, ignore_index=True).dropna(subset="estimate").reset_index(drop=True)
        return table.reindex(columns=["parameter", "state", "estimate", "se", "lower", "upper"]).assign(boundary=False)

    def likelihood_lines(self) -> list[str]:
        return [f"Log-likelihood {self.log_likelihood:,.2f}, with each row predicted from those before it."]

    def blocks(self) -> list[Block]:
        return [self.clarity, *self.explanation, *model_blocks(self.model), *(f"Note: {note}" for note in self.notes)]
