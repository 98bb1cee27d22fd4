"""What a model reports of itself. Code reads a quantity's fields, and only tables read its name."""

from typing import Literal, NamedTuple

from statewise.basics.arrays import Floats


class Quantity(NamedTuple):
    """A parameter in the user's units, with one value per state or context. NaN marks one that lacks it."""

    parameter: str  # such as "mean", "sd" or "intercept". A "slope" and a "probability" say of what in ``term``
    values: Floats
    link: str = "identity"
    part: Literal["emission", "outliers", "transition", "stay", "start"] = "emission"
    subject: str = ""  # the column, or the state that a transition leads to
    term: str = ""  # the covariate of a slope, or the value that has a probability
    between_sequences: bool = False  # it is the parameter's standard deviation between sequences

    @property
    def name(self) -> str:
        """What a table calls the quantity, such as "speed mean" or "transition to 1 on age"."""
        if self.part == "emission" and self.parameter == "probability" and self.term:
            return f"P({self.subject} = {self.term})"
        if self.part == "outliers":
            return f"outliers: {self._replace(part='emission').name}"
        lead = {"emission": "", "transition": "transition to"}.get(self.part, self.part)
        own = {"slope": f"on {self.term}", "probability": ""}.get(self.parameter, self.parameter)
        if self.part == "emission" and not self.term:  # a user's family may give a parameter either name
            own = self.parameter
        words = " ".join(filter(None, (lead, self.subject, own)))
        return f"{words}: sd between sequences" if self.between_sequences else words
