"""The built-in studies, in the order of the page."""

from importlib import import_module

from statewise_studies.frame.study import Study

# Each is a module or folder beside this file, with a tuple named STUDIES.
MODULES = (
    "paper",
    "memory",
    "classifiers",
    "recovery",
    "misfit",
    "published",
)


def studies_in(module: str) -> dict[str, Study]:
    return {study.name: study for study in import_module(f"statewise_studies.{module}").STUDIES}


def builtin_studies() -> dict[str, Study]:
    return {name: study for module in MODULES for name, study in studies_in(module).items()}
