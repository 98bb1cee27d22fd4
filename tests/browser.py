"""Showing pages in one headless Chromium, which is driven through a pipe."""

import base64
import json
import os
import shutil
import subprocess
import unicodedata
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest

DESKTOP, PHONE, PAPER = 1280, 360, 703  # in pixels; the last is A4 within the style sheet's margins

_READY = """(async () => {
  for (let n = 0; document.querySelector('.controls[hidden]'); n++) {
    if (n > 500) throw Error('The script did not start.');
    await new Promise(done => setTimeout(done, 10));
  }
})()"""
_FAULTS = """(() => {
  const root = document.documentElement, all = selector => [...document.querySelectorAll(selector)];
  const box = node => node.getBoundingClientRect(), seen = node => box(node).width > 0;
  const named = (fault, nodes) => nodes.slice(0, 3).map(node => `${fault}: ${node.textContent.trim().slice(0, 60)}`);
  const offPage = node => seen(node) && (box(node).left < -1 || box(node).right > root.clientWidth + 1);
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const colliding = panel => {
    const boxes = [...panel.querySelectorAll('text')].filter(seen).map(text => [text, box(text)]);
    return boxes.filter(([, a], n) => boxes.slice(n + 1).some(([, b]) => overlap(a, b))).map(([text]) => text);
  };
  const losesLabels = scroller => {
    scroller.scrollLeft = 1e6;
    const label = scroller.querySelector('td'), lost = label && box(label).left < box(scroller).left - 1;
    scroller.scrollLeft = 0;
    return lost;
  };
  const mayScroll = matchMedia('screen and (max-width: 40rem)').matches;
  return [
    ...(root.scrollWidth > root.clientWidth ? ['the page is too wide'] : []),
    ...named('off the page', all('p, li, h1, h2, h3, pre, .chart-head > *, .panel text').filter(offPage)),
    ...named('cut off', all('.scroll').filter(node => !mayScroll && node.scrollWidth > node.clientWidth + 1)),
    ...named('row labels scroll away', all('.scroll').filter(losesLabels)),
    ...named('labels collide', all('.panel').flatMap(colliding)),
    ...named('broken image', all('img').filter(image => !image.naturalWidth)),
    ...named('script', all('script').slice(1)),
    ...named('dead anchor', all('a[href^="#"]').filter(a => !document.getElementById(a.hash.slice(1)))),
    ...named('repeated id', all('[id]').filter(node => document.getElementById(node.id) !== node)),
    ...performance.getEntriesByType('resource').map(entry => `request: ${entry.name}`),
  ];
})()"""


class Browser:
    def __init__(self, commands, replies):
        self._commands, self._replies, self._unread, self._session = commands, replies, b"", {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        self._call("Page.enable")

    def show(self, page, width=DESKTOP, theme="light", unfolded=False):
        self._page = Path(page).resolve()
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self._call("Emulation.setEmulatedMedia", media="print" if width == PAPER else "", features=features)
        self._call("Page.navigate", until="Page.loadEventFired", url=self._page.as_uri())
        self.evaluate(_READY)
        if unfolded:
            self.evaluate("document.querySelectorAll('details').forEach(node => node.open = true)")

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def place_of(self, selector, share=0.5):
        """On the screen, after scrolling there."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})].find(node => node.checkVisibility())"
        self.evaluate(f"{found}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{found}.getBoundingClientRect().toJSON()")
        return {"x": box["left"] + share * box["width"], "y": box["top"] + box["height"] / 2}

    def mouse(self, *places, clicks=1):
        """Presses at the first place, and lets go at the last."""
        for kind, place in zip(
            ["Pressed", *["Moved"] * len(places), "Released"], [places[0], *places, places[-1]], strict=True
        ):
            self._call("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left", clickCount=clicks, **place)

    def keys(self, *keys):
        for key in keys:
            text = (
                {"text": "\r", "windowsVirtualKeyCode": 13}
                if key == "Enter"
                else {"text": key}
                if len(key) == 1
                else {}
            )
            self._call("Input.dispatchKeyEvent", type="keyDown", key=key, **text)
            self._call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def touch(self, *moments):
        """Each moment lists the places of all fingers."""
        self._call("Emulation.setTouchEmulationEnabled", enabled=True, maxTouchPoints=2)
        for kind, places in zip(["Start", *["Move"] * (len(moments) - 1), "End"], [*moments, []], strict=True):
            self._call(
                "Input.dispatchTouchEvent",
                type=f"touch{kind}",
                touchPoints=[p | {"id": n} for n, p in enumerate(places)],
            )
        self._call("Emulation.setTouchEmulationEnabled", enabled=False)

    def picture(self):
        height = self.evaluate("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": 0, "width": self.evaluate("innerWidth"), "height": height, "scale": 1}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def faults(self):
        links = self.evaluate("[...document.querySelectorAll('a')].map(a => a.getAttribute('href'))")
        dead = [link for link in links if link[0] != "#" and not (self._page.parent / unquote(link)).is_file()]
        return self.evaluate(_FAULTS) + [f"dead link: {link}" for link in dead]

    def pdf(self):
        return base64.b64decode(self._call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"])

    def _call(self, method, until=None, **params):
        os.write(
            self._commands, json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        reply = None
        while reply is None or until:
            while b"\0" not in self._unread:
                more = os.read(self._replies, 1 << 20)
                assert more, "Chromium has stopped"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            message = json.loads(text)
            assert "error" not in message, message
            reply, until = message.get("result", reply), None if message.get("method") == until else until
        return reply


@contextmanager
def opened(profile):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --hide-scrollbars"
    flags += " --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    # Chromium reads its commands from descriptor 3, and answers on 4.
    command = [
        "sh",
        "-c",
        'exec "$@" 3<&0 4>&1 >/dev/null',
        "sh",
        chromium,
        *flags.split(),
        f"--user-data-dir={profile}",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield Browser(process.stdin.fileno(), process.stdout.fileno())
        finally:
            process.terminate()


def assert_sound(browser, page):
    """On a desktop, a phone and paper, with everything unfolded."""
    for width in (DESKTOP, PHONE, PAPER):
        browser.show(page, width, unfolded=True)
        faults = browser.faults()
        assert not faults, f"at a width of {width}: {faults}"


def assert_printed_whole(browser, page, folder):
    """Every word and figure of the text and tables, folded or not, is in the PDF of the page as it first opens."""
    if shutil.which("pdftotext") is None:
        pytest.skip("needs pdftotext on PATH")
    browser.show(page, PAPER, unfolded=True)
    wanted = set(browser.evaluate("document.body.innerText").split())
    browser.show(page)
    (folder / "page.pdf").write_bytes(browser.pdf())
    printed = subprocess.run(["pdftotext", "-raw", folder / "page.pdf", "-"], capture_output=True, check=True).stdout
    text = "".join(unicodedata.normalize("NFKC", printed.decode()).split())
    missing = [word for word in wanted if unicodedata.normalize("NFKC", word) not in text]
    assert not missing, missing
