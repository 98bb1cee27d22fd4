"""The ways of dividing rows into regimes. Each gives a ladder of paths, and knows nothing of the others."""

from statewise.discovery.proposers import levels, rows, shapes, windows
from statewise.discovery.proposers.ladder import Proposer

PROPOSERS = {
    "shapes": Proposer(shapes.propose, regimes="lasting"),
    "levels": Proposer(levels.propose, regimes="lasting"),
    "windows": Proposer(windows.propose, regimes="lasting"),
    "rows": Proposer(rows.propose, regimes="brief"),
}
