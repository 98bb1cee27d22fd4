"""From prepared data to trainers."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from statewise.basics.clock import Clock
from statewise.data.scales import measure
from statewise.emissions.templates import Recipe, templates
from statewise.errors import InputError
from statewise.inference.baum_welch import Trainer
from statewise.inference.preparation import PreparedData
from statewise.selection.heldout import cross_validated
from statewise.spec import SearchSettings


def trainers_for(
    prepared: PreparedData,
    settings: SearchSettings,
    clock: Clock | None = None,
    fewest: int = 1,
    selecting: bool = False,
) -> list[Trainer]:
    """A trainer for each template to try with ``fewest`` states or more.

    Without a ``clock``, the time limit starts now.
    """
    data = prepared.rows
    spec = prepared.spec
    clock = clock or Clock(settings.time_limit)
    for name, lag in ("lag", spec.lag), ("noise_lag", spec.noise_lag):
        if lag >= data.lengths.max():
            raise InputError(f"With {name}={lag} no row is modelled: the longest sequence has no more rows than that.")
    if spec.per_sequence and not prepared.roles.sequences:
        prepared = replace(prepared, roles=prepared.roles.with_sequences(data))
    recipe = Recipe(
        columns=data.columns,
        specs=tuple(prepared.families.values()),
        domains=tuple(prepared.domains[name] for name in data.columns),
        roles=prepared.roles,
        lag=spec.lag,
        shared=tuple(spec.shared),
        per_sequence=spec.varying_parameters,
        outliers=spec.outliers,
        means_on=spec.means_on if isinstance(spec.means_on, dict) else None,
        noise_lag=spec.noise_lag,
        baseline=spec.baseline,
    )
    scales = measure(data.values, prepared.spreads, selecting)
    first, *rivals = templates(recipe, prepared.roles.inputs(data, recipe.longest_lag, training=True), scales)
    roomy_rivals = [rival for rival in rivals if rival.most_states >= fewest]
    return [
        Trainer(prepared, settings, clock, emission, scales, most_states=most, heldout=partial(cross_validated, {}))
        for emission, most in (first, *roomy_rivals)
    ]
