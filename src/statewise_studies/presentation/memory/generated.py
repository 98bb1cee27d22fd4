"""What the variable-length HMM does on known truths, and on MPEG-7's outlines."""

from __future__ import annotations

from statewise_studies.presentation.exhibits import Picture, Table, number, text
from statewise_studies.presentation.memory import figures, summaries
from statewise_studies.presentation.memory.claims import ON_GENERATED
from statewise_studies.presentation.memory.summaries import COMPARISON_COLUMNS, EXACT_TREE, MODEL_COLUMNS, TRUTH
from statewise_studies.presentation.section import Section

_SIGN = "Differences are paired, and positive where they favour the claim."


MEMORY = Section(
    name="memory",
    title="Variable-length memory",
    intro="A variable-length HMM (VLHMM) looks back only as far as each history needs. Its rivals look back one step "
    "(HMM), a fixed number of steps (n-HMM) or through a weighted sum over lags (MTD), or learn a tree on clustered "
    "observations (cluster+VLMM). The sequences are generated from two known trees: one shaped like the example in "
    "Wang's FAQ, and a binary one.",
    claims_of="Wang's claims for variable-length HMMs (VLHMMs)",
    claims_intro="A VLHMM looks back only as far as each history needs. An HMM looks back one step, an n-HMM a fixed "
    "number of steps, and MTD through a weighted sum over lags. Cluster+VLMM learns a tree on clustered observations. "
    "The generated sequences come from a tree shaped like the example in Wang's FAQ, and from a binary tree.",
    claims={key: f"The VLHMM {claim.sentence}, on generated sequences" for key, claim in ON_GENERATED.items()},
    judge=summaries.judge,
    exhibits=[
        Picture(
            "memory_models",
            "Small dots are repetitions and large ones their means. Lower left is better.",
            figures.loss_figure,
        ),
        Table(
            "memory_models",
            "Models of memory, on sequences generated from known trees",
            "Log-likelihood is in nats per step on held-out data, and loss is how far it lies below the true "
            "model's. A larger BIC is better. All but HMM by BIC are told the true number of states, and the "
            "n-HMM and MTD the true order. All values are means.",
            summaries.models_table,
            MODEL_COLUMNS,
            folded=True,
            timed_by=["truth", "model"],
        ),
        Table(
            "memory_verdicts",
            "The comparisons behind the verdicts on memory",
            _SIGN,
            summaries.on_truths,
            COMPARISON_COLUMNS,
            folded=True,
        ),
        Table(
            "memory_states",
            "Finding the number of states, on generated sequences",
            "BIC chooses. The VLHMM climbs from size to size, as in Wang's text. A plain HMM can remember only by "
            "adding states.",
            summaries.states_table,
            [TRUTH, text("Model", "model"), number("States", "n_states"), number("Right", "right", ".0%")],
            folded=True,
        ),
        Picture(
            "memory_trees",
            "Each branch is a context, newest state first, and ends in its next-state probabilities.",
            figures.trees_figure,
            folded=True,
        ),
        Picture(
            "memory_graphs",
            "The same models as steps between contexts. A dashed step also depends on an older state.",
            figures.graphs_figure,
            folded=True,
        ),
        Picture(
            "memory_recovery",
            "How often the search found exactly the true tree, by length and noise.",
            figures.tree_recovery_figure,
            folded=True,
        ),
        Table(
            "memory_trees",
            "Finding the exact tree, on generated sequences",
            "Noise is the emissions' SD; their means are 1 apart. The search is not told the true depth.",
            summaries.trees_table,
            [TRUTH, number("Noise", "sd", "g"), number("Length", "length", ",.0f"), EXACT_TREE],
            folded=True,
        ),
        Picture(
            "memory_orders",
            "The number of parameters of each model as its order, or its greatest depth, grows.",
            figures.orders_figure,
            folded=True,
        ),
        Table(
            "memory_orders",
            "Parameters against order, on a generated sequence",
            "For the VLHMM, the order is the greatest depth allowed.",
            lambda results: results.read("orders").drop(columns="seconds"),
            [
                TRUTH,
                text("Model", "model"),
                number("Order", "order", ".0f"),
                number("Parameters", "n_parameters", ".0f"),
            ],
            folded=True,
        ),
    ],
)
CONTOURS = Section(
    name="contours",
    title="Variable-length models on MPEG-7's outlines",
    intro="Here the VLHMM has its default settings, so BIC chooses its tree.",
    exhibits=[
        Table(
            "contours",
            "Models of memory, on the outlines of MPEG-7 shapes",
            "There is one model per class, and all but HMM by BIC are given the same number of states. "
            "Log-likelihood is in nats per step on the class's held-out shapes. Best in counts "
            "the classes where the model had the highest; the other values are means over classes.",
            summaries.contours_table,
            MODEL_COLUMNS,
            timed_by=["model"],
        ),
        Table(
            "contours_verdicts",
            "The claims on memory, on real outlines",
            f"{_SIGN} A pair is a class.",
            summaries.on_contours,
            COMPARISON_COLUMNS,
            folded=True,
        ),
    ],
)
