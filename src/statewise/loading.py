"""Opening a saved model or classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING

from statewise.basics.checks import field
from statewise.basics.output import PathLike
from statewise.errors import InputError
from statewise.model.files import read_document
from statewise.model.model import Model
from statewise.model.online import Online

if TYPE_CHECKING:
    from statewise.classification.classifier import HMMClassifier


def load(path: PathLike) -> Model | Online | HMMClassifier:
    """What the `save` of a model, a classifier or an online filter wrote. Loading runs no code from the file."""
    kind, content = read_document(path)
    try:
        if kind == "model":
            return Model._from_plain(content)
        if kind == "online":
            return Online._from_plain(content, Model._from_plain(field(content, "model", dict)))
        from statewise.classification.classifier import HMMClassifier  # scikit-learn is slow to import

        return HMMClassifier._from_plain(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
