"""The same Baum-Welch run in each tool: a call to time, and the log-likelihood that it reaches."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from statewise.api import fit
from statewise.basics.arrays import Floats
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import Gaussian
from statewise.model.model import Model
from statewise_studies.benchmark.comparing import TimedCall


def ours(data: list[Floats], start: Model, iterations: int, threads: int = 1) -> TimedCall:
    call = partial(fit, data, initial=start, max_iterations=iterations, tolerance=None, smoothing=0, threads=threads)
    return TimedCall(call, lambda result: result.log_likelihood)


def by_hmmlearn(data: list[Floats], start: Model, iterations: int, implementation: str) -> TimedCall:
    import_module("hmmlearn.hmm")  # now, and not while it is timed
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rows = np.concatenate(data)
    lengths = [len(part) for part in data]

    def call() -> Any:
        peer = start.to_hmmlearn()
        peer.implementation = implementation
        peer.covars_prior = 0.0
        peer.n_iter = peer.monitor_.n_iter = iterations
        peer.tol = peer.monitor_.tol = -np.inf
        return peer.fit(rows, lengths)

    return TimedCall(call, lambda peer: peer.score(rows, lengths))


def by_dynamax(data: list[Floats], start: Model, iterations: int) -> TimedCall:
    """The whole run as one compiled scan, in float64, with priors set so that their mode is maximum likelihood."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax import hidden_markov_model as models

    k = start.n_states
    d = data[0].shape[1]
    emission = start.emission.to_plain()
    flat = {"initial_probs_concentration": 1 + 1e-12, "transition_matrix_concentration": 1 + 1e-12}
    if "variances" in emission:
        priors = {"mean_concentration": 1e-12, "concentration": -1.5, "scale": 1e-12}
        peer = models.DiagonalGaussianHMM(k, d, **flat, **{f"emission_prior_{n}": v for n, v in priors.items()})
        given = {"emission_means": emission["means"], "emission_scale_diags": np.sqrt(emission["variances"])}
    elif "covariances" in emission:
        priors = {"concentration": 1e-12, "scale": 1e-12, "extra_df": 0.1}  # it refuses a flat one
        peer = models.GaussianHMM(k, d, **flat, **{f"emission_prior_{n}": v for n, v in priors.items()})
        given = {"emission_means": emission["means"], "emission_covariances": emission["covariances"]}
    else:
        probabilities = np.array(emission["probabilities"][0])
        peer = models.CategoricalHMM(k, 1, probabilities.shape[1], **flat, emission_prior_concentration=1 + 1e-12)
        given = {"emission_probs": probabilities[:, None]}
    given |= {"initial_probs": start.start, "transition_matrix": start.transitions}
    first, properties = peer.initialize(**{name: jax.numpy.asarray(value) for name, value in given.items()})
    batch = jax.numpy.asarray(np.stack(data))

    def train(parameters: Any, batch: Any) -> Any:
        def iterate(carried: Any, _: None) -> tuple[Any, None]:
            statistics, _ = jax.vmap(partial(peer.e_step, carried[0]))(batch)
            return peer.m_step(carried[0], properties, statistics, carried[1]), None

        state = peer.initialize_m_step_state(parameters, properties)
        return jax.lax.scan(iterate, (parameters, state), length=iterations)[0][0]

    compiled = jax.jit(train).lower(first, batch).compile()
    return TimedCall(
        lambda: jax.block_until_ready(compiled(first, batch)),
        lambda fitted: float(jax.vmap(partial(peer.marginal_log_prob, fitted))(batch).sum()),
    )


def by_pomegranate(data: list[Floats], start: Model, iterations: int) -> TimedCall:
    """All sequences as one batch, in float64, and without its checks of the data.

    It also fits a probability of ending in each state, which the log-likelihood that is compared leaves out.
    """
    import torch
    from pomegranate import distributions
    from pomegranate.hmm import DenseHMM

    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    emission = start.emission.to_plain()
    batch = torch.tensor(np.stack(data))
    symbols = "probabilities" in emission
    spread = "variances" if "variances" in emission else "covariances"

    def state(j: int) -> Any:
        if symbols:
            return distributions.Categorical(torch.tensor([emission["probabilities"][0][j]]), check_data=False)
        kind = "diag" if spread == "variances" else "full"
        return distributions.Normal(*(torch.tensor(emission[n][j]) for n in ("means", spread)), kind, check_data=False)

    def call() -> Any:
        chain = torch.tensor(start.transitions), torch.tensor(start.start)
        peer = DenseHMM([state(j) for j in range(start.n_states)], *chain, check_data=False)
        for _ in range(iterations):
            peer.summarize(batch)
            peer.from_summaries()
        return peer

    def log_likelihood(peer: Any) -> float:
        names = ("probs",) if symbols else ("means", "covs")
        first, *others = (np.array([getattr(each, name).numpy() for each in peer.distributions]) for name in names)
        fitted = Categorical(first[:, 0]) if symbols else Gaussian(first, **{spread: others[0]})
        return Model(peer.starts.softmax(0).numpy(), peer.edges.softmax(1).numpy(), fitted).log_likelihood(data)

    return TimedCall(call, log_likelihood)


PEERS: dict[str, Callable[[list[Floats], Model, int], TimedCall]] = {
    "hmmlearn log": partial(by_hmmlearn, implementation="log"),
    "hmmlearn scaling": partial(by_hmmlearn, implementation="scaling"),
    "dynamax": by_dynamax,
    "pomegranate": by_pomegranate,
}


def installed_peers() -> list[str]:
    if not find_spec("hmmlearn"):
        raise ModuleNotFoundError("The benchmark needs its peers: pip install '.[peers]'")
    return [name for name in PEERS if find_spec(name.split()[0])]
