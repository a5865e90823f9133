"""The computer's seats, in the browser and in the terminal."""

import hashlib
import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

import trash_agents
from trash_agents.bots import LEVELS
from trash_agents.network.policy_file import POLICY_IN_RUN
from trash_agents.players.loading import Resolved, resolve
from trash_env import Game, InputError, Policy, Rules
from trash_env.policy import ask

KEPT_POLICIES = 24


class HardPlayer(NamedTuple):
    """Whose policy plays as Hard."""

    name: str | None = None
    """None for the shipped one."""
    digest: str = ""
    """Of its file, because a run that is trained again keeps its name."""


class Computers:
    """Easy, Medium and Hard under any rules. All are the shipped policy, unless `hard_file` is Hard."""

    def __init__(self, hard_file: str | None = None) -> None:
        self.hard_file = hard_file
        self.hard = resolve("hard" if hard_file is None else hard_file)
        self.hard_player = HardPlayer() if hard_file is None else _identified(self.hard)
        self._policies: OrderedDict[tuple[str, Rules], Policy] = OrderedDict()
        self._loading = threading.Lock()

    def loaded(self, level: str, rules: Rules) -> Policy | None:
        """The policy, if it can be had without waiting."""
        return self._policies.get((level, rules))

    def load(self, level: str, rules: Rules) -> Policy:
        """The policy, ready to answer at once. Loading it may take seconds."""
        with self._loading:
            policy = self.loaded(level, rules) or self._tried_out(level, rules)
            self._policies[level, rules] = policy
            self._policies.move_to_end((level, rules))
            if len(self._policies) > KEPT_POLICIES:
                self._policies.popitem(last=False)
            return policy

    def _tried_out(self, level: str, rules: Rules) -> Policy:
        own_file = self.hard_file if level == "hard" else None
        try:
            policy = trash_agents.load(self.hard if own_file else "hard", rules, overlooks=LEVELS[level])
            choose_move(policy, Game(rules, seed=0), seed=0)  # compiles what the policy needs
        except InputError as error:
            if own_file is None:
                raise
            raise InputError(f"The policy given with --hard cannot play {rules}. {error}") from None
        return policy


def _identified(player: Resolved) -> HardPlayer:
    if player.path is None:
        return HardPlayer(player.name)
    path = player.path.absolute()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    # A run's folder alone, such as "classic", would read as the rules.
    folder = path.parent.resolve()
    name = f"{folder.parent.name}/{folder.name}" if path.name == POLICY_IN_RUN else path.name
    return HardPlayer(name, digest)


def choose_move(policy: Policy, game: Game, seed: int) -> int:
    """The policy's decision. Its luck comes from the seed and the move number, so Undo changes nothing."""
    seen = game.observe()
    digest = hashlib.blake2b(f"{seed} {len(game.moves)}".encode(), digest_size=8).digest()
    noise = np.array([int.from_bytes(digest)], np.uint64)
    legal_bits = np.array([sum(1 << move for move in game.legal_moves())], np.int64)
    observations, masks = seen["observation"][None], seen["action_mask"][None]
    return int(ask(policy, observations, masks, legal_bits, noise, game.names[game.seat])[0])
