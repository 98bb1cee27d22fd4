"""An explanation for `discover`: all states may have the same standard deviation."""

from statewise.discovery.explanation import Explanation
from statewise.discovery.explanations import EXPLANATIONS


class EqualSpreads(Explanation):
    keyword = "shared"

    def values(self, parent):
        return [() if parent.spec.shared else ("sd",)]

    def label(self, spec):
        return "equal spreads" if spec.shared else ""

    def meanings(self, first, best):
        return ["one standard deviation for all states"]


EXPLANATIONS.append(EqualSpreads())
