"""Where a sweep's trials run: on this machine or on a Dask cluster, each in a process of its own."""

import logging
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from trash_agents.extras import require
from trash_agents.training.sweeps.isolation import run_in_own_process
from trash_agents.training.sweeps.trials import Files, Trial
from trash_env.errors import InputError

Finished = tuple[Trial, Files | BaseException]
_CONNECT_SECONDS = 10


def run_locally(trials: Sequence[Trial], workers: int) -> Generator[Finished, None, None]:
    """Each trial as it ends, with its files or its error."""
    threads, given_up = ThreadPoolExecutor(workers), threading.Event()
    try:
        futures = {threads.submit(run_in_own_process, trial, given_up.is_set): trial for trial in trials}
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
        if trials and not client.nthreads():
            logging.getLogger(__name__).warning("The cluster has no workers yet. Waiting for one to join.")
        futures = {client.submit(_on_dask_worker, trial, pure=False): trial for trial in trials}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.exception() or future.result()


def _on_dask_worker(trial: Trial) -> Files:
    import distributed

    # Dask marks the tasks of a client that has gone as cancelled, but cannot stop their threads.
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return run_in_own_process(trial, lambda: task.state == "cancelled")
