"""One trial in a process of its own, so that a crash takes no other along. It ends when its parent does.

`multiprocessing` would not do: a Dask worker is one of its daemons, which may have no children.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from trash_agents.training.sweeps.trials import Files, Trial, run_trial
from trash_env.errors import InputError

_POLL_SECONDS = 0.2
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as m; m.main(sys.argv[1])"


class TrialError(Exception):
    """Why a trial failed, in one line."""


def run_in_own_process(trial: Trial, given_up: Callable[[], bool]) -> Files:
    """The files of the trial's run folder, as bytes, because a worker may have a disk of its own."""
    with tempfile.TemporaryDirectory(prefix="trash-env-trial-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / "trial").write_bytes(pickle.dumps(trial))
        command = [sys.executable, "-c", _PROGRAM, name, *map(str, sys.path)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            try:
                while child.poll() is None and not given_up():
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_SECONDS)
            finally:
                child.kill()
        if (scratch / "error").exists():
            raise TrialError((scratch / "error").read_text("utf-8"))
        # The status alone is not enough: a user's code may exit with 0.
        if not (scratch / "done").exists():
            hint = ", as when memory runs out" if child.returncode == -9 else ""
            raise TrialError(f"its process ended with status {child.returncode}{hint}.")
        files = (path for path in (scratch / "run").rglob("[!.]*") if path.is_file())
        return {path.relative_to(scratch / "run").as_posix(): path.read_bytes() for path in files}


def main(folder: str) -> None:
    """The child's side."""
    scratch = Path(folder)
    threading.Thread(target=_end_with_parent, args=(os.dup(0), scratch), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        run_trial(pickle.loads((scratch / "trial").read_bytes()), scratch / "run")
    except (Exception, KeyboardInterrupt) as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        (scratch / "error").write_text(f"{kind}{error}".removesuffix(": "), "utf-8", "replace")
    else:
        (scratch / "done").touch()


def _end_with_parent(pipe: int, scratch: Path) -> None:
    """The parent never writes to the pipe, and the system closes it however the parent ends."""
    os.read(pipe, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
