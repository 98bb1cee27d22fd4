"""New data under a model's watch: its rows, its episodes of alarm, and what has moved since training."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from statewise.basics.words import counted, in_a_list
from statewise.data.inputs import ages
from statewise.data.sequences import Sequences
from statewise.inference.segments import Episodes
from statewise.model.description import as_text, number
from statewise.model.model import Model
from statewise.model.monitoring import least_surprise
from statewise.tasks.moved import Level, Share, levels_of, shares_of
from statewise.tasks.row_tables import beside_inputs, known_state_notes

MOST_NAMED = 3  # columns, shares or levels that the summary names


class Watch:
    """A model's verdict on new data, which the files and the page of `monitor` share.

    ``rows`` and the arrays are in order of sequence and time.
    """

    def __init__(self, model: Model, data: Sequences, false_alarms: float) -> None:
        self.model = model
        self.false_alarms = false_alarms
        self.threshold = least_surprise(false_alarms)
        self.applied = model.applied_to(data, causal=True)
        self.data = self.applied.data
        notes = [*self.data.notes, *model.warnings_on(self.data), *known_state_notes(model, self.applied)]
        self.notes = list(dict.fromkeys(notes))
        # The model does not warn of what the data's notes already say.
        self._in_input_order = model.monitor(replace(data, notes=tuple(self.notes)), false_alarms=false_alarms)
        self.rows = self._in_input_order.iloc[np.argsort(self.data.in_input_order(np.arange(self.data.n_rows)))]
        self.is_unusual = self.rows["unusual"].to_numpy(bool)
        self.states = pd.Index(model.labels).get_indexer(self.rows["state"])

    def rows_beside_inputs(self) -> pd.DataFrame:
        """The table of rows.csv: each input row with its verdict."""
        answers = self._in_input_order.round({"probability": 6, "surprise": 6})
        return beside_inputs(self.model, self.data, {str(name): cells.to_numpy() for name, cells in answers.items()})

    @cached_property
    def _in_alarm(self) -> np.ndarray:
        """The unusual rows, and the empty rows between them, which are no sign that a fault has ended."""
        verdicts = pd.Series(self.is_unusual, dtype=float).mask(self.rows["surprise"].isna().to_numpy())
        by_sequence = verdicts.groupby(np.arange(len(self.data)).repeat(self.data.lengths))
        return ((by_sequence.ffill() == 1) & (by_sequence.bfill() == 1)).to_numpy()

    @cached_property
    def episodes(self) -> Episodes:
        """The runs of alarm, each with its commonest state."""
        runs = Episodes.of(self._in_alarm.astype(np.int64), self.data.offsets)
        runs = runs.take(runs.states == 1)
        states = self.states[self._in_alarm]
        return runs._replace(states=_heaviest(states, np.ones(len(states)), runs).astype(np.int64))

    @cached_property
    def alarms(self) -> pd.DataFrame:
        """A row per episode of alarm."""
        data = self.data
        episodes = self.episodes
        times = ages(data.offsets) if data.times is None else data.times
        names = np.array(data.names, object) if data.names else np.arange(len(data))
        rows = self.rows[self._in_alarm]
        return pd.DataFrame(
            {
                "sequence": names[episodes.sequences],
                "start": times[episodes.firsts],
                "end": times[episodes.lasts],
                "length": episodes.lengths,
                "state": self.model.labels[episodes.states],
                "cause": _heaviest(rows["cause"].to_numpy(), rows["surprise"].to_numpy(), episodes),
                "surprise": rows["surprise"].groupby(_episode_of_each_row(episodes)).max().round(6).to_numpy(),
            }
        )

    @cached_property
    def causes(self) -> pd.Series:
        """How many unusual rows each column is blamed for, from the most."""
        return self.rows.loc[self.is_unusual, "cause"].value_counts()

    @cached_property
    def shares(self) -> list[Share]:
        """Each state's share of the rows, beside that of training. Both are mean probabilities."""
        return shares_of(self.model, self.applied.by_state(self.applied.posteriors).mean(axis=0), self.data.n_rows)

    @cached_property
    def levels(self) -> list[Level]:
        return levels_of(self.model, self.data, self.states)

    @property
    def has_too_many_alarms(self) -> bool:
        """Whether over twice as many rows are unusual as the rate of false alarms allows."""
        return bool(self.is_unusual.mean() > 2 * self.false_alarms)

    @property
    def headline(self) -> str:
        count = int(self.is_unusual.sum())
        total = counted(self.data.n_rows, "row")
        if not count:
            return f"Nothing is unusual in {total}."
        verb = "is" if count == 1 else "are"
        return f"{count:,} of {total} {verb} unusual, in {counted(len(self.alarms), 'episode')}."

    @property
    def grounds(self) -> list[str]:
        """Sentences on how many alarms chance would give, and on the columns that caused them."""
        expected = self.false_alarms * self.data.n_rows
        about = "fewer than one" if expected < 1 else f"about {expected:,.0f}"
        rate = f"1 normal row in {1 / self.false_alarms:,.1f}".removesuffix(".0")
        sentences = [f"Normal data would have {about}, since {rate} is called unusual by chance."]
        if len(self.causes):
            blamed = [f"{name!r} for {counted(count, 'row')}" for name, count in self.causes.head(MOST_NAMED).items()]
            sentences.append(f"The blame falls on {in_a_list(blamed)}.")
        return sentences

    @property
    def changes(self) -> list[str]:
        """The largest moves since training, as sentences."""
        shares = sorted(
            (move for move in self.shares if move.has_moved), key=lambda move: -abs(move.new - move.training)
        )
        levels = sorted((move for move in self.levels if move.has_moved), key=lambda move: -abs(move.change))
        names = self.model.state_names
        sentences = [
            f"The share of state {names[move.state]!r} has moved from {move.training:.0%} to {move.new:.0%}."
            for move in shares[:MOST_NAMED]
        ]
        sentences += [
            f"In state {names[move.state]!r}, the level of {move.column!r} has moved "
            f"from {number(move.training)} to {number(move.new)}."
            for move in levels[:MOST_NAMED]
        ]
        others = len(shares) + len(levels) - len(sentences)
        if others:
            sentences.append(f"The page lists {counted(others, 'more change')}.")
        if sentences:
            return sentences
        compared = "share or level" if self.levels else "share"
        return [f"No state's {compared} has clearly moved since training."]

    def summary(self) -> str:
        """The answer for a terminal."""
        return as_text([" ".join([self.headline, *self.grounds]), *self.changes])


def _episode_of_each_row(episodes: Episodes) -> np.ndarray:
    """For each row within the episodes, the number of its episode."""
    return np.arange(len(episodes.firsts)).repeat(episodes.lengths)


def _heaviest(values: np.ndarray, weights: np.ndarray, episodes: Episodes) -> np.ndarray:
    """By episode, the value with the largest sum of weights, from a value and a weight for each of their rows."""
    rows = pd.DataFrame({"episode": _episode_of_each_row(episodes), "value": values, "weight": weights})
    sums = rows.groupby(["episode", "value"], sort=False)["weight"].sum().reset_index()
    return sums.loc[sums.groupby("episode")["weight"].idxmax(), "value"].to_numpy()
