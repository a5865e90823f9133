"""The loop that every trainer runs in: schedule, learning curve, checkpoints and Ctrl-C."""

import contextlib
import itertools
import math
import random
import signal
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from numba.core.event import install_timer
from torch.utils.tensorboard import SummaryWriter

from trash_agents.evaluation.plan import default_luck_free_matches
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.players.loading import load, policy_path
from trash_agents.training.opponents import digests, identity, is_factory, opponents_of
from trash_agents.training.recipe import Recipe, give_notices, read_recipe
from trash_agents.training.run_folder import PICTURE_MARK, History, RunFolder, csv_bytes, versions
from trash_agents.training.scoring import score_of
from trash_agents.training.trainer import Trainer, pick_device, schedule
from trash_env.errors import InputError
from trash_env.support.files import write_atomically
from trash_env.support.threads import thread_count

_METRICS_MARK = b"steps"
"""No more of the heading, which a spreadsheet may save with other separators."""
_COMPILER = "numba:compiler_lock"


class Run:
    """A trainer and the folder that it saves to."""

    def __init__(self, recipe: Recipe, folder: RunFolder) -> None:
        self.recipe, self.folder = recipe, folder
        self.digests = digests(opponents_of(recipe))
        self.trainer = trainer_for(recipe)
        self.updates = math.ceil(recipe.steps / self.trainer.steps_per_update)
        self.history = History()
        against = recipe.progress.against
        # A file is read once, so that the whole curve is against one opponent even if it is replaced.
        is_file = recipe.progress.points and policy_path(against)
        self._against = load(against, recipe.rules) if is_file else against
        self._board: SummaryWriter | None = None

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
        with _stop_requests() as stop, self._logging():
            if due and not history.points:
                self._measure({})
            saved_at = time.monotonic()
            while history.updates < self.updates and not stop.is_set():
                losses = self._update()
                self._log({f"train/{name}": loss for name, loss in losses.items()})
                self._keep_policy_if_due()
                if history.updates in due:
                    self._measure(losses)
                if time.monotonic() - saved_at >= progress.checkpoint_seconds:
                    self._save_checkpoint()
                    with self.folder.dispensable(self.folder.policy):
                        self._policy_file().write(self.folder.policy)
                    saved_at = time.monotonic()
                on_progress(history.updates / self.updates)
            self._save_checkpoint()
            with self.folder.needed():
                self._policy_file().write(self.folder.policy)
        if history.points:
            from trash_agents.training.plots import learning_curve  # matplotlib is slow to import

            picture = learning_curve(history.points, self.recipe.rules, progress.against)
            self.folder.replace_if_possible(self.folder.curve, PICTURE_MARK, picture)
        if history.updates < self.updates:
            raise KeyboardInterrupt

    def _keep_policy_if_due(self) -> None:
        every, steps = self.recipe.progress.keep_every, self._steps()
        if every and steps // every > (steps - self.trainer.steps_per_update) // every:
            with self.folder.needed():
                self._policy_file().write(self.folder.kept_policy(steps))

    def _set_aside_points_against_another(self) -> None:
        """A curve has one opponent. If that has changed, the points so far move to a file of their own."""
        history, against = self.history, self.recipe.progress.against
        earlier = read_recipe(self.folder.config).progress.against
        known = digests([against, earlier])
        recorded = None if is_factory(earlier) else history.against
        if (recorded or identity(earlier, known)) == identity(against, known):
            history.against = identity(against, known)
            return
        names = (self.folder.path / f"metrics-{number}.csv" for number in itertools.count(1))
        kept = write_atomically(next(name for name in names if not name.exists()), csv_bytes(history.points))
        give_notices(
            [f"{against} is not the opponent of the learning curve so far. That curve is kept in {kept}."]
        )
        history.points = []
        self.folder.save_checkpoint(self.trainer.checkpoint(), history)
        self.folder.replace_if_possible(self.folder.metrics, _METRICS_MARK, None)
        self.folder.replace_if_possible(self.folder.curve, PICTURE_MARK, None)

    def _steps(self) -> int:
        return self.history.updates * self.trainer.steps_per_update

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        with self.folder.dispensable(self.folder.tensorboard):
            # TensorBoard drops whatever a killed run logged after its last checkpoint.
            self._board = SummaryWriter(str(self.folder.tensorboard), purge_step=self._steps() + 1)
        try:
            yield
        finally:
            if self._board:
                with self.folder.dispensable(self.folder.tensorboard):
                    self._board.close()

    def _log(self, scalars: dict[str, float]) -> None:
        if self._board:
            with self.folder.dispensable(self.folder.tensorboard):
                for name, value in scalars.items():
                    self._board.add_scalar(name, value, self._steps())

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
        info, weights = self.trainer.info.model_copy(update={"training": training}), self.trainer.weights()
        if self.recipe.rule_list and self.recipe.trainer == "lookahead":
            # In half precision its JavaScript file is half the size, and still plays exactly as it does.
            weights = {name: each.astype(np.float16).astype(np.float32) for name, each in weights.items()}
        return PolicyFile(info, weights)

    def _measure(self, losses: dict[str, float]) -> None:
        rules, progress = self.recipe.rules, self.recipe.progress
        matches = progress.matches or default_luck_free_matches(rules) // 5
        score = score_of(policy_of(self._policy_file(), rules), self.recipe, self._against, matches)
        point = {"steps": self._steps(), "seconds": round(self.history.seconds, 2)}
        self.history.points.append(point | score._asdict() | losses)
        self.history.against = identity(progress.against, self.digests)
        self._log({"curve/score": score.score})

    def _save_checkpoint(self) -> None:
        """It comes before the policy, which could not be resumed without one."""
        with self.folder.needed():
            self.folder.save_checkpoint(self.trainer.checkpoint(), self.history)
        if self.history.points:
            self.folder.replace_if_possible(
                self.folder.metrics, _METRICS_MARK, csv_bytes(self.history.points)
            )


@contextlib.contextmanager
def borrowing_torch(recipe: Recipe) -> Iterator[None]:
    """Set torch up for training, and give back the caller's settings and global generators afterwards."""
    threads, python, numpy = torch.get_num_threads(), random.getstate(), np.random.get_state(legacy=False)
    kind, dtype = pick_device(recipe.device).type, torch.get_default_dtype()
    kind, gpus = ("cuda", range(0)) if kind == "cpu" else (kind, range(getattr(torch, kind).device_count()))
    try:
        with torch.random.fork_rng(gpus, device_type=kind), torch.inference_mode(False), torch.enable_grad():
            torch.set_default_dtype(torch.float32)
            torch.set_num_threads(thread_count(recipe.threads))
            yield
    except (MemoryError, RuntimeError) as error:
        # torch has no class of error for the CPU's memory.
        if isinstance(error, RuntimeError) and "memory" not in str(error):
            raise
        raise InputError("Out of memory. Lower batch_size, games, horizon or the network's size.") from error
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
        random.setstate(python)
        np.random.set_state(numpy)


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
