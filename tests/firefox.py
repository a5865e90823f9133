"""An ordinary Firefox, with as much of Playwright's page as `Player` and the tests marked for it use.

Playwright drives only a Firefox of its own making, so Puppeteer does the work, over WebDriver BiDi.
"""

import contextlib
import json
import shutil
import subprocess
import time
from types import SimpleNamespace

from browsing import NODE_MODULES, PATIENCE_MS, node_module, require, with_preferences


class Firefox:
    def __init__(self):
        path = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on PATH")
        node_module("puppeteer-core")
        command = [require(shutil.which("node"), "Node.js"), NODE_MODULES.parent / "firefox.mjs", path]
        self._driver = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def ask(self, *call):
        print(json.dumps(call), file=self._driver.stdin, flush=True)
        return json.loads(self._driver.stdout.readline())

    @contextlib.contextmanager
    def new_context(self, device, preferences):
        """It has one page."""
        page = Page(self)
        page.call("open", device["viewport"], with_preferences(preferences))
        yield SimpleNamespace(new_page=lambda: page)
        page.call("close")

    def close(self):
        self._driver.communicate()


class Page:
    def __init__(self, firefox):
        self._firefox, self._listeners = firefox, {}
        self.keyboard = SimpleNamespace(press=lambda key: self.call("key", key))
        self.mouse = SimpleNamespace(
            click=lambda x, y: self.call("mouse", "click", x, y),
            move=lambda x, y, steps=1: self.call("mouse", "move", x, y, {"steps": steps}),
            down=lambda: self.call("mouse", "down"),
            up=lambda: self.call("mouse", "up"),
        )

    def call(self, *call):
        answer = self._firefox.ask(*call)
        assert "failure" not in answer, answer["failure"]
        for error in answer["errors"]:
            self._listeners["pageerror"](error)
        return answer.get("value")

    def on(self, event, listener):
        self._listeners[event] = listener

    def goto(self, address):
        self.call("goto", address)

    def reload(self):
        self.call("reload")

    def click(self, selector):
        self.call("click", selector)

    def set_viewport_size(self, size):
        self.call("viewport", size)

    def evaluate(self, function, arg=None):
        return self.call("evaluate", f"({function})({json.dumps(arg)})")

    def eval_on_selector(self, selector, function):
        return self.evaluate(f"selector => ({function})(document.querySelector(selector))", selector)

    def eval_on_selector_all(self, selector, function):
        return self.evaluate(f"selector => ({function})([...document.querySelectorAll(selector)])", selector)

    def wait_for_function(self, function, arg, polling):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not (value := self.evaluate(function, arg)):
            assert time.monotonic() < deadline, function
            time.sleep(polling / 1000)
        return SimpleNamespace(json_value=lambda: value)
