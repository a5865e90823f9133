"""The lookahead trainer: value learning from self-play, and a policy taught by one step of lookahead."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import torch

from trash_agents.network.compiled import CompiledLookahead
from trash_agents.network.features import (
    FeatureSpec,
    score_features,
    seat_features,
    slot_features,
)
from trash_agents.network.folding import LARGEST, round_features, with_rules
from trash_agents.network.models import LookaheadNetwork
from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.policy_file import PolicyFile
from trash_agents.network.torch_ops import TorchOps
from trash_agents.network.values import MatchValues, NetworkValues
from trash_agents.players.loading import load
from trash_agents.training.recipe import SELF, Recipe, lookahead_info
from trash_agents.training.rollout import MatchValue, SelfPlay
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
from trash_env.core.state import new_states
from trash_env.policy import Policy
from trash_env.rules import Rules, make_rules
from trash_env.support.arrays import Floats, Ints
from trash_env.support.settings import canonical

# The chance of a seat that has not finished first, in `_even_match`.
_FINISHES_LATER = 0.3
# A lone player's errors are in turns, and would drown those of the other tables.
_LONE_WEIGHT = 0.1


class _Examples(NamedTuple):
    """The network's inputs and targets, one row a step, at tables of one size."""

    seats: Floats
    slots: Floats
    score: Floats
    rules: Floats
    can_tie: Floats
    targets: Floats
    regrets: Floats


class LookaheadTrainer:
    def __init__(self, recipe: Recipe) -> None:
        self.settings, self.seed = recipe.lookahead, recipe.seed
        self.info = lookahead_info(recipe)
        self.device = pick_device(recipe.device)
        self.parameters = self._initial_parameters()
        self.optimiser = self._optimiser()
        weights = recipe.rule_weights()
        rule_sets = sorted(weights, key=lambda rules: rules.players)
        self._ends = np.cumsum([weights[rules] for rules in rule_sets])
        self._drawn_sets = min(self.settings.rule_sets, self.settings.games) if len(weights) > 1 else 1
        games = self.settings.games // self._drawn_sets
        self.steps_per_update = self._drawn_sets * games * self.settings.horizon
        # Every set of rules has games of its own, which wait until it is drawn again.
        self.states = np.concatenate([new_states(games, rules) for rules in rule_sets])
        self._self_plays = [
            SelfPlay(rules, self.settings, [self._opponent(name, rules) for name in recipe.opponents], states)
            for rules, states in zip(rule_sets, np.split(self.states, len(weights)), strict=True)
        ]

    def update(self, number: int, rate: float) -> dict[str, float]:
        random = np.random.default_rng([self.seed, 1, number])
        self.optimiser.param_groups[0]["lr"] = rate * self.settings.learning_rate
        file, groups = PolicyFile(self.info, self.weights()), []
        for _, same_size in itertools.groupby(self._drawn(random), lambda games: games.rules.players):
            played = [self._play(games, file, random) for games in same_size]
            groups.append(_Examples(*map(np.concatenate, zip(*played, strict=True))))
        batches = max(1, self.steps_per_update // self.settings.batch_size)
        orders = [np.array_split(random.permutation(len(group.seats)), batches) for group in groups]
        totals = dict.fromkeys(("round_loss", "policy_loss"), 0.0)
        for batch in zip(*orders, strict=True):
            self.optimiser.zero_grad()
            for group, rows in zip(groups, batch, strict=True):
                share = len(group.seats) / self.steps_per_update
                share *= _LONE_WEIGHT if len(groups) > 1 and group.seats.shape[1] == 1 else 1
                losses = {name: share * loss for name, loss in self._losses(group, rows).items()}
                torch.autograd.backward(list(losses.values()))
                for name, loss in losses.items():
                    totals[name] += loss.item() / batches
            self.optimiser.step()
        return totals

    def weights(self) -> dict[str, Floats]:
        return {name: to_numpy(tensor) for name, tensor in self.parameters.items()}

    def checkpoint(self) -> Tensors:
        return learning_tensors(self.parameters, self.optimiser) | game_tensors(self.states)

    def restore(self, saved: Tensors) -> None:
        restore_learning(saved, self.parameters, self.optimiser)
        restore_games(saved, self.states)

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

    def _opponent(self, name: str, rules: Rules) -> Policy | None:
        return None if canonical(name) == SELF else load(name, rules, self.seed)

    def _drawn(self, random: np.random.Generator) -> list[SelfPlay]:
        """By their weights, one from each stretch of the list, so that no size of table is left out."""
        if len(self._self_plays) == 1:
            return self._self_plays
        places = (np.arange(self._drawn_sets) + random.random(self._drawn_sets)) / self._drawn_sets
        return [self._self_plays[index] for index in np.searchsorted(self._ends, places * self._ends[-1])]

    def _play(self, games: SelfPlay, file: PolicyFile, random: np.random.Generator) -> _Examples:
        rules, spec = games.rules, FeatureSpec.of(games.rules, self.info.edition > 1)
        file = file.playing(rules)
        outcomes = CompiledLookahead(file.weights, spec, rules.can_tie).outcomes
        seen, learners, targets, regrets = games.play(outcomes, self._match(file), random)
        spec = spec._replace(bins=LARGEST.bins) if self.info.table_sizes else spec
        return _Examples(
            seat_features(seen, spec, learners),
            slot_features(seen, spec),
            score_features(seen, spec),
            np.tile(round_features(rules), (len(seen), 1)),
            np.full((len(seen), 1, 1), rules.can_tie, np.float32),
            targets,
            regrets,
        )

    def _match(self, file: PolicyFile) -> MatchValue | None:
        """What the match is worth after each outcome of the round, if the policy is to play for that."""
        rules = file.info.rules
        if not self.info.sees_score or rules.players == 1:
            return None
        if not self.info.table_sizes:
            return NetworkValues(LookaheadPolicy(file, rules)).from_outcomes
        if rules.players == 2 and not rules.can_tie:  # whatever the score, the round is all there is to win
            return None
        match = _even_match(rules.players, rules.shrink, rules.can_tie)
        return functools.partial(match.from_outcomes, shorter_by=rules.last_layout - 1)

    def _losses(self, examples: _Examples, rows: Ints) -> dict[str, torch.Tensor]:
        seats, can_tie, targets = self._rows(rows, examples.seats, examples.can_tie, examples.targets)
        network, alone = self._network(examples, rows), seats.shape[1] == 1
        trunk = network.trunk(seats)
        outcomes = network.lone_outcomes(trunk) if alone else network.round_outcomes(seats, trunk, can_tie)
        losses = {"round_loss": (outcomes - targets).square().mean()}

        choices = np.flatnonzero(np.isfinite(examples.regrets[rows]).any(axis=1))
        if len(rows := rows[choices]):
            slots, score, regrets = self._rows(rows, examples.slots, examples.score, examples.regrets)
            # Detached: the policy's far larger errors would drown those of the value.
            mover = seats[choices, 0], trunk.detach()[choices, 0]
            logits, legal = self._network(examples, rows).logits(*mover, slots, score), regrets.isfinite()
            # Up to a constant, logits copy the regrets: small ones in proportion, large ones by their log.
            errors = (logits + torch.asinh(regrets.nan_to_num() / self.settings.fine_gap)) * legal
            centred = errors - errors.sum(1, keepdim=True) / legal.sum(1, keepdim=True)
            losses["policy_loss"] = (centred.square() * legal).sum(1).mean()
        return losses

    def _rows(self, rows: Ints, *arrays: Floats) -> list[torch.Tensor]:
        return [self._tensor(array[rows]) for array in arrays]

    def _network(self, examples: _Examples, rows: Ints) -> LookaheadNetwork:
        weights, players = self.parameters, examples.seats.shape[1]
        if self.info.table_sizes:
            weights = with_rules(weights, self._tensor(examples.rules[rows]), players)
        return LookaheadNetwork(TorchOps(), weights)


@functools.cache
def _even_match(players: int, shrink: bool, can_tie: bool) -> MatchValues:
    """A match in which every seat is as likely to win each round.

    That is enough to tell which rival is nearest to winning. The network's own values of every deal would
    cost more, for each set of rules in each update, than the play itself.
    """
    even = np.array([1 / players, can_tie * _FINISHES_LATER * (1 - 1 / players)], np.float32)
    rules = make_rules(players=players, shrink=shrink, last_turn=can_tie)
    return MatchValues(rules, lambda sizes: np.tile(even, (*sizes.shape, 1)))
