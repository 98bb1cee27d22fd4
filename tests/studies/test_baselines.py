import numpy as np
import pytest
from reference import assert_never_falls, observations, trainer_for

import statewise as sw
from statewise.readers.packing import pack
from statewise.selection import history_counts, vlmm
from statewise.selection.history_counts import HistoryCounts, log_likelihood, penalised
from statewise.transitions.tree import ContextTree
from statewise_studies.memory import baselines
from statewise_studies.memory.mtd import MixtureTransition
from statewise_studies.memory.trials import compare_on_truth


def spelled(contexts, alphabet):
    return ["".join(alphabet[state] for state in context) for context in contexts]


def counts_given(text, depth, given):
    """Published values condition on the first few symbols, so the counts of those are taken out."""
    codes = np.unique(list(text), return_inverse=True)[1]
    whole, first = (vlmm.count_histories(pack(part), 3, depth) for part in (codes, codes[:given]))
    return HistoryCounts(3, {node: counts - first.of(node) for node, counts in whole.counts.items()})


def by_full_context(text, order):
    return counts_given(text, order, given=4).by_context(ContextTree.full(3, order))


@pytest.fixture
def song(public_data):
    return (public_data / "pewee.txt").read_text().strip()


def test_pewee_gives_the_published_markov_chains(song):
    chains = [log_likelihood(by_full_context(song, order)).sum() for order in (1, 2, 3, 4)]
    np.testing.assert_allclose(chains, [-694.13, -368.62, -353.98, -315.84], atol=0.005)


def test_pewee_gives_the_published_mtd(song):
    """Most single starts stick at order 1."""
    counts, rng, found = by_full_context(song, 2), np.random.default_rng(0), []
    for _ in range(30):
        chain = MixtureTransition.of(rng.dirichlet(np.ones(2)), rng.dirichlet(np.ones(3), 3))
        for _ in range(300):
            chain.update(np.vstack([counts, np.ones(3)]), chain.pseudo_counts(0.0))
        found.append((counts * np.log(chain.rows[:-1])).sum())
    assert max(found) == pytest.approx(-567.996, abs=0.001)


def test_pewee_gives_the_published_tree(song, monkeypatch):
    """There, a node keeps all its children or none."""
    monkeypatch.setattr(history_counts, "_all_subsets", lambda count: np.tile([[False], [True]], count))
    counts = counts_given(song, 6, given=6)
    contexts = counts.tree(counts.pruned(penalised(np.log(len(song)))), np.ones(3)).contexts
    assert spelled(contexts, "012") == ["00", "0100", "0101", "0102", "011", "012", "02", "1", "2"]


def contexts_by_cutoff(counts, cutoff):
    """Bühlmann and Wyner's: a leaf goes while its count-weighted KL from its parent is at most the cutoff."""
    kept = {()}
    for node, own in sorted(counts.counts.items(), key=lambda item: -len(item[0])):
        parent = counts.of(node[:-1])
        divergence = log_likelihood(own) - own[own > 0] @ np.log(parent[own > 0] / parent.sum())
        if node in kept or (own.sum() > 1 and divergence > cutoff):
            kept |= {node, node[:-1]}
    return {node: counts.own(node, kept) for node in sorted(kept) if any((*node, s) not in kept for s in range(4))}


def test_bnrf1_gives_the_published_values(public_data):
    gene = np.unique(list((public_data / "bnrf1EB.txt").read_text().strip()), return_inverse=True)[1]
    # A gap ends the histories at the first base, which is itself left out.
    counts = vlmm.count_histories(pack(np.append(np.nan, gene)), 4, len(gene), lambda c: c.sum(axis=1) > 1)
    counts.counts[()][gene[0]] -= 1
    loose, tight = (contexts_by_cutoff(counts, cutoff) for cutoff in (10, 5))
    assert spelled(loose, "acgt") == ["", "c", "cg", "cga", "t", "tc", "tca"]
    assert len(tight) == 18
    for contexts, aic in (loose, 10622.51), (tight, 10580.41):
        assert sum(6 - 2 * log_likelihood(c) for c in contexts.values()) == pytest.approx(aic, abs=0.005)


def test_an_observed_chain_is_its_counts():
    model = sw.fit(list("aabbbabaab"), emission="observed", smoothing=0).model
    np.testing.assert_allclose(model.transitions, [[2 / 5, 3 / 5], [2 / 4, 2 / 4]])
    assert model.n_parameters == 3


def test_hidden_mtd_recovers_its_lag_weights():
    matrix = 0.05 + 0.85 * np.eye(3)[[1, 2, 0]]
    contexts = {(a, b): 0.3 * matrix[a] + 0.7 * matrix[b] for a in range(3) for b in range(3)}
    rows = observations(sw.Model(np.full(3, 1 / 3), contexts, sw.Gaussian([0, 1, 2], [0.1] * 3)), 5000, 0)
    fit = baselines.hidden_mtd(trainer_for(rows), 3, 2)
    np.testing.assert_allclose(fit.chain.lag_weights, [0.3, 0.7], atol=0.04)
    assert fit.n_parameters == 15
    assert_never_falls(fit.history)


def test_clustering_first_finds_the_tree_only_when_states_do_not_overlap():
    clean, noisy = (
        {row["model"]: row for row in compare_on_truth("faq", sd, 3000, 0)["comparison"]} for sd in (0.1, 0.5)
    )
    assert clean["cluster+VLMM"]["exact_tree"]
    assert noisy["cluster+VLMM"]["loss"] > 3 * noisy["VLHMM"]["loss"]
