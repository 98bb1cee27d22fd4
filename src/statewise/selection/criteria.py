"""Model selection criteria, with the paper's sign: larger is better."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewise.emissions.protocols import as_block
from statewise.inference import exact
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.histories import OverHistories
from statewise.parameters.links import log_shares


def bic_price(n_rows: int) -> float:
    """What BIC charges for one parameter, in nats."""
    return math.log(n_rows) / 2


class Criterion(NamedTuple):
    """A way to score fits, with the title that reports give it."""

    title: str
    score: Callable[[Fit, Trainer], float]
    price: Callable[[int], float] = bic_price  # about what one more parameter costs, given the number of rows
    stand_in: str | None = None  # for a criterion that judges a size, not a fit: the one that compares fits


def bic(fit: Fit, trainer: Trainer) -> float:
    return fit.log_likelihood - fit.n_parameters * bic_price(trainer.n_scored)


def aic(fit: Fit, trainer: Trainer) -> float:
    return fit.log_likelihood - fit.n_parameters


def mmdl(fit: Fit, trainer: Trainer) -> float:
    """BIC, but a state's own parameters are charged for the rows it accounts for, and at least for one."""
    n_rows = trainer.n_scored
    counts = fit.emission.own_counts
    own = counts @ np.log(np.maximum(n_rows * np.bincount(fit.chain.emits, node_shares(fit)), 1))
    return float(fit.log_likelihood - ((fit.n_parameters - counts.sum()) * math.log(n_rows) + own) / 2)


def icl(fit: Fit, trainer: Trainer) -> float:
    """Integrated completed likelihood: BIC less the entropy of the path, which favours distinct states."""
    return bic(fit, trainer) - path_entropy(fit, trainer)


def heldout(fit: Fit, trainer: Trainer) -> float:
    """The cross-validated log-likelihood of the fit's number of states."""
    assert trainer.heldout is not None
    return trainer.heldout(trainer, fit.n_states)


CRITERIA = {
    "bic": Criterion("BIC", bic),
    "mmdl": Criterion("MMDL", mmdl),
    "aic": Criterion("AIC", aic, price=lambda n_rows: 1.0),
    "icl": Criterion("ICL", icl),
    "heldout": Criterion("held-out likelihood", heldout, price=lambda n_rows: 1.0, stand_in="aic"),
}


SEPARATION = "separation"  # the score by which `discover`'s chooser weighs counts, where no likelihood can


def title_of(criterion: str) -> str:
    return CRITERIA[criterion].title if criterion in CRITERIA else criterion


def score(criterion: str, fit: Fit, trainer: Trainer) -> float:
    return CRITERIA[criterion].score(fit, trainer)


def node_shares(fit: Fit) -> np.ndarray:
    """The long-run share of each node. A left-right chain ends in its last state, so it gives expected shares."""
    if not fit.chain.left_right:
        return fit.chain.long_run()
    visits = np.bincount(fit.chain.successors.ravel(), fit.counts[:, : fit.n_states].ravel())
    return visits / visits.sum()


def path_entropy(fit: Fit, trainer: Trainer) -> float:
    """The entropy of the posterior over whole paths: the log-likelihood less the expected complete one."""
    if not trainer.expectation.by_row:
        return math.nan
    chain = fit.chain
    features = trainer.expectation.features
    if isinstance(trainer.expectation, OverHistories):
        of_rows = trainer.expectation.expected_log_density(chain, fit.emission)
        return max(fit.log_likelihood - float((fit.counts * log_shares(chain.table)).sum()) - of_rows, 0.0)
    posteriors, log_likelihood = trainer.expectation.posteriors(chain, fit.emission)
    if chain.n_features:
        expected = exact.smooth(chain, fit.emission, features, trainer.data.offsets, with_path=True).log_path
    else:
        expected = float((fit.counts * log_shares(chain.table)).sum())
    for first in range(0, len(features), exact.CHUNK):
        own = posteriors[:, first : first + exact.CHUNK]
        log_densities = exact.log_densities(fit.emission, as_block(features[first : first + exact.CHUNK]))
        expected += np.einsum("jt,jt", own, np.maximum(log_densities[:, : own.shape[1]], -1e300))
    return max(log_likelihood - expected, 0.0)
