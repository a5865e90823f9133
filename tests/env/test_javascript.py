"""examples/javascript, which builds observations on its own from the table in the docs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import trash_agents

EXAMPLE = Path(__file__).parents[2] / "examples" / "javascript"

pytest.importorskip("onnx")
CAN_RUN = shutil.which("node") and (EXAMPLE / "node_modules").is_dir()
pytestmark = pytest.mark.skipif(not (CAN_RUN or os.environ.get("CI")), reason=f"run npm ci in {EXAMPLE}")


def check(file):
    return subprocess.run(["node", EXAMPLE / "check.js", file], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        ("locked", {}),
        ("family", {"players": 3, "decks": 1, "ace_finish": True, "opening": "flip", "wilds": "none"}),
    ],
)
def test_it_matches_the_vectors_of_an_export_and_notices_one_that_differs(tmp_path, rules, options):
    policy, vectors = tmp_path / "hard.onnx", tmp_path / "hard.vectors.json"
    trash_agents.export("hard", policy, rules, **options)
    done = check(policy)
    assert "observations, masks and actions match" in done.stdout, done.stderr
    stored = json.loads(vectors.read_text())
    stored["vectors"][0]["action"] += 1
    vectors.write_text(json.dumps(stored))
    assert "AssertionError" in check(policy).stderr
