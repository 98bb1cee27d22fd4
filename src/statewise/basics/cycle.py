"""A cycle, as users name one among the covariates. Nothing here imports NumPy, so that --help is instant."""

from __future__ import annotations

import re
from typing import Self

from statewise.errors import InputError

PREFIX = "cycle:"
DAYS = {"s": 1 / 86_400, "min": 1 / 1440, "h": 1 / 24, "D": 1.0, "W": 7.0, "Y": 365.2425}
NAMED = {"1D": "daily", "1W": "weekly", "1Y": "yearly"}
_FORM = re.compile(
    rf"{PREFIX}(?P<count>\d+\.?\d*(?:e[-+]?\d+)?)(?P<unit>{'|'.join(DAYS)}|)(?::(?P<harmonics>[1-9]\d?))?"
)


class Cycle(str):
    """A covariate that repeats: sines and cosines of the time, for ``means_on`` or ``transitions_on``.

    ``period`` is a duration such as "12h", "1D", "1W" or "1Y", which needs dates. Or it is a number, in the unit of a
    numeric time column and otherwise in rows. More ``harmonics`` give a finer shape.
    """

    period: str
    harmonics: int

    def __new__(cls, period: str | float, harmonics: int = 2) -> Self:
        spelled = f"{PREFIX}{period}" if harmonics == 2 else f"{PREFIX}{period}:{harmonics}"
        form = _FORM.fullmatch(spelled)
        if not form or not float(form["count"]) > 0:
            raise InputError(f"A cycle takes a period such as 12 or '1D' ({', '.join(DAYS)}), not {spelled!r:.60}.")
        cycle = super().__new__(cls, spelled)
        cycle.period = form["count"] + form["unit"]
        cycle.harmonics = int(form["harmonics"] or 2)
        return cycle

    def __getnewargs_ex__(self) -> tuple[tuple[str, int], dict[str, int]]:
        return (self.period, self.harmonics), {}

    @classmethod
    def named_by(cls, name: str) -> Cycle | None:
        """The cycle that a covariate's name such as "cycle:1D" spells, or None for any other name."""
        return cls(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else None

    @property
    def days(self) -> float | None:
        """The period in days, or None if it is a plain number."""
        form = _FORM.fullmatch(self)
        return float(form["count"]) * DAYS[form["unit"]] if form and form["unit"] else None

    @property
    def in_words(self) -> str:
        """The cycle as a sentence names it, such as "a daily cycle"."""
        return f"a {NAMED[self.period]} cycle" if self.period in NAMED else f"a cycle of {self.period}"
