"""The built-in studies. `presentation.sections` lists what each of them shows."""

from statewise_studies import classifiers, memory, misfit, paper, published, recordings, recovery

STUDIES = {
    study.name: study
    for module in (paper, memory, classifiers, recovery, misfit, recordings, published)
    for study in module.STUDIES
}
