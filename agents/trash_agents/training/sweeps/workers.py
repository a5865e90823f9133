"""Where a sweep's trials run: on this machine or on a Dask cluster, each in a process of its own.

A process pool would not do: one crash breaks all of it, and a Dask worker may not start one.
"""

import contextlib
import logging
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from trash_agents.extras import require
from trash_agents.training.sweeps.trials import RESULT, Files, Trial, run_trial
from trash_env.errors import InputError

Finished = tuple[Trial, Files | BaseException]
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as m; m.run_as_child(sys.argv[1])"


def run_locally(trials: Sequence[Trial], workers: int) -> Generator[Finished, None, None]:
    """Each trial as it ends, with its files or its error."""
    threads, given_up = ThreadPoolExecutor(workers), threading.Event()
    try:
        futures = {threads.submit(_in_own_process, trial, given_up.is_set): trial for trial in trials}
        for future in as_completed(futures):
            yield futures.pop(future), future.exception() or future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        given_up.set()
        threads.shutdown()


def run_on_cluster(trials: Sequence[Trial], scheduler: str) -> Generator[Finished, None, None]:
    require("cluster", "A sweep on a cluster")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    with client:
        try:
            if trials and not client.nthreads():
                logging.getLogger(__name__).warning("The cluster has no workers yet. Waiting for one.")
            futures = {client.submit(_on_dask_worker, trial, pure=False): trial for trial in trials}
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures.pop(future), future.exception() or future.result()
        except Exception as error:
            # Dask has no one class for this: a trial's own error is returned above, and never raised.
            raise InputError(
                f"The Dask scheduler at {scheduler} was lost, or dropped the sweep ({type(error).__name__}). "
                "The finished trials are kept, and the same command runs the rest."
            ) from None


def _on_dask_worker(trial: Trial) -> Files:
    import distributed

    # Dask marks the tasks of a client that has gone as cancelled, but cannot stop their threads.
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return _in_own_process(trial, lambda: task.state == "cancelled")


def _in_own_process(trial: Trial, given_up: Callable[[], bool]) -> Files:
    """The files of the trial's run folder, as bytes, because a worker may have a disk of its own."""
    with tempfile.TemporaryDirectory(prefix="trash-env-trial-", ignore_cleanup_errors=True) as scratch:
        run, error = Path(scratch, "run"), Path(scratch, "error")
        Path(scratch, "trial").write_bytes(pickle.dumps(trial))
        command = [sys.executable, "-c", _PROGRAM, scratch, *map(str, sys.path)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            while child.poll() is None and not given_up():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
            child.kill()
        # The status is not enough: a user's code may exit with 0.
        if not (run / RESULT).exists():
            hint = ", as when memory runs out" if child.returncode == -9 else ""
            ended = f"its process ended with status {child.returncode}{hint}."
            raise RuntimeError(error.read_text("utf-8") if error.exists() else ended)
        files = (path for path in run.rglob("[!.]*") if path.is_file())
        return {path.relative_to(run).as_posix(): path.read_bytes() for path in files}


def run_as_child(scratch: str) -> None:
    def end_with_parent(pipe: int) -> None:
        """The parent never writes to the pipe, and the system closes it however the parent ends."""
        os.read(pipe, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=end_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        run_trial(pickle.loads(Path(scratch, "trial").read_bytes()), Path(scratch, "run"))
    except (Exception, KeyboardInterrupt) as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        Path(scratch, "error").write_text(f"{kind}{error}".removesuffix(": "), "utf-8", "replace")
