"""From a proposal to models: the one fit of each path, as an ordinary model with a spec."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.signal import Signal
from statewise.discovery.trial import COMPARING
from statewise.emissions.candidates import PLAIN, plain_families
from statewise.inference.baum_welch import Trainer
from statewise.inference.preparation import PreparedData, asked_families
from statewise.inference.starts import labelled_start
from statewise.readers.partitioned import Partitioned
from statewise.selection.criteria import SEPARATION
from statewise.selection.fitted import Fitted
from statewise.selection.lasting import Nester
from statewise.selection.lasting_fit import LastingFit
from statewise.selection.ranking import Candidate, Ranking, Work
from statewise.selection.trainers import trainers_for
from statewise.spec import SearchSettings


class Modeller:
    """One search's data, to which it fits models of the paths that are proposed."""

    def __init__(
        self, prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], table: Partitioned | None
    ) -> None:
        """``fixed`` names the keywords that the user gave. With a ``table``, the prepared rows are its sample."""
        self.prepared = prepared
        self.settings = settings
        self.fixed = fixed
        self.table = table
        self.clock = Clock(settings.time_limit)
        self.signal = Signal(prepared.rows)
        self._clocks = [self.clock]
        self._fits: dict[tuple[str, str], list[Fitted]] = {}  # by proposer and kind
        self._trainers: list[Trainer] = []

    def part_of_clock(self, share: float) -> Clock:
        """A clock for one part of the work, which is up after this share of the time that is left."""
        self._clocks.append(self.clock.share(share))
        return self._clocks[-1]

    @property
    def notes_on_stopping(self) -> list[str]:
        """Why some of the work was skipped, if any was."""
        return list(dict.fromkeys(note for clock in self._clocks for note in clock.notes()))

    @property
    def work(self) -> Work:
        return Work.of([*self._trainers, *self._nester.trainers])

    def ranking(self, proposal: Proposal, count: int) -> Ranking:
        """A model for each count of the proposal, with this count as the winner."""
        if proposal.found:
            return Ranking(proposal.found.ranking.candidates, proposal.found.criterion, count)
        key = proposal.proposer, proposal.regimes
        if key in self._fits:
            return Ranking(self._fits[key], SEPARATION, count)
        fit_of = self.lasting_fit if proposal.regimes == "lasting" else self.brief_fit
        ladder = proposal.ladder
        self._fits[key] = [fit_of(path, size, ladder.scores[size]) for size, path in ladder.paths.items()]
        return Ranking(self._fits[key], SEPARATION, count)

    def lasting_fit(self, path: Integers, count: int, separation: float) -> LastingFit:
        """A model of lasting regimes that follows the path. It is fitted when it is first needed."""
        nest = partial(self._nester.fitted, path)
        known = self.prepared.roles.known_states
        names = known.levels if known and known.levels else ()
        return LastingFit(
            self._nester, nest, count, self.prepared.rows, separation=separation, table=self.table, names=names
        )

    def brief_fit(self, path: Integers, count: int, separation: float) -> Candidate:
        """An ordinary model, fitted from the path as its start."""
        trainer = self._brief_trainer
        start = labelled_start(trainer, trainer.inputs.take(self.signal.rows), path, count, trainer.random(count))
        fit = trainer.fit(*start, rough=COMPARING)
        return Candidate(fit, trainer, separation=separation)

    @cached_property
    def _nester(self) -> Nester:
        """What fits a chain within each regime, on the signal's rows."""
        spec = replace(self.prepared.spec, known_states=None)
        sample = replace(self.prepared, rows=self.signal.data, spec=spec)
        return Nester(sample, self.settings, self.clock, lag_is_fixed="lag" in self.fixed)

    @cached_property
    def _brief_trainer(self) -> Trainer:
        """The trainer of `brief_fit`, with each column's plain family."""
        data = self.prepared.rows
        spec = self.prepared.spec
        families = plain_families(data, asked_families(data, spec))
        # The path was found without the spikes, which would otherwise take a state from it.
        outliers = PLAIN in families.values() and not spec.trials and "outliers" not in self.fixed
        spec = replace(spec, emission=families, outliers=outliers)
        self._trainers.append(
            trainers_for(self.prepared.remodelled(spec), self.settings, self.clock, selecting=True)[0]
        )
        return self._trainers[-1]

    def path_of(self, ranking: Ranking) -> Integers:
        """The winner's own path through the signal's rows."""
        return np.asarray(ranking.winner.model.applied_to(self.signal.data).path)
