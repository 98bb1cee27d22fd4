from html import escape

import pytest
from markdown_it import MarkdownIt

from statewise_studies.presentation.markup import TextTable


def table_of(cell):
    return TextTable("Title", "Note", ["Name", "Value"], [[cell, "1 ± 2%"]], [False, True])


@pytest.mark.parametrize("cell", ["<script>", "$a_b$", "a|b", "*Größe*", "[x](y)", "&lt;", "a\\"])
def test_text_stays_text_in_markdown(cell):
    page = MarkdownIt().enable("table").render(table_of(cell).markdown())
    assert f">{escape(cell)}</td>" in page


def test_text_stays_text_in_latex():
    assert r"\$a\_b\$ \& \textbackslash{}x\{\} & 1 $\pm$ 2\% \\" in table_of(r"$a_b$ & \x{}").latex("name")
