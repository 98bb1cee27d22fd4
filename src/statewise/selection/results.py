"""What `fit` and `select` return."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, OwnsItsArrays
from statewise.basics.checks import non_negative, one_of, whole_number
from statewise.basics.words import counted
from statewise.errors import InputError
from statewise.model.description import Block, as_html, as_text, model_blocks
from statewise.model.model import Model
from statewise.selection import criteria
from statewise.selection.ranking import F, Ranking, Work

STEP_COLUMNS = [
    "explanation",
    "n_states",
    "log_likelihood",
    "n_parameters",
    "score",
    "gain",
    "kept",
    "parent",
    "outcome",
]
TABULATED = ("bic", "mmdl", "aic", "icl")


class _Result(OwnsItsArrays, Generic[F]):
    """What the results of a fit and of a search have in common."""

    work: Work

    if TYPE_CHECKING:  # a field of one subclass, and a property of the other

        @property
        def winner(self) -> F: ...

    @property
    def model(self) -> Model:
        """The fitted `Model`, which decodes, forecasts and can be saved."""
        return self.winner.model

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the data under ``model``."""
        return self.winner.log_likelihood

    @property
    def passes(self) -> int:
        """The number of passes over the data, those of other starts and of trials included."""
        return self.work.passes

    def blocks(self) -> list[Block]:
        """The paragraphs and tables that printing the result shows."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())

    def summary(
        self,
        method: str = "information",
        *,
        level: float = 0.95,
        replicates: int = 200,
        seed: int = 0,
        after: float | None = None,
    ) -> pd.DataFrame:
        """A table with each ``parameter`` of each ``state``: ``estimate``, standard error ``se``, ``lower``, ``upper``.

        ``method`` is "information" (the observed information) or "bootstrap" (parametric, on all cores), which
        refits ``replicates`` data sets drawn with this ``seed``. ``level`` is the coverage of the intervals, which
        take the chosen structure as given. An estimate at a limit of its range is marked as ``boundary``, and has
        no error. In continuous time, ``after`` adds the chance of each state after that long.
        """
        return self.winner.summary(
            one_of("method", method, ("information", "bootstrap")),
            level,
            whole_number("replicates", replicates, 2),
            whole_number("seed", seed, 0),
            None if after is None else non_negative("after", after),
        )

    @property
    def usual_aic(self) -> float:
        """-2 log L + 2 parameters, as R and statsmodels give it. Smaller is better."""
        return self.winner.usual_scores["usual_aic"]

    @property
    def usual_bic(self) -> float:
        """-2 log L + parameters * log(rows), as R and statsmodels give it. Smaller is better."""
        return self.winner.usual_scores["usual_bic"]

    def likelihood_lines(self) -> list[str]:
        """Sentences that give the log-likelihood, AIC and BIC, and say how to compare them."""
        scores = f"AIC {self.usual_aic:,.1f}, BIC {self.usual_bic:,.1f} (lower is better)"
        return [f"Log-likelihood {self.log_likelihood:,.2f}; {scores}.", *self.winner.remarks_on_likelihood()]


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(_Result[F]):
    """What `fit` returns: the fitted ``model``, its ``log_likelihood``, and how the fit went.

    Of the ``starts`` that were tried, ``agreeing_starts`` reached the same likelihood. ``notes`` are sentences on
    what a user should know of the data and the fit. `summary` gives the parameters with their standard errors.
    """

    winner: F
    work: Work
    notes: list[str]
    starts: int
    agreeing_starts: int

    @property
    def history(self) -> Floats:
        """The objective, smoothing included, after each of the ``iterations``."""
        return np.array(self.winner.history)

    @property
    def iterations(self) -> int:
        """The number of Baum-Welch iterations of the start that won."""
        return len(self.winner.history)

    @property
    def converged(self) -> bool:
        """Whether the fit met its tolerance before any limit on iterations or time."""
        return self.winner.converged

    def blocks(self) -> list[Block]:
        """The paragraphs and tables that printing the result shows."""
        head = f"Fit: {'converged' if self.converged else 'stopped'} after {counted(self.iterations, 'iteration')}"
        head += f"; {self.agreeing_starts} of {self.starts} starts agreed." if self.starts > 1 else "."
        return [head, *self.likelihood_lines(), *model_blocks(self.model), *_noted(self.notes)]


@dataclass(frozen=True, eq=False, repr=False)
class Selection(_Result[F]):
    """What `select` and `discover` return: the best ``model``, a ``table`` of the sizes tried, and their ``models``.

    ``verdict`` is "clear", "close", "no peak" or "stopped", and ``clarity`` says why. ``notes`` include the ``signs``
    of surplus states. `discover` adds its ``explanation``, the ``steps`` that it tried and, with no peak, a ``ladder``.
    `summary` gives the model's parameters with their standard errors.
    """

    ranking: Ranking[F]
    strategy: str
    work: Work
    verdict: str
    clarity: str
    notes: list[str]
    signs: list[str]
    explanation: list[str] = field(default_factory=list)
    step_rows: Sequence[tuple[Any, ...]] = ()
    ladder: pd.DataFrame | None = None
    rival: Model | None = None  # of another size, under another explanation that scores as well
    regimes: str = "brief"  # or "lasting"
    find_alternatives: Callable[[], list[Selection]] = list

    @cached_property
    def alternatives(self) -> list[Selection]:
        """Up to three other good answers of `discover`, each at another time scale or count.

        Each is a whole result, whose ``clarity`` says how it differs. They are fitted when first asked for.
        """
        return self.find_alternatives()

    @property
    def winner(self) -> F:
        """The fit that was chosen, with the data that it was fitted to. Most users want ``model``."""
        return self.ranking.winner

    @property
    def criterion(self) -> str:
        """The name of the criterion that compared the sizes, such as "bic"."""
        return self.ranking.criterion

    @property
    def iterations(self) -> int:
        """The number of Baum-Welch iterations of the whole search."""
        return sum(self.work.iterations.values())

    @property
    def models(self) -> dict[int, Model]:
        """The best model of each size that was tried, by its number of states."""
        return {size: candidate.model for size, candidate in self.ranking.by_size.items()}

    @property
    def runner_up(self) -> Model | None:
        """The best model of another size, or None if no other was compared."""
        return self.ranking.runner_up.model if self.ranking.runner_up else None

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each ``explanation`` that `discover` tried, with its ``score``, ``gain`` and ``outcome``."""
        return pd.DataFrame(list(self.step_rows), columns=STEP_COLUMNS)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each size that was tried, with its log-likelihood, parameters and scores.

        Larger is better for ``bic``, ``mmdl``, ``aic`` and ``icl``, and smaller for ``usual_aic`` and ``usual_bic``.
        Of lasting regimes, only the answer and the runner-up are fitted. The other counts have their separation alone.
        """
        return pd.DataFrame(self.table_rows())

    def table_rows(self) -> list[dict[str, Any]]:
        """The rows of ``table`` as plain values, which cost far less than a frame."""
        ranking = self.ranking
        of_winner = self._figures(ranking.winner)
        blanks = {name: math.nan if isinstance(value, float) else pd.NA for name, value in of_winner.items()}
        rows = []
        for size, candidate in ranking.by_size.items():
            is_unfitted = candidate.is_fitted_on_demand and candidate not in (ranking.winner, ranking.runner_up)
            figures = blanks if is_unfitted else self._figures(candidate)
            rows.append({"n_states": size, **figures, self.criterion: candidate.score(self.criterion)})
        return rows

    def _figures(self, candidate: F) -> dict[str, Any]:
        """The cells of ``table`` that need the fitted model."""
        return {
            "emission": candidate.emission_name,
            "log_likelihood": candidate.log_likelihood,
            "n_parameters": candidate.n_parameters,
            **{name: candidate.score(name) for name in TABULATED},
            "iterations": candidate.iterations_among(self.work.iterations),
            "converged": candidate.converged,
            **candidate.usual_scores,
        }

    @property
    def margin(self) -> float:
        """The winner's lead over the best other size, in the criterion's units; infinite if there is none."""
        return self.ranking.margin

    def best(self, criterion: str) -> Model:
        """The model that another ``criterion``, such as "aic" or "icl", picks from the same fits."""
        if criterion != self.criterion:
            one_of("criterion", criterion, criteria.CRITERIA)
        if np.isnan(self.winner.score(criterion)):
            raise InputError(f"The criterion {criterion!r} cannot judge this kind of model. Use 'bic' or 'aic'.")
        return max(self.ranking.candidates, key=lambda candidate: candidate.score(criterion)).model

    def blocks(self) -> list[Block]:
        """The paragraphs and tables that printing the result shows."""
        table = self.table.set_index("n_states").drop(columns=[*self.winner.usual_scores, "iterations", "converged"])
        table = table.dropna(axis=1, how="all")
        scores = table.select_dtypes(float).map("{:.1f}".format, na_action="ignore")
        sizes = (
            table.assign(**scores).fillna("").rename(columns={"log_likelihood": "log L", "n_parameters": "parameters"})
        )
        head = f"Selection by {self.strategy}. {self.clarity}"
        return [head, *self.explanation, sizes, *model_blocks(self.model), *_noted(self.notes)]


def _noted(notes: list[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]
