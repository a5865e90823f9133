"""Where a sweep's trials run: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed

from trash_agents.extras import require
from trash_agents.sweeps.trials import Trial, run_trial
from trash_env.errors import InputError

Finished = tuple[Trial, dict[str, bytes] | BaseException]
_CONNECT_SECONDS = 10
_TRAINING = threading.Lock()


def run_locally(trials: Sequence[Trial], workers: int) -> Iterator[Finished]:
    """Each trial as it ends, with its files or its error."""
    threads = ThreadPoolExecutor(workers)
    try:
        futures = {threads.submit(_in_own_process, trial): trial for trial in trials}
        for future in as_completed(futures):
            yield futures.pop(future), future.exception() or future.result()
    finally:
        threads.shutdown(cancel_futures=True)


def run_on_cluster(trials: Sequence[Trial], scheduler: str) -> Iterator[Finished]:
    require("cluster", "A sweep on a cluster")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    with client:
        if trials and not client.nthreads():
            logging.getLogger(__name__).warning("The cluster has no workers yet. Waiting for one to join.")
        futures = {client.submit(_one_at_a_time, trial, pure=False): trial for trial in trials}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.exception() or future.result()


def _in_own_process(trial: Trial) -> dict[str, bytes]:
    """So that a crash takes no other trial along."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run_trial, trial).result()


def _one_at_a_time(trial: Trial) -> dict[str, bytes]:
    """A Dask worker's threads share torch's global generators, so their trials must not overlap."""
    with _TRAINING:
        return run_trial(trial)
