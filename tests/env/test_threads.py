"""`Batch` on several threads, also in child processes."""

import multiprocessing

import numpy as np
import pytest
from tables import play_batch

import trash_env


def batch(threads, games=101):
    return trash_env.Batch(games, "family", seed=0, players=3, layout=2, threads=threads)


@pytest.mark.parametrize(("threads", "games"), [(0, 101), (2, 101), (7, 101), (8, 3)])
def test_results_are_the_same_for_any_number_of_threads(threads, games):
    steps = play_batch(batch(threads, games))
    assert any(step.done.any() for step in steps)
    np.testing.assert_equal(steps, play_batch(batch(1, games)))


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_threads_work_in_a_child_of_a_process_that_has_used_them(method):
    here = play_batch(batch(3))
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_equal(pool.apply_async(play_batch, [batch(3)]).get(timeout=300), here)
