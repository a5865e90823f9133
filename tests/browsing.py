"""Chromium, and a player who uses the page as a person would."""

import contextlib
import json
import os
import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
PATIENCE_MS = 180_000  # only a failing test waits this long, or one that has kernels to compile
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}

# The page waits for a person again, at another revision than the given one.
_SETTLED = """(before) => {
  const { waits, revision, phase } = document.querySelector("#table").dataset;
  return waits === "true" && revision !== before && { revision, phase };
}"""


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The browser tests need Chromium or Chrome on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser
        browser.close()


def new_context(browser, device=DESKTOP, motion="reduce", **preferences):
    """A browser profile in which these choices were made under Options."""
    context = browser.new_context(reduced_motion=motion, **device)
    context.set_default_timeout(PATIENCE_MS)
    stored = json.dumps(json.dumps({"speed": "instant", "meter": False} | preferences))
    context.add_init_script(f"if (location.host) localStorage['trash-env options 1'] ??= {stored}")
    return context


class Player:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.errors = []
        self.drags = 0
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(address)
        self.wait()

    def wait(self, after=None):
        now = self.page.wait_for_function(_SETTLED, arg=after, polling=5).json_value()
        self.revision, self.phase = now["revision"], now["phase"]

    def click(self, selector):
        """Click something that changes the match, and wait for the next turn."""
        self.page.mouse.click(*self.centre(selector))
        self.wait(self.revision)

    def drag(self, source, target):
        self.page.mouse.move(*self.centre(source))
        self.page.mouse.down()
        self.page.mouse.move(*self.centre(target), steps=2)
        self.page.mouse.up()
        self.drags += 1
        self.wait(self.revision)

    def centre(self, selector):
        box = self.page.eval_on_selector(selector, "element => element.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def move(self):
        """Follow the highlights: take every usable discard, and drag a wild to the lowest open slot."""
        if self.phase == "wild":
            self.drag("#current", ".slots .playable")
        elif self.phase == "round_over":
            self.click("#go-on")
        elif self.phase == "turn":
            self.click("#discard" if "discard" in self.lit() else "#stock")
        else:
            self.click({"flip": ".slots .playable", "redraw": "#stock"}.get(self.phase, "#current"))

    def play_until(self, *phases):
        while self.phase not in phases:
            self.move()

    def lit(self):
        """The highlighted spots: a pile by its name, a slot by its number."""
        return self.page.eval_on_selector_all(".playable", "all => all.map(s => s.id || +s.dataset.slot)")

    def table(self):
        """Every spot and score, as a screen reader names them."""
        return self.page.eval_on_selector_all(".spot, .score", "all => all.map(s => s.ariaLabel)")

    def new_game(self, preset, players, button="#deal"):
        self.page.click("#open-new")
        self.page.check(f"[name=preset][value={preset}]")
        self.page.check(f"[name=players][value='{players}']")
        self.start(button)

    def start(self, button):
        """Press a button that opens another match."""
        before = self.page.url
        self.page.click(button)
        self.page.wait_for_url(lambda url: url != before)
        self.wait()
