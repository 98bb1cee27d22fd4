"""Which level `discover` answers at: lasting regimes where there are some, and otherwise brief states."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from statewise.basics.clock import Clock
from statewise.basics.words import counted, in_a_list, states
from statewise.discovery.explanations.refinements import MOST_LAG
from statewise.discovery.lasting.division import Division
from statewise.discovery.lasting.recurring import LASTING_STAY
from statewise.discovery.lasting.result import LastingSelection
from statewise.discovery.lasting.rhythm import steady_gain
from statewise.discovery.lasting.search import LastingSearch
from statewise.discovery.lasting.traits import differences, traits_of
from statewise.discovery.lasting.within import upper_chain
from statewise.discovery.search import TRACING_LAG, discover_with
from statewise.errors import InputError
from statewise.inference.forecast import residuals
from statewise.inference.nested import Nesting
from statewise.inference.preparation import PreparedData
from statewise.inference.segments import Episodes
from statewise.inference.simulation import simulate
from statewise.model.model import Model
from statewise.selection.ranking import Work
from statewise.selection.results import Selection
from statewise.spec import SearchSettings

FEWEST_ROWS = 40
SIMULATIONS, BEYOND_SIMULATED = 16, 1.5
CLEAR_LEAD, CLEAR_REFUSAL, CLEAR_AGREEMENT = 4.0, 0.45, 0.97
CYCLIC = "they come round so regularly that they may be the phases of one cycle"
ALIKE = "The states have much the same level, spread and pace, and differ in the shape of the signal."
OF_EITHER_LEVEL = {"emission", "lag", "min_stay", "max_states", "smoothing", "tolerance", "max_iterations", "restarts"}
OF_EITHER_LEVEL |= {"time_limit", "seed", "threads", "progress"}


def discover_regimes(
    prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], regimes: str
) -> Selection:
    spec, clock = prepared.spec, Clock(settings.time_limit)
    of_brief = sorted((spec.chosen() | settings.chosen() & {*fixed}) - OF_EITHER_LEVEL)
    of_brief += ["covariates"] * bool(prepared.offered) + ["emission"] * spec.observed
    if regimes == "lasting" and of_brief:
        raise InputError(f"{in_a_list(of_brief)} can only describe brief states, so leave out regimes='lasting'.")
    if regimes == "brief":
        return discover_with(prepared, settings, fixed, clock)
    if of_brief:
        found = discover_with(prepared, settings, fixed, clock)
        return _said(found, f"With {in_a_list(of_brief)} given, the search did not look for lasting regimes.")
    return _Levels(LastingSearch(prepared, settings, fixed, clock), fixed).answer(must_last=regimes == "lasting")


def _said(found: Selection, sentence: str, regimes: str = "brief") -> Selection:
    return replace(found, explanation=[*found.explanation, sentence], regimes=regimes)


class _Levels:
    def __init__(self, search: LastingSearch, fixed: Collection[str]) -> None:
        self.search, self.data, self._fixed = search, search.data, fixed

    @cached_property
    def brief(self) -> Selection:
        """Enough to judge the levels by."""
        return discover_with(self.search.prepared, self.search.settings, self._fixed, self.search.clock, sketch=True)

    def _finished(self) -> Selection:
        search, brief = self.search, self.brief
        is_sketch = brief.verdict == "stopped" and brief.model.emission.lag >= TRACING_LAG and not search.clock.is_up()
        return discover_with(search.prepared, search.settings, self._fixed, search.clock) if is_sketch else brief

    def answer(self, must_last: bool) -> Selection:
        search = self.search
        search.settings.report("Looking for lasting regimes")
        is_open = self.data.lengths.max() >= FEWEST_ROWS and search.settings.max_states != 1
        # The search for brief states is slow on a waveform, and finds only its phases.
        has_shapes = is_open and search.by_shape.n_regimes > 1
        if has_shapes and (found := self._lasting(search.recurring) or self._lasting(search.by_shape)):
            return found
        brief = self.brief
        if search.clock.is_up() and not must_last:
            return _said(brief, "The search ended before it could tell whether these states form lasting regimes.")
        steady = self._is_steady()
        last = self._brief_states_last() and not steady
        traces_a_wave = brief.model.emission.lag and search.repeats  # so that even a clear state may be a part of one
        may_recur = brief.model.n_states > 1 and brief.model.emission.lag and (traces_a_wave or not last)
        if is_open and may_recur and (found := self._lasting(search.recurring)):
            return found
        if last and ((brief.verdict == "clear" and not traces_a_wave) or search.zoomed.n_regimes == 1):
            brief = self._finished()
            if brief.verdict == "clear" and search.is_cycle(brief.model.applied_to(self.data).path):
                brief = replace(
                    brief, verdict="close", clarity=f"{states(brief.model.n_states)} is the choice, but {CYCLIC}."
                )
            return _said(brief, "The states last long, so they are also the lasting regimes.", "lasting")
        if last and search.beats_levels(search.zoomed) and (found := self._lasting(search.zoomed)):
            return found
        if is_open and not search.clock.is_up():
            level = search.by_level_at_best_scale()
            if level.n_regimes > 1 and not self._arises_by_chance(level) and (found := self._lasting(level)):
                return found
            may_hide = (brief.verdict != "clear" and level.n_regimes == 1) or steady or brief.model.emission.lag
            if may_hide and (found := self._lasting(search.zoomed)):
                return found
        if steady or (must_last and brief.model.n_states > 1):
            return self._one_regime(steady)
        if (brief := self._finished()).model.n_states == 1:
            return _said(
                brief, "No stretch of the rows behaves in a way of its own.", "lasting" if must_last else "brief"
            )
        return _said(brief, "These states are brief, and they do not group into several lasting regimes.")

    @cached_property
    def _episodes(self) -> Episodes:
        return Episodes.of(self.brief.model.applied_to(self.data).path, self.data.offsets)

    def _brief_states_last(self) -> bool:
        episodes, brief = self._episodes, self.brief
        if brief.model.n_states == 1 or brief.verdict == "no peak":
            return False
        return bool(episodes.typical_stays().min() >= LASTING_STAY and episodes.lengths.mean() >= LASTING_STAY / 2)

    def _is_steady(self) -> bool:
        """Whether the brief states are bands of a trend, or the phases of a cycle or a smooth signal."""
        brief, lag = self.brief, self.brief.model.emission.lag
        likelihoods = {size: own.fit.log_likelihood for size, own in brief.ranking.by_size.items()}
        if brief.model.n_states == 1 or 1 not in likelihoods:
            return False
        if (
            lag
            and not self._brief_states_last()
            and (self.search.repeats or (lag == MOST_LAG and brief.verdict != "clear"))
        ):
            return True
        rows = brief.model.read(self.data)
        if brief.model.schema.roles.means_on:  # a cycle that the model has already is no gain
            rows, lag = replace(rows, values=residuals(brief.models[1].applied_to(self.data))), 0
        return bool(steady_gain(rows, lag) >= likelihoods[brief.model.n_states] - likelihoods[1])

    def _arises_by_chance(self, division: Division) -> bool:
        """Whether the brief model would give such stretches itself. A lag can give any, so it needs clear states."""
        model = self.brief.model
        if model.emission.lag and (self.brief.verdict != "clear" or model.n_states == 1):
            return False
        applied, rng = model.applied_to(self.data), np.random.default_rng(self.search.settings.seed)
        drawn = (
            simulate(applied.chain, applied.emission, applied.inputs, self.data.offsets, rng)
            for _ in range(SIMULATIONS)
        )
        gains = (self.search.level_gain(replace(applied.data, values=values)) for _, values in drawn)
        return any(division.gain < BEYOND_SIMULATED * max(gain, 1) for gain in gains)

    def _lasting(self, division: Division) -> Selection | None:
        """None if there is one regime, or no model tells them apart."""
        if division.n_regimes == 1:
            return None
        self.search.settings.report(f"Fitting a model within each of {division.n_regimes} regimes")
        model, path, agreement = self.search.settled(division.labels)
        if model.n_states == 1:
            return None
        model = self._described(model, path)
        assert model.nesting is not None
        doubts = {
            "no more were allowed": model.n_states == self.search.most_regimes,
            "the model within the regimes does not bear out all of the division": agreement < CLEAR_AGREEMENT
            or model.n_states < division.n_regimes,
            "two of them barely differ": division.weakest < CLEAR_LEAD,
            "a further division cannot be ruled out": division.refused > CLEAR_REFUSAL,
            CYCLIC: self.search.is_cycle(path),
        }
        doubt, count = next(filter(doubts.get, doubts), None), counted(model.n_states, "lasting regime")
        episodes = counted(len(Episodes.of(path, self.data.offsets).states), "episode")
        clarity = f"{count} are the choice, but {doubt}." if doubt else f"{count} stand out clearly."
        if "brief" in vars(self):
            brief_episodes = counted(len(self._episodes.states), "episode")
            other = f"Row by row, the data has {states(self.brief.model.n_states)} in {brief_episodes}"
        else:
            other = f"Within them, {counted(len(model.emission), 'brief state')} follow the signal from row to row"
        explanation = [
            f"The rows fall into {episodes}, in each of which the data keeps to one way of behaving.",
            differences(model.nesting.traits) or ALIKE,
            f'{other}. regimes="brief" (--regimes brief) searches at that level.',
        ]
        return self._result(model, "close" if doubt else "clear", clarity, explanation, division.weakest)

    def _one_regime(self, steady: bool) -> Selection:
        inner, path = self.brief.model, np.zeros(self.data.n_rows, np.int64)
        upper, nesting = upper_chain(path, self.data.offsets, 0), Nesting([inner.chain], 1.0)
        model = self._described(Model.of(upper, inner.emission, inner.schema, inner.spec, None, nesting), path)
        role = "only follow a trend, a cycle or a smooth signal" if steady else "do not last"
        explanation = [
            f"The {states(inner.n_states)} that best predict the next row {role}, so they lie within the one regime.",
            'regimes="brief" (--regimes brief) gives those states.',
        ]
        return self._result(model, "close", "1 regime is the choice, since no stretch stands out.", explanation, 0.0)

    def _described(self, model: Model, path: np.ndarray) -> Model:
        """With its traits, its stays as its own path has them, and its regimes in the order of the first trait."""
        assert model.nesting is not None
        nesting = replace(model.nesting, traits=traits_of(model.read(self.data), path))
        upper, shares = (
            upper_chain(path, self.data.offsets, self.search.settings.min_stay or 0),
            np.bincount(path) / len(path),
        )
        model = Model.of(upper, model.emission, model.schema, model.spec, shares, nesting)
        return model.reordered(np.argsort(nesting.traits[0].values, kind="stable"))

    def _result(self, model: Model, verdict: str, clarity: str, explanation: list[str], lead: float) -> Selection:
        works = [self.search.work, *([self.brief.work] if "brief" in vars(self) else [])]
        work = Work(sum((own.iterations for own in works[1:]), works[0].iterations), sum(own.passes for own in works))
        stopped, notes = self.search.clock.cut_short, list(self.data.notes)
        notes += ["The time limit or an interrupt ended the search early."] * stopped
        return LastingSelection(
            None, "discover", work, "stopped" if stopped else verdict, clarity, notes, [], explanation,  # type: ignore[arg-type]
            regimes="lasting", nested=model, applied=model.applied_to(self.data), lead=lead,
        )  # fmt: skip
