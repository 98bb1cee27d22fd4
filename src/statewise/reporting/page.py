"""Self-contained HTML pages: templates that escape all they are given, and embedded figures."""

from __future__ import annotations

import base64
import io
import warnings
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.model.description import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_PER_INCH = 96
_SCRIPTS = ("tables.js", "go_to.js", "drawing.js", "timeline.js")  # which a page holds as one
_LONGEST_NUMBER = 30  # characters; a longer cell is aligned as text


@dataclass(frozen=True)
class Cell:
    """A cell of a table that is more than its text."""

    text: str
    below: str = ""  # in small print, such as an interval
    colour: str = ""  # of a swatch before the text
    shade: float = 0.0  # of the background, from 0 to 1
    link: str = ""
    rows: tuple[int, ...] = ()  # the first and the last that a click shows in the timeline

    @property
    def is_number(self) -> bool:
        return self.text[:1] in "0123456789+-∞" and not self.colour and len(self.text) <= _LONGEST_NUMBER


def render(template: str, /, **values: Any) -> Markup:
    """Fill a template of reporting/templates with the values."""
    return Markup(environment().get_template(template).render(**values))


def page(title: str, body: Markup) -> str:
    """A whole HTML document around the ``body``, with its style and its script."""
    return str(render("base.html", title=title, body=body))


def new_figure(width: float = 4.8, height: float = 3.2) -> Figure:
    """A figure that pyplot does not know of, so it needs no display and no closing. Sizes are inches."""
    from matplotlib.figure import Figure  # slow to import, and most pages do without

    return Figure(figsize=(width, height), layout="constrained")


def embed(figure: Figure, description: str) -> Markup:
    """The figure as an image that shrinks with the page until its text would be too small, and then scrolls."""
    from matplotlib import rc_context

    drawing = io.BytesIO()
    # Text stays text, so the browser's fonts draw the scripts that matplotlib's lack.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "statewise"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            drawing, format="svg", dpi=130, facecolor="none", metadata=dict.fromkeys(("Date", "Creator", "Type"))
        )
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    return Markup(
        '<div class="scroll plot"><img alt="{}" style="width:{}px;min-width:{}px" '
        'src="data:image/svg+xml;base64,{}"></div>'
    ).format(description, width, round(0.6 * width), base64.b64encode(drawing.getvalue()).decode())


def html_table(frame: pd.DataFrame, *, marked: int | None = None, max_rows: int = 100, kind: str = "") -> Markup:
    """The frame as a table of the page. Rows past ``max_rows`` are counted, not shown.

    ``marked`` is the position of a row to highlight, and ``kind`` is a class of style.css.
    """
    shown = frame.head(max_rows)
    cells = [[_cell(value) for value in row] for row in shown.itertuples(index=False, name=None)]
    return render(
        "table.html",
        names=[str(name) for name in frame.columns],
        rows=cells,
        numeric=[all(row[i].is_number for row in cells) for i in range(frame.shape[1])],
        marked=marked,
        omitted=len(frame) - len(shown),
        kind=kind,
    )


def _cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, bool | np.bool_):
        return Cell("yes" if value else "no")
    if isinstance(value, Integral):
        return Cell(f"{value:,}")
    return Cell(number(float(value)) if isinstance(value, Real) else str(value))


@cache
def environment() -> jinja2.Environment:
    """The templates, with their filters and the values that every page needs."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("statewise.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,  # a sentence that ends in a tag keeps the space after it with +%}
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "percent": lambda share: f"{share:.1%}",
        "thousands": lambda count: f"{count:,}",
        "table": html_table,
    }
    environment.globals["version"] = version("statewise")
    templates = files("statewise.reporting") / "templates"
    script = '"use strict";\n' + "".join((templates / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    environment.globals |= {
        "script": Markup(script),
        "script_hash": base64.b64encode(sha256(script.encode()).digest()).decode(),
    }
    return environment
