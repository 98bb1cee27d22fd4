"""What the variable-length HMM does on real sequences."""

from __future__ import annotations

from statewise_studies.memory.corpora import CORPORA
from statewise_studies.presentation.exhibits import Picture, Table
from statewise_studies.presentation.memory import curves, evidence
from statewise_studies.presentation.memory.claims import ON_REAL, SMALLEST_GAIN
from statewise_studies.presentation.section import Section

_INTROS = {
    "outlines": "A sequence is the curvature along a shape's outline. Each class of shapes has its own models.",
    "chorales": "A sequence is the soprano's intervals from beat to beat. Models are scored on the standard test set.",
    "motion": "A sequence is twelve channels of a person exercising. Each trial is held out in turn.",
}


CORPUS_SECTIONS = tuple(
    Section(
        name=f"memory_{name}",
        title=f"Variable-length memory: {corpus.title}",
        intro=_INTROS[name],
    )
    for name, corpus in CORPORA.items()
)
REAL = Section(
    name="memory_real",
    title="Variable-length memory on real sequences",
    intro="The VLHMM chooses its tree by the evidence, and shrinks each context towards the next shorter one. A model "
    "marked per context has one emission per context, as in Wang's text; the others have one per state.",
    reads=[section.name for section in CORPUS_SECTIONS],
    claims_of="Wang's claims for variable-length HMMs (VLHMMs)",
    claims={key: f"On outlines and chorales, the VLHMM {claim.sentence}" for key, claim in ON_REAL.items()},
    judge=evidence.judge,
    exhibits=[
        Picture(
            "memory_real",
            "Means over the problems of each set; upper left is better. A point above the grey line beats a plain "
            "HMM of its size.",
            curves.size_figure,
        ),
        Table(
            "memory_real",
            "Models of memory, on real sequences",
            "Log-likelihood is in nats per held-out step. Work is the number of transitions and emission parameters "
            "that learning visits per training step, over all its passes. All values are means.",
            lambda results: evidence.means(evidence.of_all(results, "comparison"), "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
        Table(
            "memory_real_verdicts",
            "The comparisons behind the verdicts on real sequences",
            f"A gain is in nats per step, and {SMALLEST_GAIN} is the least that matters; at least as well means "
            "a loss of less than that. A ratio is the VLHMM's value over the n-HMM's. A pair is a split of a "
            "class of shapes, a training set of chorales, or a held-out trial. "
            "Motion capture enters no verdict, as six trials are too few.",
            evidence.comparisons,
            evidence.COMPARISON_COLUMNS,
            folded=True,
        ),
    ],
)
GROWTH = Section(
    name="memory_growth",
    title="Variable-length memory as the training data grows",
    exhibits=[
        Picture(
            "memory_growth",
            "Mean gains over the plain HMM with as many states, which is the line at zero.",
            curves.growth_figure,
        ),
        Table(
            "memory_growth",
            "Models of memory, by the amount of training data",
            "Log-likelihood is in nats per held-out step. All values are means.",
            lambda results: evidence.means(results.read("growth"), "train", "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
        Table(
            "memory_real_states",
            "Searching for the number of states, on real sequences",
            "BIC chooses the number of states, and the VLHMM's tree. The VLHMM climbs from size to size, as in Wang's "
            "text. All values are means.",
            lambda results: evidence.means(results.read("states"), "train", "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
    ],
)
