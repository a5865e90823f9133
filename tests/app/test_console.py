"""Printed commands survive pasting, and a command survives the place that it is started from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from trash_app import console
from trash_app.console import command_line, plain

NAMES = [
    *("hard", "my:bot", "a.b:c", "-x", "-x/y", "~", "~/x", "my run", "実験\u30001", "a\xa0b", "👩\u200d🔬"),
    *("it's", '"', "$HOME", "`id`", "a&b;c", "*", "!!", "\\a", "a\nb", "\x1b[2J", "a\u202eb", "\udce9"),
]


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_a_shell_passes_on_every_name_as_a_path():
    words = command_line("evaluate", *map(Path, NAMES)).partition(" evaluate ")[2]
    assert plain(words) == words and "実験\u30001" in words
    passed = subprocess.run(["bash", "-c", f"printf '%s\\0' {words}"], capture_output=True, check=True)
    assert os.fsdecode(passed.stdout).split("\0")[:-1] == [f"./{name}" for name in NAMES]


def test_what_is_clear_is_left_as_it_is():
    line = command_line("play", "hard", Path("runs/a"), Path("mine.onnx"), Path("../a"), "--terminal")
    assert line.replace(os.sep, "/").endswith(" play hard runs/a mine.onnx ../a --terminal")


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        (["t", "runs\\é", "--set", "a=1"], ["t runs\\é --set a=1"]),
        (["t", "it's", "a&b", "a,b", "a b\\", "a\u3000b"], ['t "it\'s" "a&b" "a,b" "a b\\\\" "a\u3000b"']),
        (["t", "it's $5"], ['t "it\'s $5"', "& 't' 'it''s $5'"]),
        (["t", "a%OS%"], ['t "a"%"OS"%""', "& 't' 'a%OS%'"]),
        (["my env\\t", "a"], ['"my env\\t" a', "& 'my env\\t' 'a'"]),
    ],
)
def test_windows_gets_one_line_for_both_shells_or_else_one_for_each(words, lines):
    assert [line.strip() for line in console._for_windows(words).splitlines()[::2]] == lines


def test_a_backend_that_a_notebook_hands_down_reaches_no_chart_nor_child_process(run, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "not installed here")
    run("--version")
    subprocess.run([sys.executable, "-c", "import matplotlib"], check=True)
