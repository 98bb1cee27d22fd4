"""A table of text cells as Markdown and as LaTeX."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

_ROWS_PER_FLOAT = 42  # what fits on a page, or a third as many if cells wrap
_LONGEST_UNWRAPPED_CELL = 40  # characters
_PARAGRAPH = r"p{0.4\linewidth}"
_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end it would start an optional argument
    "±": r"$\pm$",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already text."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]  # for each column: align it to the right

    def markdown(self) -> str:
        rule = ["--:" if numeric else ":--" for numeric in self.numeric]
        lines = [[escape_markdown(cell) for cell in row] for row in (self.header, *self.rows)]
        body = "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], rule, *lines[1:]))
        return f"**{escape_markdown(self.title)}**\n\n{body}\n\n{escape_markdown(self.note)}\n"

    def latex(self, name: str) -> str:
        """The table as floats of at most a page each, shrunk to the line's width if wider. Its label is tab:NAME."""
        wraps = [any(len(row[i]) > _LONGEST_UNWRAPPED_CELL for row in self.rows) for i in range(len(self.header))]
        kinds = [_column_kind(wrap, numeric) for wrap, numeric in zip(wraps, self.numeric, strict=True)]
        header = " & ".join(_stacked(cell, numeric) for cell, numeric in zip(self.header, self.numeric, strict=True))
        step = _ROWS_PER_FLOAT // (3 if any(wraps) else 1)
        lines = [r"% Needs \usepackage{booktabs}, and \usepackage{graphicx} to shrink a wide table."]
        for first in range(0, len(self.rows) or 1, step):
            caption = rf"\caption{{{_escape_latex(self.title)}.}}\label{{tab:{name}}}"
            lines += [
                r"\begin{table}",
                r"\centering",
                rf"\tablename~\ref{{tab:{name}}}, continued.\par\medskip" if first else caption,
                r"\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\sbox0{{\begin{{tabular}}{{{''.join(kinds)}}}",
                r"\toprule",
                header + r" \\",
                r"\midrule",
                *(" & ".join(map(_escape_latex, row)) + r" \\" for row in self.rows[first : first + step]),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
                rf"\par\smallskip\raggedright {_escape_latex(self.note)}",
                r"\end{table}",
            ]
        return "\n".join(lines) + "\n"


def _column_kind(wraps: bool, numeric: bool) -> str:
    if wraps:
        return _PARAGRAPH
    return "r" if numeric else "l"


def _stacked(header: str, numeric: bool) -> str:
    """A header broken into short lines, so that it does not widen its column."""
    lines = r"\\".join(rf"\strut {_escape_latex(line)}" for line in textwrap.wrap(header, 11, break_long_words=False))
    return rf"\shortstack[{'r' if numeric else 'l'}]{{{lines}}}"


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&])", r"\\\1", " ".join(text.split()))


def _escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
