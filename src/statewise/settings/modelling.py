"""What is fitted, and how: the keywords of `select`, with its objects spelled out as plain values."""

from statewise.settings.kinds import COUNT, NAMES, NON_NEGATIVE, POSITIVE, SWITCH, WHOLE, Setting, choice, text

STRATEGIES = ("merge", "pruning", "standard", "climb")
CRITERIA = ("bic", "mmdl", "aic", "icl", "heldout")
STARTS = ("free", "stationary")
STAYS = ("geometric", "free")

MODELLING = (
    Setting("discover", SWITCH, "Search the families and the structure too, as statewise discover does."),
    Setting("covariates", NAMES, "Columns that discover may use for the transitions or the means."),
    Setting("states", COUNT, "Exactly this many states. Default: choose."),
    Setting("min_states", COUNT, "The fewest states to try. Default: 1."),
    Setting("max_states", COUNT, "The most states to try. Default: as needed."),
    Setting(
        "emission",
        text("FAMILY", type=["string", "object"], additionalProperties={"type": "string"}),
        "auto (default), gaussian, gaussian-diag, gaussian-full, student-t, gamma, log-normal, weibull, beta, "
        "von-mises, wrapped-cauchy, poisson, negative-binomial, categorical, observed (the symbols are the states), "
        "autoregressive or mixture. Or one per column: step=gamma,angle=von-mises.",
    ),
    Setting("lag", COUNT, "Each column's mean depends on this many of its own earlier rows."),
    Setting("means_on", NAMES, "Covariates that each column's mean depends on."),
    Setting("transitions_on", NAMES, "Covariates that the step into each row depends on."),
    Setting("shared", NAMES, "Parameters that are the same in all states, such as sd."),
    Setting("per_sequence", NAMES, "Parameters in which sequences may differ, such as mean or transitions."),
    Setting("outliers", SWITCH, "Add one broad, rare component that all states share."),
    Setting("known_states", text("COL"), "A column that names the state of some rows, and is empty elsewhere."),
    Setting("start", choice(*STARTS), "free (default), or stationary: the chain's own long-run distribution."),
    Setting("stays", choice(*STAYS), "geometric (default), or free: a semi-Markov model."),
    Setting("min_stay", POSITIVE._replace(metavar="ROWS"), "The least mean stay of every state."),
    Setting("components", COUNT, "Gaussians per state, for a mixture."),
    Setting(
        "topology",
        choice("ergodic", "left-right"),
        "ergodic (default), left-right, or a CSV file of 0 and 1: the permitted steps.",
    ),
    Setting(
        "order",
        text("N", type=["integer", "string"], minimum=1, pattern="^variable$"),
        "Earlier states that matter: 1 (default), more, or variable.",
    ),
    Setting("max_depth", COUNT, "The longest context of a variable order."),
    Setting("context_emissions", SWITCH, "With a higher or variable order, an emission for each context."),
    Setting("tree", choice("criterion", "evidence"), "What chooses a variable order: criterion (default) or evidence."),
    Setting("shrink", SWITCH, "With a higher or variable order, pull each context towards the next shorter one."),
    Setting("strategy", choice(*STRATEGIES), "merge (default), pruning, standard or climb."),
    Setting("criterion", choice(*CRITERIA), "bic (default), mmdl, aic, icl or heldout (cross-validation)."),
    Setting("smoothing", NON_NEGATIVE, "Pseudo-count; 0 is plain maximum likelihood."),
    Setting("restarts", COUNT, "Starts for each fit."),
    Setting("tolerance", POSITIVE, "Stop when an iteration gains less than this per row."),
    Setting("max_iterations", COUNT, "The most iterations for one fit."),
    Setting(
        "time_limit", POSITIVE._replace(metavar="SECONDS"), "Stop after this long, and keep the best model so far."
    ),
    Setting("seed", WHOLE, "The same seed gives the same result. Default: 0.", in_studies=False),
    Setting("threads", COUNT, "Default: every available core.", in_studies=False),
)
