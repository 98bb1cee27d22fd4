"""What decides a context tree: the criterion or the evidence, emissions per context, and shrinkage."""

import numpy as np
import pytest
from reference import assert_never_falls, observations
from scipy.stats import dirichlet_multinomial, multinomial

import statewise as sw
from statewise.selection import shrinkage
from statewise.tasks.keywords import model_keywords
from statewise_studies.memory import models as memory

# After 1, the state before matters a little: over 2,000 rows by more than AIC's price and less than BIC's.
FAINT = {(0,): [0.5, 0.5], (1, 0): [0.45, 0.55], (1, 1): [0.55, 0.45]}


def path_of(contexts, length, seed):
    count = len(contexts[(0,)])
    return observations(sw.Model(np.full(count, 1 / count), contexts, sw.Categorical(np.eye(count))), length, seed)


def gain_of_second_order(path):
    """Of splitting state 1 by the state before it, from plain counts."""
    path = np.asarray(path, int).ravel()
    counts = np.zeros((2, 2))
    np.add.at(counts, (np.append(path[0], path[:-2])[path[:-1] == 1], path[1:][path[:-1] == 1]), 1)
    return (counts * np.log(counts / np.outer(counts.sum(1), counts.sum(0)) * counts.sum())).sum()


@pytest.mark.parametrize("hidden", [False, True])
def test_a_context_is_kept_if_it_gains_the_criterions_price(hidden):
    prices, differed = {"aic": 1, "bic": np.log(1000) / 2}, 0
    for seed in range(8):
        path = path_of(FAINT, 1000, seed)
        rows = np.ravel(path) + np.random.default_rng(seed).normal(0, 0.05, 1000) if hidden else path
        kind = {"min_states": 2, "max_states": 2} if hidden else {"emission": "observed"}
        kept = {c: (1, 0) in sw.select(rows, order=sw.Variable(2), criterion=c, **kind).model.contexts for c in prices}
        assert kept == {name: gain_of_second_order(path) > price for name, price in prices.items()}
        differed += kept["aic"] != kept["bic"]
    assert differed


@pytest.mark.parametrize("criterion", ["mmdl", "icl", "heldout"])
def test_every_criterion_finds_a_clear_tree(criterion):
    rows = memory.generated("faq", 0.2, 2000, 0)[1]
    model = sw.select(rows, order=sw.Variable(2), criterion=criterion, min_states=3, max_states=3).model
    assert {(1, 2), (2, 0), (2, 1), (2, 2)} <= model.contexts.keys()


def test_the_evidence_is_the_dirichlet_multinomial():
    counts = np.array([7, 0, 2, 31])
    orderings = multinomial.logpmf(counts, 40, [0.25] * 4) - 40 * np.log(0.25)
    expected = dirichlet_multinomial.logpmf(counts, [shrinkage.SPARSE] * 4, 40) - orderings
    assert shrinkage.log_evidence(counts) == pytest.approx(expected)


@pytest.mark.parametrize("emission", ["observed", "gaussian"])
def test_the_evidence_finds_sparse_contexts_that_bic_cannot_afford(emission):
    """A walk on a ring of eight that tends to keep its direction: each row has two live entries."""
    ring = np.eye(8)
    contexts = {(s,): 0.8 * ring[(s + 1) % 8] + 0.2 * ring[s - 1] for s in range(8)}
    contexts |= {(s, (s + 1) % 8): 0.2 * ring[(s + 1) % 8] + 0.8 * ring[s - 1] for s in range(8)}
    rows = np.ravel(path_of(contexts, 600, 1))
    rows = rows if emission == "observed" else rows + np.random.default_rng(0).normal(0, 0.05, 600)
    fits = (sw.fit(rows, 8, emission=emission, order=sw.Variable(2, tree=tree)) for tree in ("criterion", "evidence"))
    by_bic, by_evidence = (len(fit.model.contexts) for fit in fits)
    assert by_bic < 14 <= by_evidence <= 17


def test_a_shrunk_row_borrows_from_its_parent():
    model = sw.fit(
        list("aababbba"), emission="observed", smoothing=0, order=sw.Variable(2, tree="full", shrink=True)
    ).model
    weight = shrinkage.BORROWED_STEPS
    after_b = (np.array([2, 2]) + weight / 2) / (4 + weight)
    after_a = (np.array([1, 2]) + weight / 2) / (3 + weight)
    np.testing.assert_allclose(model.contexts[1, 0], (np.array([1, 1]) + weight * after_b) / (2 + weight))
    np.testing.assert_allclose(model.contexts[0, 1], (np.array([0, 1]) + weight * after_a) / (1 + weight))


def test_shrinking_helps_a_full_tree_on_few_rows():
    gains = []
    for seed in range(8):
        _, train, test = memory.generated("faq", 0.3, 300, seed)
        plain, shrunk = (sw.fit(train, 3, order=sw.Variable(3, tree="full", shrink=s)).model for s in (False, True))
        gains.append(shrunk.log_likelihood(test) - plain.log_likelihood(test))
    assert min(gains) > 0


@pytest.mark.parametrize(
    "emission",
    [
        sw.Gaussian([0, 5, 6.5], [0.4] * 3),
        sw.Poisson([1, 20, 32]),
        sw.Mixture.from_parameters([[0.5, 0.5]] * 3, [[0, 1], [8, 9], [10, 11]], np.full((3, 2), 0.1)),
    ],
    ids=lambda emission: emission.name,
)
def test_a_context_is_found_by_its_emission_alone(emission):
    """The transitions are of first order, but state 1 looks different once it has lasted."""
    truth = sw.Model([0.5, 0.5], {(0,): [0.6, 0.4], (1, 0): [0.4, 0.6], (1, 1): [0.4, 0.6]}, emission)
    family = sw.Mixture(2) if emission.name == "mixture" else emission.name
    rows = observations(truth, 3000, 0)
    assert sw.fit(rows, 2, emission=family, order=sw.Variable(emissions="context")).model.contexts.keys() == (
        truth.contexts.keys()
    )


def test_a_fixed_order_can_have_emissions_per_context(tmp_path):
    contexts = {(a, b): [0.6, 0.4] for a in range(2) for b in range(2)}
    rows = observations(sw.Model([0.5, 0.5], contexts, sw.Gaussian([0, 1, 8, 9.5], [0.3] * 4)), 4000, 0)
    result = sw.fit(rows, 2, order=sw.Variable(2, "context", tree="full", shrink=True))
    np.testing.assert_allclose(result.model.emission.means.ravel(), [0, 1, 8, 9.5], atol=0.07)
    assert_never_falls(result.history)
    assert result.notes == []
    assert result.summary().query("parameter == 'x mean'")["se"].between(0.005, 0.04).sum() == 4
    result.model.save(tmp_path / "model.json")
    assert sw.load(tmp_path / "model.json").log_likelihood(rows) == pytest.approx(result.log_likelihood)


def test_a_full_tree_is_the_fixed_order():
    rows = memory.generated("faq", 0.3, 500, 0)[1]
    assert sw.fit(rows, 3, order=sw.Variable(2, tree="full")).log_likelihood == sw.fit(rows, 3, order=2).log_likelihood


def test_settings_spell_every_kind_of_tree():
    assert model_keywords({"order": "2", "shrink": False}) == {"order": 2}
    assert model_keywords({"order": "2", "context_emissions": True}) == {"order": sw.Variable(2, "context", "full")}
    settings = {"order": "variable", "tree": "evidence", "shrink": True}
    assert model_keywords(settings) == {"order": sw.Variable(tree="evidence", shrink=True)}
    for meaningless in {"shrink": True}, {"order": 1, "context_emissions": True}, {"order": 2, "tree": "evidence"}:
        with pytest.raises(sw.InputError, match="has a meaning only with the order"):
            model_keywords(meaningless)


@pytest.mark.parametrize("order", [sw.Variable(2), sw.Variable(2, tree="evidence", shrink=True)])
def test_a_classifier_stores_its_kind_of_tree(order, tmp_path):
    rows = [memory.generated(truth, 0.3, 200, seed)[1][0] for truth in memory.TRUTHS for seed in range(2)]
    sw.HMMClassifier(n_states=2, order=order).fit(rows, list("aabb")).save(tmp_path / "c.json")
    assert sw.load(tmp_path / "c.json").order == order


def test_the_evidence_finds_a_sparse_emission_that_bic_cannot_afford():
    """Each context uses two of forty symbols, and state 1 favours the other of its two once it has lasted."""
    emission = sw.Categorical(np.pad([[0.5, 0.5, 0, 0], [0, 0, 0.8, 0.2], [0, 0, 0.2, 0.8]], ((0, 0), (0, 36))))
    truth = sw.Model([0.5, 0.5], {(0,): [0.6, 0.4], (1, 0): [0.4, 0.6], (1, 1): [0.4, 0.6]}, emission)
    rows = [np.ravel(observations(truth, 1000, 0)), np.arange(40)]
    trees = (sw.Variable(2, "context", tree) for tree in ("criterion", "evidence"))
    by_bic, by_evidence = (sw.fit(rows, 2, emission="categorical", order=tree).model for tree in trees)
    assert (len(by_bic.contexts), len(by_evidence.contexts) > 2) == (2, True)
