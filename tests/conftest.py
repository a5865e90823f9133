import os
import shlex

import pytest

from trash_app.cli import main

# The tests run side by side, and their matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. Returns its output, or its errors if it is meant to fail."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(command))
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status == 2 else printed.out

    return run
