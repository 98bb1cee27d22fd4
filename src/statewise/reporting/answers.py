"""The answer and its alternatives as bands over one timeline, with the command that takes each."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from statewise.basics.words import counted
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise.reporting import evidence
from statewise.reporting.charts.in_page import stacked
from statewise.reporting.charts.timeline import MOST_BANDS, Timeline
from statewise.reporting.commands import TypedCommand
from statewise.reporting.decoded import Decoded
from statewise.reporting.overlap import Overlap
from statewise.tasks.findings import Choice, Findings
from statewise.tasks.selecting import RIVAL_FILE, RUNNER_UP_FILE

_COLUMN_PIXELS = 110
_ALIKE_SHARE = 0.99  # of the rows, from which the eye cannot tell two bands apart
_FEWEST_VALUES_PER_PARAMETER = 10  # the usual rule of thumb
_FEWEST_ROWS_PER_PARAMETER = 5  # which spares the small models of one short column


class Other(NamedTuple):
    """A model that the reader may take in place of the answer."""

    title: str
    model: Model
    file: str
    suffix: str  # of the folder that its command writes
    difference: str = ""
    states_file: str = ""


def answers(
    findings: Findings, decoded: Decoded, data: Sequences, files: Collection[str], typed: TypedCommand | None
) -> dict[str, Any] | None:
    """The values of answers.html, or None if nothing was chosen. ``data`` is the table as it was read."""
    choice = findings.choice
    if choice is None or not findings.model.emission.hidden:
        return None
    noun = findings.noun
    bands = [("The answer", decoded)]
    described = []
    for other, own in _distinct(findings, choice, data):
        overlap = Overlap(decoded.path, decoded.model.n_states, own.path, own.model.n_states)
        own.colours = overlap.colours(decoded.colours)
        bands.append((other.title, own))
        described.append(
            other._asdict()
            | {
                "count": counted(own.model.n_states, noun),
                "empty": int((own.shares == 0).sum()),
                "episodes": len(own.episodes.firsts),
                "changes": overlap.changes(noun, decoded.names),
                "alike": _percent(overlap.share_alike),
                "score": evidence.against_the_answer(choice, other.model),
                "crowded": crowding(own),
                "command": typed.taking(other.file, other.suffix) if typed and other.file in files else "",
            }
        )
    telling = _telling(choice, data, typed) if typed and typed.untold else None
    if not described and not telling:
        return None
    return {
        "chart": _chart(bands, noun) if described else None,
        "count": counted(decoded.model.n_states, noun),
        "episodes": len(decoded.episodes.firsts),
        "others": described,
        "has_shares": any(len(own.episodes.firsts) > MOST_BANDS for _, own in bands),
        "telling": telling,
    }


def crowding(decoded: Decoded) -> str:
    """A warning if the model has many parameters for its rows, and otherwise nothing."""
    count = decoded.model.n_parameters
    data = decoded.data
    if data.n_rows >= _FEWEST_ROWS_PER_PARAMETER * count or data.values.size >= _FEWEST_VALUES_PER_PARAMETER * count:
        return ""
    return (
        f"With {counted(count, 'parameter')} for {counted(data.n_rows, 'row')}, "
        "its figures are rough, and it may fit new data less well."
    )


def _distinct(findings: Findings, choice: Choice, data: Sequences) -> list[tuple[Other, Decoded]]:
    """A close call's rival and runner-up, unless one only repeats another band, and then the alternatives."""

    def with_path(other: Other) -> tuple[Other, Decoded]:
        return other, Decoded(other.model, other.model.applied_to(data), noun=findings.noun)

    alternatives = [with_path(other) for other in _alternatives(findings)]
    contenders: list[tuple[Other, Decoded]] = []
    for other, own in map(with_path, _contenders(choice, findings.noun)):
        if not any(_look_alike(own, shown) for _, shown in [*contenders, *alternatives]):
            contenders.append((other, own))
    return [*contenders, *alternatives]


def _contenders(choice: Choice, noun: str) -> Iterator[Other]:
    if choice.rival is not None:
        yield Other("The rival", choice.rival, RIVAL_FILE, "rival")
    if choice.runner_up is not None and (choice.verdict != "clear" or noun == "state"):
        yield Other("The runner-up", choice.runner_up, RUNNER_UP_FILE, "runner-up")


def _alternatives(findings: Findings) -> Iterator[Other]:
    for row in findings.alternatives:
        yield Other(
            f"Alternative {row['alternative']}",
            row["model"],
            f"{row['folder']}/model.json",
            f"alternative-{row['alternative']}",
            row["difference"],
            f"{row['folder']}/states.csv",
        )


def _look_alike(one: Decoded, other: Decoded) -> bool:
    count = one.model.n_states
    if other.model.n_states != count:
        return False
    return Overlap(one.path, count, other.path, count).share_alike >= _ALIKE_SHARE


def _chart(bands: list[tuple[str, Decoded]], noun: str) -> Markup:
    """The column that best tells the answer's regimes apart, above a strip for each answer."""
    timelines = [Timeline(decoded) for _, decoded in bands]
    charts = [timelines[0].column(_most_telling_column(bands[0][1]))]
    for (title, decoded), timeline in zip(bands, timelines, strict=True):
        strip = timeline.states()
        heading = f"{title}: {counted(decoded.model.n_states, noun)}"
        charts.append(replace(strip, y=strip.y._replace(title=heading)))
    return stacked(charts, [_COLUMN_PIXELS, *(timeline.strip_pixels for timeline in timelines)])


def _most_telling_column(decoded: Decoded) -> int:
    """The column of whose variance the regimes' means explain most."""
    values = pd.DataFrame(decoded.data.values)
    explained = values.groupby(decoded.path).transform("mean").var() / values.var()
    return int(explained.fillna(0).argmax())


def _percent(share: float) -> str:
    """A share in whole percent, which is 100 only for all."""
    return "all" if share == 1 else f"{min(share, 0.99):.0%}"


def _telling(choice: Choice, data: Sequences, typed: TypedCommand) -> dict[str, Any]:
    """The commands that tell `discover` a count or some labels."""
    count = max(choice.model.n_states, 2)
    if choice.runner_up is not None and choice.runner_up.n_states > 1:
        count = choice.runner_up.n_states
    column = "known"
    while column in data.available:
        column += "_regime"
    takes_labels = data.named and "known_states" in typed.untold
    return {
        "count": count,
        "with_count": typed.with_count(count),
        "column": column,
        "with_labels": typed.with_labels(column) if takes_labels else "",
    }
