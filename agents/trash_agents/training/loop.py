"""The loop that every trainer runs in: schedule, learning curve, checkpoints and Ctrl-C."""

import contextlib
import itertools
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from numba.core.event import install_timer

from trash_agents.evaluation.plan import default_luck_free_matches
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.players.loading import load, policy_path
from trash_agents.training.board import Board
from trash_agents.training.notices import give_notices
from trash_agents.training.opponents import digests, identity, opponents_of
from trash_agents.training.recipe import Recipe, read_recipe
from trash_agents.training.run_folder import History, RunFolder, csv_bytes, versions
from trash_agents.training.scoring import score_of
from trash_agents.training.trainer import Trainer, schedule
from trash_env.errors import InputError
from trash_env.support.files import write_atomically
from trash_env.support.threads import thread_count

# A file that is held open for a minute should not end a run, and a full disk should.
_FAILED_SAVES_IN_A_ROW = 4
_COMPILER = "numba:compiler_lock"


class Run:
    """A trainer and the folder that it saves to."""

    def __init__(self, recipe: Recipe, folder: RunFolder) -> None:
        torch.set_num_threads(thread_count(recipe.threads))
        self.recipe, self.folder = recipe, folder
        self.digests = digests(opponents_of(recipe))
        self.trainer = trainer_for(recipe)
        self.updates = math.ceil(recipe.steps / self.trainer.steps_per_update)
        self.history = History()
        against = recipe.progress.against
        # A file is read once, so that the whole curve is against one opponent even if it is replaced.
        is_file = recipe.progress.points and policy_path(against)
        self._against = load(against, recipe.rules) if is_file else against
        self._failed_saves = 0

    def resume(self) -> None:
        if checkpoint := self.folder.load_checkpoint():
            tensors, self.history = checkpoint
            if self.history.updates > self.updates:
                raise InputError(f"steps: {self.folder.path} has already trained for {self._steps():,}.")
            try:
                self.trainer.restore(tensors)
            except (KeyError, ValueError, RuntimeError):
                raise InputError(f"{self.folder.path}: the checkpoint does not fit config.toml.") from None
            if self.history.points:
                self._set_aside_points_against_another()

    def train(self, on_progress: Callable[[float], None]) -> None:
        """Train to the end. After Ctrl-C, save and raise KeyboardInterrupt."""
        history, progress = self.history, self.recipe.progress
        due = {math.ceil(self.updates * point / progress.points) for point in range(1, progress.points + 1)}
        board = Board(self.folder.tensorboard, self._steps())
        with _stop_requests() as stop:
            if due and not history.points:
                self._measure(board, {})
            saved_at = time.monotonic()
            while history.updates < self.updates and not stop.is_set():
                losses = self._update()
                self._log(board, {f"train/{name}": loss for name, loss in losses.items()})
                if history.updates in due:
                    self._measure(board, losses)
                if time.monotonic() - saved_at >= progress.checkpoint_seconds:
                    self._save_along_the_way()
                    saved_at = time.monotonic()
                on_progress(history.updates / self.updates)
            self._save()
        if history.points:
            from trash_agents.training.plots import learning_curve  # matplotlib is slow to import

            self.folder.write_if_possible(
                self.folder.curve, lambda: learning_curve(history.points, self.recipe.rules, progress.against)
            )
        if history.updates < self.updates:
            raise KeyboardInterrupt

    def _set_aside_points_against_another(self) -> None:
        """A curve has one opponent. If that has changed, the points so far move to a file of their own."""
        history, against = self.history, self.recipe.progress.against
        earlier = read_recipe(self.folder.config).progress.against
        known = digests([against, earlier])
        if (history.against or identity(earlier, known)) == identity(against, known):
            history.against = identity(against, known)
            return
        names = (self.folder.path / f"metrics-{number}.csv" for number in itertools.count(1))
        kept = write_atomically(next(name for name in names if not name.exists()), csv_bytes(history.points))
        give_notices(
            [f"{against} is not the opponent of the learning curve so far. That curve is kept in {kept}."]
        )
        history.points = []
        self.folder.save_checkpoint(self.trainer.checkpoint(), history)
        for path in (self.folder.metrics, self.folder.curve):
            with self.folder.dispensable(path):
                path.unlink(missing_ok=True)

    def _steps(self) -> int:
        return self.history.updates * self.trainer.steps_per_update

    def _log(self, board: Board, scalars: dict[str, float]) -> None:
        with self.folder.dispensable(self.folder.tensorboard):
            board.add(scalars, self._steps())

    def _update(self) -> dict[str, float]:
        started, compiling = time.perf_counter(), list[float]()
        diverged = InputError(
            f"Training diverged after {self._steps():,} steps: its numbers are no longer finite. "
            f"{self.folder.path} keeps the last good checkpoint. Try a lower learning_rate."
        )
        try:
            with np.errstate(invalid="ignore", over="ignore"), install_timer(_COMPILER, compiling.append):
                losses = self.trainer.update(
                    self.history.updates, schedule(self.history.updates, self.updates)
                )
        except ValueError:
            # torch's distributions, and a frozen copy, may notice before we do.
            if self._is_finite():
                raise
            raise diverged from None
        if not (self._is_finite() and np.isfinite(list(losses.values())).all()):
            raise diverged
        self.history.updates += 1
        self.history.seconds += time.perf_counter() - started - sum(compiling)
        return losses

    def _is_finite(self) -> bool:
        return all(np.isfinite(tensor).all() for tensor in self.trainer.weights().values())

    def _policy_file(self) -> PolicyFile:
        training = {
            "recipe": self.recipe.model_dump(mode="json"),
            "steps": self._steps(),
            "seconds": round(self.history.seconds, 1),
            "versions": versions(),
        }
        return PolicyFile(self.trainer.info.model_copy(update={"training": training}), self.trainer.weights())

    def _measure(self, board: Board, losses: dict[str, float]) -> None:
        rules, progress = self.recipe.rules, self.recipe.progress
        matches = progress.matches or default_luck_free_matches(rules) // 5
        score = score_of(policy_of(self._policy_file(), rules), rules, self._against, matches)
        point = {"steps": self._steps(), "seconds": round(self.history.seconds, 2)}
        self.history.points.append(point | score._asdict() | losses)
        self.history.against = identity(progress.against, self.digests)
        self._log(board, {"curve/score": score.score})

    def _save(self) -> None:
        # The checkpoint first: a policy without one could not be resumed.
        self.folder.save_checkpoint(self.trainer.checkpoint(), self.history)
        if self.history.points:
            self.folder.write_if_possible(self.folder.metrics, lambda: csv_bytes(self.history.points))
        self._policy_file().write(self.folder.policy)

    def _save_along_the_way(self) -> None:
        try:
            self._save()
            self._failed_saves = 0
        except InputError as error:
            self._failed_saves += 1
            if self._failed_saves == _FAILED_SAVES_IN_A_ROW:
                raise
            give_notices([f"{error} Trying again at the next checkpoint."])


def trainer_for(recipe: Recipe) -> Trainer:
    if recipe.trainer == "ppo":
        from trash_agents.training.ppo import PpoTrainer

        return PpoTrainer(recipe)
    from trash_agents.training.lookahead import LookaheadTrainer

    return LookaheadTrainer(recipe)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets, so that an update is never left half done."""
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    signals = [signal.SIGINT, signal.SIGTERM]
    # A terminal that is closed sends SIGHUP, which nohup ignores and Windows lacks.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, request) for number in signals if in_main_thread}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
