"""Asking an exported module for advice, in Node or in a page."""

import json
import os
import shutil
import subprocess

import pytest

needs_node = pytest.mark.skipif(not (shutil.which("node") or os.environ.get("CI")), reason="needs Node.js")

# For each position, its advice and observation, or the error that refused it.
ASK = """(module, positions) => positions.map((position) => {
  try {
    return { ...module.advise(position, { level: "hard" }), ...module.observe(position) };
  } catch (error) {
    if (error instanceof module.InputError) return { error: error.message };
    throw error;
  }
})"""

_RUN = """
import { readFileSync } from "node:fs";
const [address, argument] = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(await (%s)(await import(address), argument)));
"""


def in_node(path, function, argument=None):
    """What a JavaScript function of the module and the argument returns."""
    command = ["node", "--input-type=module", "--eval", _RUN % function]
    given = json.dumps([path.resolve().as_uri(), argument])
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def in_page(page, path, function, argument=None):
    """The same in a browser, with the module loaded from memory."""
    run = f"""async ([text, argument]) => {{
      const address = URL.createObjectURL(new Blob([text], {{ type: "text/javascript" }}));
      return JSON.stringify(await ({function})(await import(address), JSON.parse(argument)));
    }}"""
    return json.loads(page.evaluate(run, [path.read_text(), json.dumps(argument)]))
