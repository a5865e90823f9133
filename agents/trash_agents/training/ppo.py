"""The MaskablePPO trainer: one learner's seat against bots, frozen copies of itself, or a mix."""

import functools

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from trash_agents.network.folding import with_rules_apart
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.players.loading import load
from trash_agents.players.sb3_weights import actor_weights
from trash_agents.sb3 import RankPolicy, VecEnv
from trash_agents.sb3.rank_policy import ignore_rules_at_first
from trash_agents.sb3.vec_env import learners_of
from trash_agents.training.recipe import SELF, Recipe, ppo_info
from trash_agents.training.trainer import (
    Tensors,
    game_tensors,
    learning_tensors,
    part_of,
    pick_device,
    restore_games,
    restore_learning,
    under,
)
from trash_env.core.seeds import game_seeds
from trash_env.opponents.task import Opponent
from trash_env.policy import policies_for
from trash_env.rules import make_rules
from trash_env.support.arrays import Floats
from trash_env.support.settings import canonical

# Most entries of a raw observation lie between 0 and 4.
_INPUT_SCALE = 0.25


class _Scaled(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations * _INPUT_SCALE


class PpoTrainer:
    def __init__(self, recipe: Recipe) -> None:
        self.rule_sets, self.settings, self.seed = list(recipe.rule_weights()), recipe.ppo, recipe.seed
        settings = self.settings
        self.steps_per_update = settings.games * settings.horizon
        self.info, self.device = ppo_info(recipe), pick_device(recipe.device)

        # Each name fills as many places as there are frozen copies, so that all names are met equally often.
        names = [name for name in recipe.opponents for _ in range(settings.frozen_copies)]
        players = {
            name: policies_for(self.rule_sets, functools.partial(load, name, seed=self.seed))
            for name in recipe.opponents
            if canonical(name) != SELF
        }
        envs = self._envs = _envs(recipe)
        self.learners = learners_of(envs)
        scaling = {"features_extractor_class": _Scaled} if settings.encoding == "raw" else {}

        self._learning_rate = settings.learning_rate
        self._seed_generators(0, 0)
        self.model = MaskablePPO(
            RankPolicy if settings.policy == "rank" else "MlpPolicy",
            envs,
            learning_rate=lambda _: self._learning_rate,
            n_steps=settings.horizon,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            policy_kwargs={"net_arch": list(settings.hidden), **scaling},
            device=self.device,
        )
        self.model.set_logger(Logger(None, []))
        if self.info.table_sizes and settings.policy == "mlp":
            policy = self.model.policy
            ignore_rules_at_first([*policy.mlp_extractor.policy_net, policy.action_net][0])
        self._opponents: list[Opponent] = [players.get(name, ()) for name in names]
        self._frozen: dict[int, dict[str, Floats]] = {}
        """The weights in each place of "self"."""
        self._freeze({place: self.weights() for place, name in enumerate(names) if name not in players})

    def update(self, number: int, rate: float) -> dict[str, float]:
        self._seed_generators(1, number)
        self._learning_rate = rate * self.settings.learning_rate
        self.model.learn(self.steps_per_update, log_interval=10**9, reset_num_timesteps=False)
        freezes, rest = divmod(number + 1, self.settings.freeze_every)
        if not rest:
            places = list(self._frozen)[freezes % self.settings.frozen_copies :: self.settings.frozen_copies]
            self._freeze(dict.fromkeys(places, self.weights()))
        logged = self.model.logger.name_to_value
        names = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl")
        return {name: float(logged[f"train/{name}"]) for name in names}

    def weights(self) -> dict[str, Floats]:
        weights = actor_weights(self.model.policy.state_dict(), self.settings.policy)
        if self.settings.encoding == "raw":
            weights["layer0.weight"] *= _INPUT_SCALE
        return with_rules_apart(weights, self.settings.policy) if self.info.table_sizes else weights

    def checkpoint(self) -> Tensors:
        saved = learning_tensors(dict(self.model.policy.named_parameters()), self.model.policy.optimizer)
        for place, weights in self._frozen.items():
            saved |= under(f"frozen:{place}", weights)
        if self.learners.dealt:
            saved |= game_tensors(self.learners.states) | under("learners", self.learners.arrays())
            saved["ppo/observations"] = self.model._last_obs
            saved["ppo/episode_starts"] = self.model._last_episode_starts
        return saved

    def restore(self, saved: Tensors) -> None:
        restore_learning(saved, dict(self.model.policy.named_parameters()), self.model.policy.optimizer)
        if "ppo/observations" in saved:
            restore_games(saved, self.learners.states)
            for name, array in self.learners.arrays().items():
                array[:] = saved[f"learners/{name}"]
            # Each next deal then follows on from its game's own seed, and not from a fresh one.
            self.learners.dealt = self._envs._games._has_begun = True
            # With these set, `learn` goes on with the games instead of dealing the first ones again.
            self.model._last_obs = saved["ppo/observations"]
            self.model._last_episode_starts = saved["ppo/episode_starts"]
        self._freeze({place: part_of(saved, f"frozen:{place}") for place in self._frozen})

    def _freeze(self, copies: dict[int, dict[str, Floats]]) -> None:
        """Put these weights in their places, and seat every opponent anew."""
        self._frozen |= copies
        for place, weights in copies.items():
            file = PolicyFile(self.info, weights)
            self._opponents[place] = policies_for(self.rule_sets, functools.partial(policy_of, file))
        self.learners.replace_opponents(self._opponents)

    def _seed_generators(self, *labels: int) -> None:
        """Stable-Baselines3 draws from the global generators."""
        seed = int(np.random.SeedSequence([self.seed, *labels]).generate_state(1)[0])
        np.random.seed(seed)
        # torch.manual_seed reaches the GPUs too, which a run on the CPU does not give back.
        (torch.default_generator.manual_seed if self.device.type == "cpu" else torch.manual_seed)(seed)


def _envs(recipe: Recipe) -> VecEnv:
    """The learner's games. The trainer seats their opponents."""
    settings, weights = recipe.ppo, recipe.rule_weights()
    of_any_size = settings.one_round and any(rules.shrink for rules in weights)
    episode = {"shrink": False, "rounds_to_win": None} if settings.one_round else {}
    rule_sets = [make_rules(rules, **episode) for rules in weights]
    envs = VecEnv(
        settings.games,
        rule_sets if recipe.rule_list else rule_sets[0],
        rule_weights=list(weights.values()),
        illegal="raise",
        encoding=settings.encoding,
        reward=settings.reward,
        skip_forced=settings.skip_forced,
        mixed_layouts=of_any_size and settings.mixed_layouts,
    )
    if of_any_size and not settings.mixed_layouts:
        learners_of(envs).fix_layouts_by_game()
    # Not seed + i, under which runs with neighbouring seeds would share most of their games.
    first = int(np.random.SeedSequence(recipe.seed).generate_state(1, np.uint64)[0])
    envs.seed(game_seeds(first, settings.games).tolist())
    return envs
