"""Files that are replaced together or not at all."""

from pathlib import Path

import pytest

from trash_env import InputError
from trash_env.support.file_sets import write_together


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_all_are_written_and_nothing_else_is_left(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    write_together({tmp_path / "a": b"1", tmp_path / "b": b"2"})
    assert contents(tmp_path) == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize(("fault", "raised"), [(OSError(5, "Broken"), InputError), (KeyboardInterrupt,) * 2])
def test_a_fault_at_the_last_file_brings_back_the_first_ones(tmp_path, monkeypatch, fault, raised):
    for name in "ac":
        (tmp_path / name).write_bytes(b"old")
    replace = Path.replace

    def failing(source, target):
        if target.name == "c":
            raise fault
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(raised):
        write_together({tmp_path / name: b"new" for name in "abc"})
    assert contents(tmp_path) == {"a": b"old", "c": b"old"}


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"model\.onnx: cannot be written"):
        write_together({tmp_path / "file" / "model.onnx": b""})
