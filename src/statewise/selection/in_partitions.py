"""A table in partitions is searched on its sample. The fits that could win are then finished on all rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from statewise.basics.clock import Clock
from statewise.basics.cycle import Cycle
from statewise.errors import InputError
from statewise.inference.partitions import PartitionedTrainer
from statewise.readers.partitioned import Partitioned
from statewise.selection.doubts import doubt_on_data
from statewise.selection.fit_notes import fit_notes
from statewise.selection.merge import ROUGH
from statewise.selection.ranking import Candidate, Ranking, Work
from statewise.selection.results import FitResult, Selection
from statewise.spec import split_keywords

# What needs whole sequences or every row's state. `discover` is held to these values.
HELD: dict[str, Any] = {
    "baseline": False,
    "order": 1,
    "stays": "geometric",
    "per_sequence": (),
    "start_on": (),
    "continuous_time": False,
}
SAMPLED = "The search used {rows:,} rows, in blocks from every partition. The models were then fitted to all rows."
IN_STEPS = "The times are uneven, but in partitions each row counts as one step."


def keywords_for_sample(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for the search on a table's sample. Any that cannot work in partitions is refused."""
    spec, settings = split_keywords(keywords)
    cycles = filter(None, map(Cycle.named_by, (*spec.mean_covariates, *spec.transitions_on)))
    refused = {name: getattr(spec, name) not in (value, None) for name, value in HELD.items()}
    refused |= {"exact_entry": bool(spec.exact_entry), "topology='left-right'": spec.left_right}
    refused |= {f"criterion={settings.criterion!r}": settings.criterion in ("icl", "heldout")}
    refused |= {f"{cycle!r}, which is no duration,": not cycle.days for cycle in cycles}
    for name, is_refused in refused.items():
        if is_refused:
            raise InputError(f"{name} does not work on a table in partitions.")
    return {**keywords, "time_limit": _half(settings.time_limit)}


def _half(time_limit: float | None) -> float | None:
    return time_limit / 2 if time_limit else time_limit


def finished_fit(found: FitResult, table: Partitioned, keywords: Mapping[str, Any]) -> FitResult:
    """A fit of the sample, fitted further to all rows."""
    trainer = _trainer(found.winner, table, keywords)
    winner = replace(found.winner, fit=trainer.fit(*found.winner.fit[:2]), trainer=trainer, _scores={})
    notes = [*trainer.data.notes, *_in_steps(table, keywords), *fit_notes(winner)]
    work = Work(trainer.iterations, trainer.expectation.passes)
    return replace(found, winner=winner, work=work, notes=notes)


def on_all_rows(found: Selection, table: Partitioned, keywords: Mapping[str, Any]) -> Selection:
    """A result of the sample, and each of its alternatives, as one of the whole table."""
    if isinstance(found.winner, Candidate):  # any other kind is scored on the table as it is made
        keywords_for_sample(found.winner.trainer.spec.as_dict())  # which refuses a cycle that counts rows
        found = _finished_selection(found, table, keywords)
    return replace(found, find_alternatives=partial(_alternatives, found.find_alternatives, table, keywords))


def _alternatives(
    find: Callable[[], list[Selection]], table: Partitioned, keywords: Mapping[str, Any]
) -> list[Selection]:
    return [replace(on_all_rows(own, table, keywords), clarity=own.clarity) for own in find()]


def _finished_selection(found: Selection, table: Partitioned, keywords: Mapping[str, Any]) -> Selection:
    """The winner and its neighbouring sizes, fitted further to all rows and ranked again."""
    trainer = _trainer(found.winner, table, keywords)
    size = found.model.n_states
    rivals = [
        own
        for own in found.ranking.candidates
        if own.trainer is found.winner.trainer and abs(own.fit.n_states - size) == 1
    ]
    candidates = [Candidate(trainer.fit(*found.winner.fit[:2]), trainer, separation=found.winner.separation)]
    candidates += [
        Candidate(trainer.fit(*own.fit[:2], rough=ROUGH), trainer, separation=own.separation)
        for own in rivals
        if not trainer.clock.is_up()
    ]
    ranking = Ranking(candidates, found.criterion, size)
    is_sample = table.sample.n_rows < table.n_rows
    in_steps = _in_steps(table, keywords)
    doubt = _doubt(found, ranking, is_sample, is_in_steps=bool(in_steps))
    stopped = trainer.clock.cut_short or found.verdict == "stopped"
    noun = "regime" if found.strategy == "discover" else "state"
    verdict, clarity = ranking.judged(stopped, has_signs=bool(found.signs), doubt=doubt, noun=noun)
    notes = [*trainer.data.notes, *in_steps, *found.signs, *fit_notes(ranking.winner)]
    if is_sample:
        notes.append(SAMPLED.format(rows=table.sample.n_rows))
    work = Work(found.work.iterations, found.passes + trainer.expectation.passes)
    return replace(found, ranking=ranking, work=work, verdict=verdict, clarity=clarity, notes=notes, ladder=None)


def _doubt(found: Selection, ranking: Ranking, is_sample: bool, is_in_steps: bool) -> str:
    """The weightiest reason why the answer on all rows is not clear, or nothing."""
    if ranking.margin < 0:
        return "on all rows, another count scores higher"
    if is_in_steps:
        return "continuous time could not be tried on the uneven times"
    on_data = doubt_on_data(found)
    if on_data:
        return on_data
    if is_sample:
        return "only a sample of the rows was searched"
    return "" if found.verdict == "clear" else "the search itself could not settle the count"


def _in_steps(table: Partitioned, keywords: Mapping[str, Any]) -> list[str]:
    """The note that uneven times were taken as steps, if they were and the user did not ask for it."""
    return [IN_STEPS] if table.uneven and keywords.get("continuous_time") is None else []


def _trainer(winner: Candidate, table: Partitioned, keywords: Mapping[str, Any]) -> PartitionedTrainer:
    """The trainer for all rows. It has the half of the time limit that the search did not get."""
    settings = split_keywords(keywords)[1]
    clock = Clock(_half(settings.time_limit))
    return PartitionedTrainer(winner.trainer, table, settings, clock)
