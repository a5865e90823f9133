"""The lookahead trainer: value learning from self-play, and a policy taught by one step of lookahead."""

import numpy as np
import torch

from trash_agents.network.compiled import CompiledLookahead
from trash_agents.network.features import FeatureSpec, score_features, seat_features, slot_features
from trash_agents.network.models import LookaheadNetwork
from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.policy_file import PolicyFile
from trash_agents.network.torch_ops import TorchOps
from trash_agents.network.values import NetworkValues
from trash_agents.players.loading import load
from trash_agents.training.recipe import SELF, Recipe, lookahead_info
from trash_agents.training.rollout import Samples, SelfPlay
from trash_agents.training.soap import Soap
from trash_agents.training.trainer import (
    Optimiser,
    Tensors,
    game_tensors,
    learning_tensors,
    pick_device,
    restore_games,
    restore_learning,
    to_numpy,
)
from trash_env.support.arrays import Floats
from trash_env.support.settings import canonical


class LookaheadTrainer:
    def __init__(self, recipe: Recipe) -> None:
        self.rules, self.settings, self.seed = recipe.rules, recipe.lookahead, recipe.seed
        self.steps_per_update = self.settings.games * self.settings.horizon
        self.info = lookahead_info(recipe)
        self.device = pick_device(recipe.device)
        self.spec = FeatureSpec.of(self.rules, self.rules)
        self.parameters = self._initial_parameters()
        self.network = LookaheadNetwork(TorchOps(), self.parameters, self.rules)
        self.optimiser = self._optimiser()
        opponents = [
            None if canonical(name) == SELF else load(name, self.rules, self.seed)
            for name in recipe.opponents
        ]
        self.self_play = SelfPlay(self.rules, self.settings, opponents)

    def update(self, number: int, rate: float) -> dict[str, float]:
        random = np.random.default_rng([self.seed, 1, number])
        self.optimiser.param_groups[0]["lr"] = rate * self.settings.learning_rate
        weights, match = self.weights(), None
        if self.info.sees_score:
            match = NetworkValues(LookaheadPolicy(PolicyFile(self.info, weights), self.rules))
        outlooks = CompiledLookahead(weights, self.spec, self.rules).outlooks
        samples = self.self_play.play(outlooks, match, random)
        batches = max(1, len(samples.targets) // self.settings.batch_size)
        totals = dict.fromkeys(("round_loss", "policy_loss"), 0.0)
        for rows in np.array_split(random.permutation(len(samples.targets)), batches):
            losses = self._losses(samples.take(rows))
            self.optimiser.zero_grad()
            torch.autograd.backward(list(losses.values()))
            self.optimiser.step()
            for name, loss in losses.items():
                totals[name] += loss.item() / batches
        return totals

    def weights(self) -> dict[str, Floats]:
        return {name: to_numpy(tensor) for name, tensor in self.parameters.items()}

    def checkpoint(self) -> Tensors:
        return learning_tensors(self.parameters, self.optimiser) | game_tensors(self.self_play.states)

    def restore(self, saved: Tensors) -> None:
        restore_learning(saved, self.parameters, self.optimiser)
        restore_games(saved, self.self_play.states)

    def _initial_parameters(self) -> dict[str, torch.Tensor]:
        random = np.random.default_rng([self.seed, 0])
        parameters = {}
        for name, shape in self.info.shapes().items():
            spread = 0.0 if name.endswith("bias") else shape[0] ** -0.5 * (0.1 if shape[1] <= 2 else 1.0)
            parameters[name] = self._tensor(
                random.normal(0, spread, shape).astype(np.float32)
            ).requires_grad_()
        return parameters

    def _optimiser(self) -> Optimiser:
        if self.settings.optimiser == "soap":
            return Soap(self.parameters.values())
        return torch.optim.Adam(self.parameters.values(), betas=(0.9, 0.99), eps=1e-10, fused=True)

    def _tensor(self, array: Floats) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def _losses(self, samples: Samples) -> dict[str, torch.Tensor]:
        seats = self._tensor(seat_features(samples.observations, self.spec, samples.learners))
        trunk = self.network.trunk(seats)
        errors = self.network.round_outlook(seats, trunk) - self._tensor(samples.targets)
        losses = {"round_loss": errors.square().mean()}

        rows = np.flatnonzero(np.isfinite(samples.gaps).any(axis=1))
        if len(rows):
            slots = self._tensor(slot_features(samples.observations[rows], self.spec))
            score = self._tensor(score_features(samples.observations[rows], self.rules))
            # Detached: the policy's far larger errors would drown those of the value.
            logits = self.network.logits(seats[rows, 0], trunk.detach()[rows, 0], slots, score)
            gaps = self._tensor(samples.gaps[rows])
            legal = gaps.isfinite()
            # Up to a constant, logits copy the gaps: small ones in proportion, large ones by their logarithm.
            errors = (logits + torch.asinh(gaps.nan_to_num() / self.settings.fine_gap)) * legal
            centred = errors - errors.sum(1, keepdim=True) / legal.sum(1, keepdim=True)
            losses["policy_loss"] = (centred.square() * legal).sum(1).mean()
        return losses
