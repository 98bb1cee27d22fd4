"""From the selections of Tables 1 and 2 to what was right: a size, or a test sequence's class."""

from __future__ import annotations

import pandas as pd

from statewise.experiments.protocol import TRIAL, by_repetition


def outcomes(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    selections, scores = tables["selections"], tables["scores"]
    result = {"paths": tables["paths"], "selections": selections}
    if scores.empty:
        judged = selections.assign(correct=selections["n_states"] == selections["true_states"])
    else:
        judged = result["predictions"] = predictions(scores)
    return result | {"repetitions": by_repetition(selections, judged)}


def predictions(scores: pd.DataFrame) -> pd.DataFrame:
    """Each sequence goes to the model with the highest likelihood, under either start distribution."""
    by_sequence = scores.groupby([*TRIAL, "name", "label"], sort=False)
    table = by_sequence.size().index.to_frame(index=False)
    for start, suffix in (("fitted", ""), ("stationary", "_stationary")):
        table[f"predicted{suffix}"] = scores.loc[by_sequence[start].idxmax(), "model"].to_numpy()
        table[f"correct{suffix}"] = table[f"predicted{suffix}"] == table["label"]
    return table
