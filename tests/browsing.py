"""Chromium, and a player who uses the page as a person would."""

import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest

from trash_env import Game

# The headless shell is Chromium without its window, and takes a fraction of the time.
BROWSERS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
PATIENCE_MS = 180_000  # only a failing test waits this long, or one that has kernels to compile
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
NODE_MODULES = Path(__file__).parent / "app" / "node_modules"
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}

# The page waits for a person again, at another revision than the given one.
_SETTLED = """(before) => {
  const { waits, revision, phase } = document.querySelector("#table").dataset;
  return waits === "true" && revision !== before && { revision, phase };
}"""


in_firefox_too = pytest.mark.parametrize(
    "engine", ["chromium", pytest.param("firefox", marks=pytest.mark.firefox)]
)


def require(found, what):
    """What is missing skips a test, but fails it in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
    return found


def node_module(name):
    require((NODE_MODULES / name).is_dir(), f"{name}: run `npm ci` in tests/app")
    return NODE_MODULES / name


def first_deal(wanted, *moves, **rules):
    """The lowest seed, and its game, in which these moves lead to a view that is `wanted`."""
    for seed in range(20_000):
        game = Game(seed=seed, **rules)
        for move in moves:
            if move not in game.legal_moves():
                break
            game.step(move)
        else:
            if wanted(game.view()):
                return seed, game
    raise AssertionError("No deal fits.")


def seed_that_draws(phase, **rules):
    """A deal whose first card from the stock leads to this phase."""
    return first_deal(lambda view: view.phase == phase, Game.DRAW, **rules)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = require(next(filter(None, map(shutil.which, BROWSERS)), None), "Chromium or Chrome on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser
        browser.close()


def new_context(browser, device=DESKTOP, motion="reduce", **preferences):
    """A browser profile in which these choices were made under Options."""
    context = browser.new_context(reduced_motion=motion, **device)
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(with_preferences(preferences))
    return context


def with_preferences(preferences):
    stored = json.dumps(json.dumps({"speed": "instant", "meter": False, "hasPlayed": True} | preferences))
    return f"if (location.host) localStorage['trash-env options 1'] ??= {stored}"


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

    def press(self, key):
        self.page.keyboard.press(key)
        self.wait(self.revision)

    def drag(self, source, target):
        self.drop(source, self.centre(target))
        self.drags += 1
        self.wait(self.revision)

    def drop(self, source, *points):
        """Drag a card through these points, whether or not that makes a move."""
        self.page.mouse.move(*self.centre(source))
        self.page.mouse.down()
        for point in points:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up()

    def text(self, selector):
        return self.page.eval_on_selector(selector, "element => element.innerText.replace(/\\s+/g, ' ')")

    def until(self, selector):
        self.page.wait_for_function("selector => !!document.querySelector(selector)", arg=selector, polling=5)

    def has_not_moved(self):
        """A move that had been sent would have made the page busy at once."""
        now = self.page.eval_on_selector("#table", "({ dataset }) => [dataset.waits, dataset.revision]")
        return now == ["true", self.revision]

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

    def new_game(self, preset, players, button="#deal", **house_rules):
        self.set_up(preset, players, **house_rules)
        self.start(button)

    def set_up(self, preset, players, **house_rules):
        self.page.click("#open-new")
        self.page.check(f"[name=preset][value={preset}]")
        self.page.check(f"[name=players][value='{players}']")
        self.page.eval_on_selector("details", "details => { details.open = true; }")
        for name, value in house_rules.items():
            if name == "wilds":
                for rank in "JQK":
                    self.page.set_checked(f"[name=wilds][value={rank}]", rank in value)
            elif isinstance(value, bool):
                self.page.set_checked(f"[name={name}]", value)
            else:
                self.page.select_option(f"[name={name}]", str(value))

    def start(self, button):
        """Press a button that opens another match."""
        before = self.page.evaluate("() => location.href")
        self.page.click(button)
        self.page.wait_for_function("before => location.href !== before", arg=before, polling=5)
        self.wait()
