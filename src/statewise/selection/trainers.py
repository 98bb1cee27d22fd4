"""From the data and the options to trainers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from statewise.data.scales import measure
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.emissions.templates import templates
from statewise.inference.baum_welch import Trainer
from statewise.options import Options
from statewise.selection.preparation import prepare, recipe_for


def trainers_for(data: Sequences, options: Options, fewest: int = 1, selecting: bool = False) -> list[Trainer]:
    """One for each template to try with ``fewest`` states or more."""
    data, options = prepare(settled(data), options)
    recipe, scales = recipe_for(data, options), measure(data.values, options.fallback_scales, selecting)
    first, *rivals = templates(recipe, recipe.roles.inputs(data, recipe.longest_lag, training=True), scales)
    return [
        Trainer(data, Schema.of(data, recipe.roles), template.emission, scales, options, None, template.most_states)
        for template in (first, *(rival for rival in rivals if rival.most_states >= fewest))
    ]


def settled(data: Sequences) -> Sequences:
    """A copy, which a result can keep for its scores and errors. Shuffling a table's rows does not change it."""
    if data.time_column and data.names:
        return data.take(np.argsort(np.array(data.names, object), kind="stable"))
    return replace(data, values=data.values.copy())
