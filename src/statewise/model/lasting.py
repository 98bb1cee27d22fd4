"""A model of lasting regimes: each of its states has a small HMM of brief states within."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.checks import field, whole_number
from statewise.basics.words import counted
from statewise.data.inputs import Inputs
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.emissions import stored as stored_emissions
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.nested import Ahead, NestedApplied, Nesting
from statewise.inference.simulation import simulate
from statewise.model.model import Model
from statewise.model.stored_nesting import nesting_from_plain, nesting_to_plain, traits_from_plain
from statewise.model.stored_parts import StoredParts
from statewise.parameters.quantities import Quantity
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain

TWO_MODELS = (
    "Forecasts and samples use one autoregression per regime, since the brief states within a regime can run away "
    "when they are fed their own output. All other results use the brief states."
)


class LastingModel(Model):
    """What ``regimes="lasting"`` gives. ``chain`` runs over the regimes, and ``emission`` has the states within them.

    ``traits`` describe each regime's rows in training. ``ahead`` has one stable state per regime, for rows that have
    not been seen. A model without a lag needs none, and a file of format 3 has none.
    """

    regimes = "lasting"

    def __init__(
        self,
        chain: Chain,
        emission: Emission,
        schema: Schema,
        spec: ModelSpec | None,
        nesting: Nesting,
        *,
        traits: Sequence[Quantity] = (),
        ahead: Emission | None = None,
        row_shares: Floats | None = None,
        names: Sequence[Any] = (),
    ) -> None:
        self.names = tuple(names)
        self.nesting = nesting
        self.traits = tuple(traits)
        self.ahead = ahead
        if spec is not None:
            spec = replace(spec, regimes="lasting")
        self.assemble(chain, emission, schema, spec, row_shares)

    def _changed(self, **parts: Any) -> Self:
        """A copy with these arguments of the constructor replaced."""
        names = "chain", "emission", "schema", "spec", "nesting", "traits", "ahead", "row_shares", "names"
        kept = {name: getattr(self, name) for name in names}
        return type(self)(**(kept | parts)).with_calibration_of(self)

    @property
    def flat_chain(self) -> Chain:
        """The chain over the brief states of all regimes."""
        return self.nesting.flat(self.chain)

    @property
    def n_parameters(self) -> int:
        """The free parameters that the likelihood depends on."""
        return super().n_parameters + sum(chain.n_parameters for chain in self.nesting.within)

    @property
    def is_plain(self) -> bool:
        """False, since the likelihood also needs the chains within the regimes."""
        return False

    def state_quantities(self) -> list[Quantity]:
        """The ``traits`` of each regime's rows, as the parameters within it would say little."""
        # Files keep the pace under the name "step", which a reader would take for a row or a transition.
        return [own._replace(parameter="pace") if own.parameter == "step" else own for own in self.traits]

    def stay_quantities(self) -> list[Quantity]:
        """The mean stay of each regime, in rows."""
        if self.n_states == 1:
            return []
        return [Quantity("mean", 1 / (1 - self.transitions.diagonal()), "log", part="stay")]

    def own_structure(self) -> list[str]:
        """Words for the number of brief states."""
        return [f"{counted(len(self.emission), 'brief state')} within"]

    def remarks(self) -> list[str]:
        """A sentence on forecasts and samples, if they use other states than the rest does."""
        has_several_within = len(self.emission) > self.n_states
        return [TWO_MODELS] if self.ahead is not None and has_several_within else []

    def applied(self, rows: Sequences, inputs: Inputs, log_nodes: Floats | None = None) -> NestedApplied:
        """The model on rows that have been read, going on from the filter ``log_nodes`` if one is given."""
        return NestedApplied(self.chain, self.nesting, self.emission, rows, inputs, log_nodes)

    def _looking_ahead(self, applied: Applied) -> Applied:
        if self.ahead is None:
            return applied
        return Ahead(self.applied(applied.data, applied.inputs), self.ahead)

    def _simulated(self, inputs: Inputs, rng: np.random.Generator) -> tuple[Integers, Floats]:
        offsets = np.array([0, inputs.n_rows])
        if self.ahead is not None:
            return simulate(self.chain, self.ahead, inputs, offsets, rng)
        states, values = simulate(self.flat_chain, self.emission, inputs, offsets, rng)
        return self.nesting.regimes[states], values

    def within(self, state: int) -> Model:
        """The `Model` of the brief states within the regime with this number."""
        whole_number("state", state, 0, self.n_states - 1)
        own = self.emission.take(np.flatnonzero(self.nesting.regimes == state))
        return Model.of(self.nesting.within[state], own, self.schema)

    def starting_in_long_run(self) -> Model:
        """The same model, whose first regime is drawn from the long-run shares."""
        return self._changed(chain=self.chain.from_long_run())

    def centres_and_spreads(self) -> tuple[Floats, Floats]:
        """(regimes, columns) each: the long-run mean of the brief states' centres and spreads."""
        inner = [self.within(regime) for regime in range(self.n_states)]
        means = np.array([own.stationary @ np.array(own.centres_and_spreads()) for own in inner])
        return means[:, 0], means[:, 1]

    def reordered(self, order: Integers) -> Self:
        """The same model, whose regime ``n`` is the one that was ``order[n]``."""
        places = np.argsort(order)[self.nesting.regimes]
        return self._changed(
            chain=self.chain.relabelled(order)[0],
            emission=self.emission.take(np.argsort(places, kind="stable")),
            nesting=replace(self.nesting, within=[self.nesting.within[regime] for regime in order]),
            traits=[trait._replace(values=trait.values[order]) for trait in self.traits],
            ahead=None if self.ahead is None else self.ahead.take(order),
            row_shares=None if self.row_shares is None else self.row_shares[order],
            names=[self.names[regime] for regime in order] if self.names else (),
        )

    def to_plain(self) -> dict[str, Any]:
        """The model as plain data for JSON, which `from_plain` reads back."""
        nesting = nesting_to_plain(self.nesting, self.traits)
        if self.ahead is not None:
            nesting["ahead"] = self.ahead.to_plain()
        return super().to_plain() | {"nesting": nesting}

    @classmethod
    def _from_parts(cls, plain: dict[str, Any], parts: StoredParts) -> Self:
        stored = field(plain, "nesting", dict)
        chain, emission, schema, spec, row_shares = parts
        ahead = None
        if "ahead" in stored:
            ahead = stored_emissions.from_plain(field(stored, "ahead", dict))
            if len(ahead) != chain.n_states or _form_of(ahead) != _form_of(emission):
                raise InputError("ahead must have one state for each regime, of the same kind as emission.")
        nesting = nesting_from_plain(stored, chain, schema.roles)
        traits = traits_from_plain(stored, chain.n_states)
        return cls(chain, emission, schema, spec, nesting, traits=traits, ahead=ahead, row_shares=row_shares)


def _form_of(emission: Emission) -> tuple[Any, ...]:
    return emission.name, emission.domains, emission.lag, emission.n_features


def model_from_plain(plain: dict[str, Any]) -> Model:
    """A stored model of either class."""
    return (LastingModel if "nesting" in plain else Model).from_plain(plain)
