"""Reading a report as its reader would."""

import base64
import html
import re
from xml.etree import ElementTree

import statewise as sw
from statewise.reporting.page import page
from statewise.reporting.selection_report import selection_section
from statewise.tasks.selecting import Outcome


def visible_text(page):
    return " ".join(
        html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2].partition("<script>")[0])).split()
    )


def plot_labels(page):
    """Of embedded figures, and the titles of the charts drawn in the page."""
    drawings = map(base64.b64decode, re.findall(r"image/svg\+xml;base64,([^\"]+)", page))
    embedded = {node.text for svg in drawings for node in ElementTree.fromstring(svg).findall(".//{*}text")}
    return embedded | set(map(html.unescape, re.findall(r'"chart-head"><b>(.*?)</b>', page)))


def report(frame, *, read=(), **keywords):
    """The page of `select` on a DataFrame."""
    data = sw.read_table(frame, **dict(read))
    return page("Title", section_of(Outcome(sw.select(data, threads=1, **keywords), data)))


def section_of(outcome):
    return selection_section(outcome.findings, outcome.applied, outcome.data)
