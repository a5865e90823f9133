"""The loop that every trainer runs in: schedule, learning curve, checkpoints and Ctrl-C."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from trash_agents.evaluation.arena import default_luck_free_matches
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.training.plots import learning_curve
from trash_agents.training.recipe import Recipe
from trash_agents.training.run_folder import History, RunFolder, versions
from trash_agents.training.scoring import score_of
from trash_agents.training.trainer import Trainer, schedule
from trash_env.errors import InputError
from trash_env.support.files import write_atomically
from trash_env.support.threads import thread_count


class Run:
    """A trainer and the folder that it saves to."""

    def __init__(self, recipe: Recipe, folder: RunFolder) -> None:
        torch.set_num_threads(thread_count(recipe.threads))
        self.recipe, self.folder = recipe, folder
        self.trainer = _trainer(recipe)
        self.updates = math.ceil(recipe.steps / self.trainer.steps_per_update)
        self.history = History()

    def resume(self) -> None:
        if checkpoint := self.folder.load_checkpoint():
            state, self.history = checkpoint
            if self.history.updates > self.updates:
                raise InputError(f"steps: {self.folder.path} has already trained for {self._steps():,}.")
            try:
                self.trainer.restore(state)
            except (KeyError, ValueError, RuntimeError):
                raise InputError(f"{self.folder.path}: the checkpoint does not fit config.toml.") from None

    def train(self, on_progress: Callable[[float], None]) -> None:
        """Train to the end. After Ctrl-C, save and raise KeyboardInterrupt."""
        history, progress = self.history, self.recipe.progress
        due = {math.ceil(self.updates * point / progress.points) for point in range(1, progress.points + 1)}
        with _stop_requests() as stop, self._board() as board:
            if due and not history.points:
                self._measure(board, {})
            saved_at = time.monotonic()
            while history.updates < self.updates and not stop.is_set():
                losses = self._update()
                for name, loss in losses.items():
                    board.add_scalar(f"train/{name}", loss, self._steps())
                if history.updates in due:
                    self._measure(board, losses)
                if time.monotonic() - saved_at >= progress.checkpoint_seconds:
                    self._save()
                    saved_at = time.monotonic()
                on_progress(history.updates / self.updates)
            self._save()
        if history.points:
            write_atomically(
                self.folder.curve, learning_curve(history.points, self.recipe.rules, progress.against)
            )
        if history.updates < self.updates:
            raise KeyboardInterrupt

    def _steps(self) -> int:
        return self.history.updates * self.trainer.steps_per_update

    def _board(self) -> SummaryWriter:
        # Whatever a killed run logged after its last checkpoint is dropped.
        return SummaryWriter(str(self.folder.tensorboard), purge_step=self._steps() + 1)

    def _update(self) -> dict[str, float]:
        started = time.perf_counter()
        diverged = InputError(
            f"Training diverged after {self._steps():,} steps: its numbers are no longer finite. "
            f"{self.folder.path} keeps the last good checkpoint. Try a lower learning_rate."
        )
        try:
            with np.errstate(invalid="ignore", over="ignore"):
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
        self.history.seconds += time.perf_counter() - started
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

    def _measure(self, board: SummaryWriter, losses: dict[str, float]) -> None:
        rules, progress = self.recipe.rules, self.recipe.progress
        matches = progress.matches or default_luck_free_matches(rules) // 5
        score = score_of(policy_of(self._policy_file(), rules), rules, progress.against, matches)
        point = {"steps": self._steps(), "seconds": round(self.history.seconds, 2)}
        self.history.points.append(point | score._asdict() | losses)
        board.add_scalar("curve/score", score.score, self._steps())

    def _save(self) -> None:
        # The checkpoint first: a policy without one could not be resumed.
        self.folder.save_checkpoint(self.trainer.state(), self.history)
        self._policy_file().write(self.folder.policy)
        if self.history.points:
            self.folder.save_metrics(self.history.points)


def _trainer(recipe: Recipe) -> Trainer:
    if recipe.trainer == "ppo":
        from trash_agents.training.ppo import PpoTrainer

        return PpoTrainer(recipe)
    from trash_agents.training.lookahead import LookaheadTrainer

    return LookaheadTrainer(recipe)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C or a polite kill sets, so that an update is never left half done."""
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, request) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
