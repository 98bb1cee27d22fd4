"""Generated tables, a fit of each kind of model, and the likelihood of such a model worked out the slow way."""

from functools import cache
from itertools import product, takewhile

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import expm, solve_discrete_lyapunov
from scipy.special import expit, log_softmax

import statewise as sw

COVARIATES = ["temp", "dose", "shift"]


@cache
def generated(sequences=6, length=120, seed=0):
    """Two regimes, whose switching depends on `temp`. Each column has gaps, and a few rows name their regime."""
    rng, n = np.random.default_rng(seed), sequences * length
    temp, dose, shift = rng.normal(15, 5, n), rng.normal(100, 10, n), rng.choice(["day", "late", "night"], n)
    leaves, states = rng.random((n, 2)) < expit(-2.3 + np.outer(temp - 15, [0.2, -0.1])), np.zeros(n, int)
    for t in range(1, n):
        states[t] = states[t - 1] ^ leaves[t, states[t - 1]]
    level = 2.0 * states + 0.02 * (dose - 100) + rng.normal(0, 0.2, sequences).repeat(length)
    noise = rng.normal(0, 0.4, n)
    frame = pd.DataFrame(
        {
            "real": level + noise + 12 * (rng.random(n) < 0.01) * rng.normal(size=n),
            "other": -level + noise + rng.normal(0, 0.4, n),
            "size": rng.gamma(6, np.exp(level) / 6),
            "rain": rng.gamma(6, np.exp(level) / 6) * (rng.random(n) < 0.8),
            "share": rng.beta(20 * expit(level - 1), 20 * expit(1 - level)),
            "count": rng.poisson(rng.gamma(8, np.exp(level + 0.5) / 8)),
            "angle": rng.vonmises(level, 6),
            "answer": np.where(rng.random(n) < 0.1 + 0.8 * states, "yes", "no"),
        }
    )
    frame = frame.mask((rng.random(frame.shape) < 0.03) | (np.arange(n) == 4)[:, None] * (np.arange(8) % 2 == 0))
    label = np.where(rng.random(n) < 0.15, np.array(["rest", "work"])[states], None)
    names = np.repeat([f"s{index}" for index in range(sequences)], length)
    return frame.assign(id=names, temp=temp, dose=dose, shift=shift, label=label, regime=states)


@cache
def extended(sequences=6, length=120):
    """The generated table with uneven times, successes out of trials, heavy tails, drifts and lasting regimes."""
    frame = generated(sequences, length)
    rng = np.random.default_rng(1)
    n, states = len(frame), frame["regime"].to_numpy()
    tries = rng.integers(10, 30, n)
    hits = np.where(rng.random(n) < 0.03, np.nan, rng.binomial(tries, 0.2 + 0.5 * states))
    pair = stats.multivariate_t.rvs(shape=[[0.3, 0.1], [0.1, 0.2]], df=4, size=n, random_state=rng)
    pair = np.where(rng.random((n, 2)) < 0.03, np.nan, pair + 2.0 * states[:, None])
    times = np.cumsum(rng.choice([0.5, 1, 1, 2], n))
    walks = rng.normal(0, 0.04, (sequences, length, 2)).cumsum(axis=1).reshape(n, 2)
    drifting = np.where(rng.random(n) < 0.03, np.nan, rng.normal(2.0 * states + walks[:, 0], 0.3))
    clicks = np.where(rng.random(n) < 0.03, np.nan, rng.poisson(np.exp(2.5 + 1.2 * states + walks[:, 1])))
    spells = (np.arange(n) + 30) // 180 % 2
    hum = np.where(rng.random(n) < 0.03, np.nan, humming(spells, rng))
    frame = frame.assign(drifting=drifting, clicks=clicks, spell=spells, hum=hum)
    return frame.assign(t=times, tries=tries, hits=hits, east=pair[:, 0], north=pair[:, 1])


def humming(regimes, rng):
    """An autoregression that rings slowly in regime 0, and faster in regimes 1 and 2."""
    slopes = np.array([[1.7, -0.9], [-0.5, -0.8], [0.7, -0.9]])
    values = rng.normal(0, 0.3, len(regimes))
    for t in range(2, len(values)):
        values[t] += slopes[regimes[t]] @ values[[t - 1, t - 2]]
    return values


def table(frame, columns, time=None):
    return sw.read_table(frame, sequence="id", time=time, columns=list(columns))


_STEPS, _MEANS = {"transitions_on": ["temp", "shift"]}, {"means_on": ["dose", "shift"]}
_FULL = {"share": "gaussian-full", "other": "gaussian-full"}
# The families by column, and further keywords.
KINDS = {
    "mixed": ({"rain": "gamma", "angle": "von-mises", "answer": "categorical", "real": "gaussian"}, {}),
    "transitions-on": ({"size": "gamma"}, _STEPS),
    "transitions-on-order-2": ({"other": "gaussian"}, _STEPS | {"order": 2}),
    "means-on": ({"other": "gaussian", "size": "gamma", "count": "poisson"}, _MEANS),
    "lag": ({"other": "gaussian", "real": "student-t", "size": "log-normal"}, {"lag": 2}),
    "shared": ({"other": "gaussian", "count": "negative-binomial"}, {"shared": ["sd", "size", "dose"]} | _MEANS),
    "tied": (_FULL, {"shared": ["sd"]}),
    "tied-lag": (_FULL, {"shared": ["sd"], "lag": 1}),
    "stationary": ({"count": "poisson"}, {"start": "stationary"}),
    "stationary-order-2": ({"count": "poisson"}, {"start": "stationary", "order": 2}),
    "known": ({"other": "gaussian"}, {"known_states": "label"}),
    "stays": ({"size": "gamma"}, {"stays": "free"}),
    "stays-stationary": ({"size": "gamma"}, {"stays": "free", "start": "stationary"}),
    "outliers": ({"real": "gaussian", "answer": "categorical"}, {"outliers": True}),
    "per-sequence": ({"size": "gamma"}, {"per_sequence": ["mean"]}),
    "everything": (
        {"real": "gaussian", "rain": "gamma"},
        _STEPS
        | _MEANS
        | {"lag": 1, "stays": "free", "outliers": True, "per_sequence": ["mean"], "known_states": "label"},
    ),
}
_JOINT_T = {"east": "student-t-full", "north": "student-t-full"}
_CYCLES = {"means_on": [sw.Cycle(12)], "transitions_on": [sw.Cycle(30, 1)]}
# With those that came after format 2, and so have no file among its fixtures. They need the extended table.
EVERY_KIND = KINDS | {
    "rates": ({"other": "gaussian"}, {"continuous_time": True}),
    "rates-on": ({"size": "gamma"}, {"continuous_time": True} | _STEPS),
    "start-on": ({"other": "gaussian"}, {"start_on": ["temp"]}),
    "rates-start-on": ({"other": "gaussian"}, {"continuous_time": True, "start_on": ["temp"]}),
    "cycles-of-rows": ({"other": "gaussian"}, _CYCLES),
    "cycles-of-time": ({"other": "gaussian"}, {"continuous_time": False} | _CYCLES),
    "binomial": ({"hits": "binomial"}, {"trials": "tries"}),
    "joint-t": (_JOINT_T, {}),
    "baseline": ({"drifting": "gaussian"}, {"baseline": True}),
    "baseline-counts": ({"drifting": "gaussian", "clicks": "poisson"}, {"baseline": True} | _STEPS),
    "noise": ({"other": "gaussian", "east": "gaussian"}, {"noise_lag": 2}),
    "noise-outliers": ({"real": "gaussian"}, {"noise_lag": 1, "outliers": True, "shared": ["sd"]}),
    "lasting": ({"hum": "gaussian"}, {"regimes": "lasting"}),
}


def training_table(kind):
    families, keywords = EVERY_KIND[kind]
    frame = generated() if kind in KINDS else extended()
    return table(frame, families, "t" if "continuous_time" in keywords else None)


def fitted(kind, n_states=2):
    return _fitted(kind, n_states)  # or the cache would tell a given 2 from the default, and fit twice


@cache
def _fitted(kind, n_states):
    families, keywords = EVERY_KIND[kind]
    return sw.fit(training_table(kind), n_states, emission=families, restarts=2, threads=1, **keywords)


def enumerate_paths(kind, model, frame):
    """Every path through one sequence, and its joint log-probability with the rows."""
    paths, plain = np.array(list(product(range(model.n_states), repeat=len(frame)))), model.to_plain()
    effects = {q.name: q.values for q in model.chain.quantities(range(model.n_states))}
    contexts, covariates = list(model.contexts), _design(kind, frame)
    start = np.log(model.start)
    for name, centre in _centres(plain.get("start_on")).items():
        start = log_softmax(start + np.nan_to_num(effects[f"start on {name}"]) * (covariates[name][0] - centre))
    scores = start[paths[:, 0]] + _along_paths(kind, model, frame, paths).sum(axis=1)

    @cache
    def log_step_in_time(state, t):
        rates = np.maximum(model.rates, 0)
        for name, centre in _centres(plain["rates"]["covariates"]).items():
            slopes = np.column_stack([effects[f"transition to {to} on {name}"] for to in range(model.n_states)])
            rates = rates * np.exp(np.nan_to_num(slopes) * (covariates[name][t] - centre))
        elapsed = frame["t"].iloc[t] - frame["t"].iloc[t - 1]
        return np.log(expm((rates - np.diag(rates.sum(axis=1))) * elapsed)[state])

    @cache
    def log_step(context, age, t):
        if "rates" in plain:
            return log_step_in_time(context[0], t)
        row, state = contexts.index(context), context[0]
        logits, moving = np.log(model.chain.rows[row]), np.arange(model.n_states) != state
        if "slopes" in plain:  # from what the user is shown
            for to in np.flatnonzero(moving):
                logits[to] = logits[state] + effects[f"transition to {to} intercept"][row]
                logits[to] += sum(
                    effects[f"transition to {to} on {n}"][row] * covariates[n][t] for n in plain["covariates"]["names"]
                )
        if stays := plain.get("stays"):
            z = np.log(min(age, stays["longest"][state]) / stays["typical"][state])
            logits += moving * np.dot(stays["bends"][state], [z, z * z])
        return log_softmax(logits)

    for index, path in enumerate(paths.tolist()):
        age = 1
        for t in range(1, len(path)):
            context = (*path[t - 1 :: -1], path[0])[: model.order]
            scores[index] += log_step(context, age, t)[path[t]]
            age = age + 1 if path[t] == path[t - 1] else 1
    return paths, scores


def _along_paths(kind, model, frame, paths):
    """(paths, rows) log-densities."""
    if model.has_baseline:
        return _over_baseline(kind, model, paths, frame)[:, None]
    if model.regimes == "lasting":
        return _weighted_evidence(model, frame)[np.arange(len(frame)), paths]
    if model.spec and model.spec.noise_lag:
        return _under_coloured_noise(model, frame, paths)
    densities = np.array([_log_densities(kind, model, state, frame) for state in range(model.n_states)])
    return densities[paths, np.arange(len(frame))]


def _weighted_evidence(model, frame):
    """(rows, regimes): from each regime's own model, with the model's weight, and at most 3 nats."""
    own = np.column_stack([model.within(r).one_step(frame)["log_density"] for r in range(model.n_states)])
    return np.maximum(model.nesting.weight * (own - own.max(axis=1, keepdims=True)), -3)


def _under_coloured_noise(model, frame, paths):
    """A cell is predicted from the lags since the latest gap, by the noise's stationary covariances."""
    lag, shown = model.spec.noise_lag, model.emission.describe(model.columns)
    first_scored = lag + frame[list(model.columns)].notna().any(axis=1).to_numpy().argmax()
    usual, broad = np.zeros((2, *paths.shape))
    for column in model.columns:
        x = frame[column].to_numpy()
        noise = x - shown[f"{column} mean"].to_numpy()[paths]
        companion = np.eye(lag + 1, k=-1)
        companion[0, :lag] = shown.filter(like=f"{column} on noise lag").iloc[0]
        covariance = solve_discrete_lyapunov(companion, np.diag(np.eye(lag + 1)[0]))
        for t in np.flatnonzero(~np.isnan(x) & (np.arange(len(x)) >= first_scored)):
            lags = list(takewhile(lambda n, t=t, x=x: not np.isnan(x[t - n]), range(1, lag + 1)))
            slopes = np.linalg.solve(covariance[np.ix_(lags, lags)], covariance[0, lags])
            sds = shown[f"{column} sd"].to_numpy() * np.sqrt(covariance[0, 0] - slopes @ covariance[0, lags])
            usual[:, t] += stats.norm.logpdf(noise[:, t], noise[:, [t - n for n in lags]] @ slopes, sds[paths[:, t]])
            if model.spec.outliers:
                broad[:, t] += stats.norm.logpdf(x[t], *shown.filter(like=f"outliers: {column}").iloc[0])
    if not model.spec.outliers:
        return usual
    weight = shown["outliers: share"].iloc[0]
    return np.logaddexp(np.log1p(-weight) + usual, np.log(weight) + broad)


def _over_baseline(kind, model, paths, frame):
    """The log-density of the rows under each path: by a Kalman filter, or for counts with the baseline on a grid."""
    shown, total = model.emission.describe(model.columns), np.zeros(len(paths))
    for (column, family), opening in zip(EVERY_KIND[kind][0].items(), model.emission.opening_variances, strict=True):
        own = shown.filter(regex=f"^{column} ").rename(columns=lambda name: name.split(" ", 1)[1])
        total += (_on_a_grid if family == "poisson" else _kalman)(own, opening, paths, frame[column])
    return total


def _kalman(shown, opening, paths, values):
    total, mean, variance = 0.0, 0.0, opening
    for states, value in zip(paths.T, values, strict=True):
        if not np.isnan(value):
            error = value - shown["mean"].to_numpy()[states] - mean
            spread = variance + shown["sd"].to_numpy()[states] ** 2
            total += stats.norm.logpdf(error, scale=np.sqrt(spread))
            mean = mean + variance / spread * error
            variance = variance - variance**2 / spread
        variance = variance + shown["baseline step"][0] ** 2
    return total


def _on_a_grid(shown, opening, paths, counts):
    grid, width = np.linspace(-3, 3, 601, retstep=True)
    moves = stats.norm.pdf(grid[:, None], grid, shown["baseline step"][0])
    masses = stats.norm.pdf(grid, scale=np.sqrt(opening)) * width * np.ones((len(paths), 1))
    for states, count in zip(paths.T, counts, strict=True):
        if not np.isnan(count):
            masses *= stats.poisson.pmf(count, np.outer(shown["rate"], np.exp(grid)))[states]
        masses = masses @ (moves / moves.sum(axis=1, keepdims=True))
    return np.log(masses.sum(axis=1))


def _centres(stored_covariates):
    if stored_covariates is None:
        return {}
    return dict(zip(stored_covariates["names"], stored_covariates["centres"], strict=True))


def _design(kind, frame):
    numbers = {name: frame[name].to_numpy() for name in ("temp", "dose")}
    times = frame["t"].to_numpy() if kind == "cycles-of-time" else np.arange(len(frame))
    for harmonic, period in (1, 12), (2, 12), (1, 30):
        numbers[f"cos {harmonic}/{period}"] = np.cos(2 * np.pi * harmonic * times / period)
        numbers[f"sin {harmonic}/{period}"] = np.sin(2 * np.pi * harmonic * times / period)
    return numbers | {f"shift = {level}": (frame["shift"] == level).to_numpy() for level in ("late", "night")}


def _log_densities(kind, model, state, frame):
    """From the table that `describe` gives, but for the offsets of sequences."""
    families, keywords = EVERY_KIND[kind]
    shown = model.emission.describe(model.columns).iloc[state]
    if families is _FULL:
        found = _joint(shown, frame[list(families)], keywords.get("lag", 0))
        return _after_gaps(found, _term(model.emission.to_plain(), 0)["untied"], state, frame[list(families)])
    if families is _JOINT_T:
        return _joint_t(shown, frame[list(families)])
    frame = frame.assign(**_design(kind, frame))
    usual, broad = np.zeros((2, len(frame)))
    for c, (column, family) in enumerate(families.items()):
        own = _column(shown, column, family, frame, _term(model.emission.to_plain(), c), state, keywords.get("lag", 0))
        own = _after_gaps(own, _term(model.emission.to_plain(), c), state, frame[[column]])
        usual += np.nan_to_num(own)
        if keywords.get("outliers"):
            outlying = shown.filter(like="outliers: ").rename(lambda name: name.removeprefix("outliers: "))
            broad += np.where(np.isnan(own), 0, _column(outlying, column, family, frame, {}, state, 0))
    if weight := shown.get("outliers: share"):
        usual = np.logaddexp(np.log1p(-weight) + usual, np.log(weight) + broad)
    ruled_out = frame["label"].notna() & (frame["label"] != model.state_names[state])
    return np.where(ruled_out & ("known_states" in keywords), -np.inf, usual)


def _term(plain, c):
    if plain.get("term") == "product":
        ((own, term),) = [(own, term) for own, term in zip(plain["columns"], plain["terms"], strict=True) if c in own]
        return _term(term, own.index(c))
    return _term(inner, c) if (inner := plain.get("usual") or plain.get("inside")) else plain


def _column(shown, column, family, frame, stored, state, lag):
    """NaN where the cell is missing or has no past. A missing lag is the value before it."""
    if family == "categorical":
        return np.log([shown.get(f"P({column} = {symbol})", np.nan) for symbol in frame[column]])
    x, own = frame[column].to_numpy(float), shown.filter(regex=f"^{column} ").rename(lambda n: n[len(column) + 1 :])
    logged = family in ("gamma", "log-normal", "poisson", "negative-binomial")
    past = np.log(np.maximum(x, stored.get("edge") or 1)) if logged else x
    regressors = {name: frame[name].to_numpy() for name in frame}
    regressors |= {f"{column} lag {n}": pd.Series(past).ffill().shift(n).to_numpy() for n in range(1, lag + 1)}
    linked = own["intercept"] if "intercept" in own else np.log(own.iloc[0]) if logged else own.iloc[0]
    linked = linked + sum(own[f"on {name}"] * values for name, values in regressors.items() if f"on {name}" in own)
    if "offsets" in stored and frame["id"].iloc[0] != "new":
        linked = linked + stored["offsets"][state][0][int(frame["id"].iloc[0][1:])]
    m = np.exp(linked) if logged else linked
    if family == "gamma":  # whose shape stays as it is at the average row
        shape = ((np.exp(stored["values"][state][0]) if stored else m) / own["sd"]) ** 2
    density = {
        "gaussian": lambda: stats.norm.logpdf(x, m, own["sd"]),
        "student-t": lambda: stats.t.logpdf(x, own["df"], m, own["scale"]),
        "gamma": lambda: stats.gamma.logpdf(x, shape, scale=m / shape),
        "log-normal": lambda: stats.lognorm.logpdf(x, own["sigma"], scale=m),
        "poisson": lambda: stats.poisson.logpmf(x, m),
        "negative-binomial": lambda: stats.nbinom.logpmf(x, own["size"], own["size"] / (own["size"] + m)),
        "binomial": lambda: stats.binom.logpmf(x, frame["tries"], m),
        "von-mises": lambda: stats.vonmises.logpdf(x, own["concentration"], m),
    }[family]()
    mass = shown.get(f"P({column} = 0)")
    if mass is None:
        return density
    return np.where(np.isnan(x + m), np.nan, np.where(x == 0, np.log(mass), np.log1p(-mass) + density))


def _after_gaps(log_densities, stored, state, frame):
    """With the rows that lack a lag scored given the other lags, if the stored term is a linear Gaussian."""
    if stored.get("family") != "autoregressive":
        return log_densities
    centre, covariance = np.array(stored["joint_means"][state]), np.array(stored["joint_covariances"][state])

    def of_seen(cells):
        seen = np.flatnonzero(~np.isnan(cells))
        if not len(seen):
            return 0.0
        return stats.multivariate_normal.logpdf(cells[seen], centre[seen], covariance[np.ix_(seen, seen)])

    rows, lag, out = frame.to_numpy(), stored["lag"], log_densities.copy()
    for t in range(lag, len(rows)):
        lags = rows[t - lag : t][::-1].ravel()
        if np.isnan(lags).any() and not np.isnan(rows[: t - lag + 1]).all():
            out[t] = of_seen(np.append(lags, rows[t])) - of_seen(lags)
    return out


def _joint_t(shown, frame):
    a, b = frame.columns
    means = shown[[f"{a} mean", f"{b} mean"]].to_numpy()
    scales = shown[[f"{a} scale", f"{b} scale"]].to_numpy()
    rho = shown[f"{a}, {b} correlation"]
    shape = np.outer(scales, scales) * [[1, rho], [rho, 1]]
    out = np.zeros(len(frame))
    for t, row in enumerate(frame.to_numpy()):
        seen = ~np.isnan(row)
        if seen.any():
            out[t] = stats.multivariate_t.logpdf(row[seen], means[seen], shape[np.ix_(seen, seen)], shown["df"])
    return out


def _joint(shown, frame, lag):
    a, b = columns = frame.columns
    sds, rho = shown[[f"{c} sd" for c in columns]].to_numpy(), shown[f"{a}, {b} correlation"]
    covariance, out = np.outer(sds, sds) * [[1, rho], [rho, 1]], np.zeros(len(frame))
    for t, (row, before) in enumerate(zip(frame.to_numpy(), frame.shift().to_numpy(), strict=True)):
        mean = shown[[f"{c} {'intercept' if lag else 'mean'}" for c in columns]].to_numpy()
        if lag:
            mean = mean + np.array([[shown[f"{c} on {d} lag 1"] for d in columns] for c in columns]) @ before
        if (seen := ~np.isnan(row + mean)).any():
            out[t] = stats.multivariate_normal.logpdf(row[seen], mean[seen], covariance[np.ix_(seen, seen)])
    return out
