"""examples/javascript: a game of its own against an exported module, and an exported ONNX file."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browsing import PHONE, chromium
from javascript import needs_node

import trash_agents

EXAMPLE = Path(__file__).parents[2] / "examples" / "javascript"

pytestmark = needs_node


def node(script, *arguments):
    return subprocess.run(["node", EXAMPLE / script, *arguments], capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name in ("index.html", "page.js", "game.js"):
        shutil.copy(EXAMPLE / name, folder)
    trash_agents.export("hard", folder / "hard.mjs", levels={"easy": 0.75, "medium": 0.6})
    return folder


@contextlib.contextmanager
def served(folder):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_level_wins_about_its_share_in_the_examples_own_game(site):
    done = node("matches.js", site / "hard.mjs", "easy", "200")
    assert float(re.search(r"wins (\S+)%", done.stdout + done.stderr)[1]) == pytest.approx(75, abs=10)


def test_the_page_plays_a_round_by_its_hints_with_levels_and_a_meter(site):
    with served(site) as address, chromium() as browser:
        page, errors = browser.new_context(**PHONE).new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.add_init_script("const wait = setTimeout; window.setTimeout = (then) => wait(then, 0);")
        page.goto(address)
        assert page.locator("#level option").all_text_contents() == ["easy", "medium", "hard"]
        assert page.text_content("#chance") == "51%"
        while page.wait_for_selector("#hint:enabled, #next:visible").get_attribute("id") == "hint":
            page.dispatch_event("#hint", "click")
            assert re.match(r"Hint: (draw|take|put) .*\. .*(discard|slot|wild)", page.text_content("#status"))
            page.dispatch_event(".hinted", "click")
        page.click("#next")
        assert page.locator("#yours .card, #theirs .card").count() == 19
        assert not page.is_visible("#setup")
        assert errors == []


@pytest.mark.skipif(
    not ((EXAMPLE / "node_modules").is_dir() or os.environ.get("CI")), reason="run npm ci there"
)
def test_the_onnx_example_matches_the_vectors_and_notices_one_that_differs(tmp_path):
    pytest.importorskip("onnx")
    policy, vectors = trash_agents.export("hard", tmp_path / "hard.onnx", "family", players=3, opening="flip")
    done = node("check.js", policy)
    assert "test vectors match" in done.stdout, done.stderr
    stored = json.loads(vectors.read_text())
    stored["vectors"][0]["winning_chance"] += 0.001
    vectors.write_text(json.dumps(stored))
    assert "AssertionError" in node("check.js", policy).stderr
