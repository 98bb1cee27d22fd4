"""From a proposal to a result: the one fit of each path, as an ordinary model with a spec."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.basics.words import counted
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.ladder import Request
from statewise.discovery.proposers.signal import Signal
from statewise.inference.preparation import PreparedData
from statewise.model.traits import differences
from statewise.readers.partitioned import Partitioned
from statewise.selection.criteria import SEPARATION
from statewise.selection.lasting import Nester
from statewise.selection.lasting_fit import LastingFit
from statewise.selection.ranking import Ranking, Work
from statewise.selection.results import Selection
from statewise.spec import SearchSettings


class Modeller:
    """Holds one search's data, and fits models to the paths that are proposed for it."""

    def __init__(
        self, prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], table: Partitioned | None
    ) -> None:
        """``fixed`` names the keywords that the user gave. With a ``table``, the prepared rows are its sample."""
        self.prepared = prepared
        self.settings = settings
        self.fixed = fixed
        self.table = table
        self.clock = Clock(settings.time_limit)
        self.request = Request(Signal(prepared.rows), settings, self.clock)

    @cached_property
    def nester(self) -> Nester:
        sample = replace(self.prepared, rows=self.request.signal.data)
        return Nester(sample, self.settings, self.clock, lag_is_fixed="lag" in self.fixed)

    @property
    def work(self) -> Work:
        return Work.of(self.nester.trainers)

    def lasting_fit(self, path: Integers, separation: float = math.nan) -> LastingFit:
        nest = partial(self.nester.fitted, path)
        count = int(path.max()) + 1
        return LastingFit(self.nester, nest, count, self.prepared.rows, separation=separation, table=self.table)

    def lasting_selection(self, proposal: Proposal) -> Selection:
        paths, scores = proposal.ladder.paths, proposal.ladder.scores
        ranking = Ranking([self.lasting_fit(paths[count], scores[count]) for count in paths], SEPARATION)
        winner = ranking.winner
        return Selection(
            ranking=ranking,
            strategy="discover",
            notes=[*self.prepared.rows.notes, *winner.notes, *self.clock.notes()],
            work=self.work,
            verdict="stopped" if self.clock.cut_short else "close",
            clarity=f"The choice is {counted(winner.n_states, 'lasting regime')}.",
            signs=[],
            explanation=[differences(winner.model.traits)],
            regimes="lasting",
        )
