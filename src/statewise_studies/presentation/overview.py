"""The words above one study's tables: how its methods compare, and what their names mean."""

from __future__ import annotations

import pandas as pd

from statewise.basics.words import in_a_list

_STRATEGIES = {
    "standard": "fits each number of states afresh",
    "pruning": "begins with the most states and drops the least probable one at a time",
    "merge": "begins with the most states and joins two, or drops one, at a time",
    "climb": "begins with two states and moves to a neighbouring size while that is better",
}
_MOSTLY = 0.5  # of the selections


def outcome_in_words(table: pd.DataFrame) -> list[str]:
    """Sentences on the table of `methods.comparison`, with the main one first."""
    sentences = []
    if "accuracy" in table:
        sentences.append(_accuracy_in_words(table))
    iterations = table.groupby("strategy", sort=False)["iterations"].first().sort_values(kind="stable")
    needs = [f"{strategy} needs {count:,.1f}" for strategy, count in iterations.items()]
    sentences.append(f"In iterations of training per model, {in_a_list(needs)}.")
    if "largest_size" in table and table["largest_size"].mean() > _MOSTLY:
        sentences.append("Most models have as many states as were allowed, so raise max_states before you trust this.")
    return sentences


def _accuracy_in_words(table: pd.DataFrame) -> str:
    best, worst = (f"{accuracy:.1%}" for accuracy in (table["accuracy"].max(), table["accuracy"].min()))
    if best == worst:
        return f"Every method classifies {best} correctly."
    winners = table[table["accuracy"].map("{:.1%}".format) == best]
    names = in_a_list([f"{row['strategy']} {row['criterion'].upper()}" for row in winners.to_dict("records")])
    return f"Accuracy runs from {worst} to {best}, which is reached by {names}."


def methods_in_words(table: pd.DataFrame) -> str:
    """What the strategies and criteria of that table are."""
    strategies = "; ".join(f"{name} {_STRATEGIES[name]}" for name in table["strategy"].unique())
    return (
        f"A method is a strategy and a criterion. The strategy trains models of several sizes: {strategies}. "
        "The criterion then scores each size, and picks one."
    )
