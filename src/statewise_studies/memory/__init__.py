"""The variable-length HMM against its rivals: on known truths, and on real outlines."""

from __future__ import annotations

from statewise_studies.frame.archives import MPEG7
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs, one_case
from statewise_studies.frame.images import with_images
from statewise_studies.frame.keys import CLASSES, CONTOUR, COUNT, POSITIVE, SEVERAL, one_of, section, set_of
from statewise_studies.frame.study import Study
from statewise_studies.memory import models, real, trials


def memory_cases(config: Settings, name: str) -> list[Case]:
    return list(map(in_fewer_jobs, one_case(config, name)))


def contour_cases(config: Settings, name: str) -> list[Case]:
    return [with_images(case) for case in one_case(config, name)]


MEMORY = Study(
    name="memory",
    keys={
        "truths": set_of(one_of(*models.TRUTHS)),
        "sd": POSITIVE,
        "length": COUNT,
        "repetitions": COUNT,
        "max_order": COUNT,
        "tree_recovery": section(sds=set_of(POSITIVE), lengths=set_of(COUNT), repetitions=COUNT),
    },
    cases=memory_cases,
    trials=trials.memory_trials,
    files=["comparison.csv", "tree_recovery.csv", "orders.csv", "trees.csv", "states.csv"],
)
CONTOURS = Study(
    name="contours",
    target="extended",
    needs=[MPEG7],
    keys={
        "classes": CLASSES,
        "per_class": SEVERAL,
        "features": CONTOUR,
        "train": COUNT,
        "n_states": SEVERAL,
        "order": SEVERAL,
    },
    cases=contour_cases,
    trials=trials.contour_trials,
    files=["comparison.csv"],
)

STUDIES = (MEMORY, *real.CORPUS_STUDIES, real.GROWTH, CONTOURS)
