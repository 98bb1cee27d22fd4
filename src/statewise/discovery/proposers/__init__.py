"""The ways of dividing rows into regimes. Each gives a ladder of paths, and knows nothing of the others."""

from statewise.discovery.proposers import levels, rows, shapes, windows
from statewise.discovery.proposers.ladder import Proposer

PROPOSERS: dict[str, Proposer] = {
    "rows": rows.propose,
    "shapes": shapes.propose,
    "levels": levels.propose,
    "windows": windows.propose,
}
