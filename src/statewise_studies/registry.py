"""The built-in studies. `presentation.sections` lists what each of them shows."""

from statewise_studies import classifiers, memory, misfit, monitoring, own, paper, published, recordings, recovery

STUDIES = {
    study.name: study
    for module in (paper, memory, classifiers, recovery, misfit, recordings, monitoring, published)
    for study in module.STUDIES
}
# What a job can be asked to run: those, and the kinds of study that an entry of `studies:` can be.
RUNNABLE = STUDIES | own.KINDS
