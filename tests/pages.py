"""Reading a report as its reader would."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

_MEASURE = """<iframe style="width:{width}px;height:800px;border:0" srcdoc="{page}" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    requests: this.contentWindow.performance.getEntriesByType('resource').map(entry => entry.name),
    addresses: [...page.querySelectorAll('[src], [href]')]
      .map(node => node.getAttribute('src') ?? node.getAttribute('href'))
      .filter(address => !/^(data:|#)/.test(address)),
    scripts: page.scripts.length,
  }})"></iframe>"""
SOUND = {"overflow": 0, "broken": 0, "requests": [], "addresses": [], "scripts": 0}


def visible_text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def plot_labels(page):
    drawings = map(base64.b64decode, re.findall(r"image/svg\+xml;base64,([^\"]+)", page))
    return {node.text for svg in drawings for node in ElementTree.fromstring(svg).findall(".//{*}text")}


def in_browser(page, width, folder):
    """What headless Chromium finds when it shows the page at a width. Compare it with SOUND."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    frame = folder / "frame.html"
    frame.write_text('<meta charset="utf-8">' + _MEASURE.format(width=width, page=html.escape(page)), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    command = [chromium, *flags.split(), f"--user-data-dir={folder / 'profile'}", frame.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))
