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
from javascript import in_node, needs_node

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
    trash_agents.export("hard", folder / "hard.mjs", levels={"easy": 0.75})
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
        page.click("summary")
        page.select_option("[name=players]", "3")
        for box in ("locked", "lastTurn", "corners"):
            page.check(f"[name={box}]")
        assert 30 < int(page.text_content("#chance")[:-1]) < 40
        while page.wait_for_selector("#hint:enabled, #next:visible").get_attribute("id") == "hint":
            page.dispatch_event("#hint", "click")
            assert re.match(r"Hint: (draw|take|put) .*\. \w", page.text_content("#status"))
            page.keyboard.press("Enter")
            page.wait_for_selector(".card:enabled:focus, #next:focus")
        page.keyboard.press("Enter")
        assert 27 <= page.locator("#yours .card, #theirs .card").count() <= 29
        assert not page.is_visible("#setup")
        assert errors == []


def test_a_game_with_a_rule_that_we_lack_is_played_through_its_legal_actions(site):
    play = """async ({ advise }, address) => {
      const { Game } = await import(address);
      let [choices, wouldBeIllegal] = [0, 0];
      for (const options of [{}, { players: 3, locked: true, lastTurn: true, wilds: [] }]) {
        for (let match = 0; match < 4; match++) {
          const game = new Game(0, Math.random, { ...options, corners: true });
          while (game.winner === null) {
            const legal = game.legalActions();
            if (!legal.length) { game.nextRound(); continue; }
            const { action, ranking } = advise(game.position(), { legal, level: "medium" });
            if (String([...ranking].sort((a, b) => a - b)) !== String(legal)) throw new Error("ranking");
            choices += legal.length > 1;
            wouldBeIllegal += !legal.includes(advise(game.position()).action);
            game.play(action);  // which throws on an illegal one
          }
        }
      }
      return [choices, wouldBeIllegal];
    }"""
    choices, would_be_illegal = in_node(site / "hard.mjs", play, (EXAMPLE / "game.js").as_uri())
    assert choices > 300 and would_be_illegal > 20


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
