"""From a name, a path or an object to a policy."""

import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from trash_agents.bots import BOTS, Bot, overlooking
from trash_agents.extras import require
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import POLICY_IN_RUN, PolicyFile, is_onnx, policy_in
from trash_agents.network.shipped import hard_file
from trash_agents.players.sb3_zip import Sb3Zip, is_from_torch
from trash_agents.players.spaces import rules_of_model, takes_rules
from trash_env.errors import InputError
from trash_env.policy import Policy, check_rules, has_act, is_built_in
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.files import PathLike, is_file, names_a_file, user_path
from trash_env.support.settings import canonical, choose

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from torch.nn import Module

Player: TypeAlias = "Policy | PathLike | BaseAlgorithm | Module | Resolved"

NAMES = (*BOTS, "solver", "hard")

FACTORY = re.compile(r"[^\W\d][\w.]+:[^\W\d][\w.]*")


@dataclass(frozen=True)
class Resolved:
    """A player that has been found and read, and has no table yet."""

    name: str
    source: Any
    """A bot's name, a `PolicyFile`, an `Sb3Zip`, a model, an object with `act`, or a factory of those two."""
    rules: Rules | None = None
    """Those that it says it plays."""
    path: Path | None = None

    @property
    def table_sizes(self) -> tuple[int, ...]:
        """Only of a network that takes the rules as an input. It plays any rules at tables of these sizes."""
        if isinstance(self.source, PolicyFile):
            return self.source.info.table_sizes
        shape = getattr(getattr(self.source, "observation_space", None), "shape", None)
        shape = self.source.observation_shape if isinstance(self.source, Sb3Zip) else shape
        return (self.rules.players,) if self.rules and shape and takes_rules(shape, self.rules) else ()

    def rules_to_play(self, rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
        """The rules asked for, or else its own, or else classic."""
        return make_rules((self.rules or "classic") if rules is None else rules, **options)

    def network(self, rules: Rules, *, scaled_rewards_only: bool = False) -> PolicyFile | None:
        """Its policy file, if it is a `PolicyFile` or a zip: playing `rules`, unless they are its input."""
        if isinstance(self.source, Sb3Zip):
            return self.source.policy_file(rules, scaled_rewards_only)
        if isinstance(self.source, PolicyFile):
            return self.source if self.table_sizes else self.source.playing(rules)
        return None

    def check_rules(self, rules: Rules) -> None:
        if not self.table_sizes:
            is_users = has_act(self.source) and not is_built_in(self.source)
            check_rules(self.name, self.rules, rules, fits_any_table=is_users)
        elif rules.players not in self.table_sizes:
            sizes = " or ".join(map(str, self.table_sizes))
            raise InputError(f"{self.name} is for {sizes} players, and the table has {rules.players}.")


def load(
    player: Player,
    rules: RulesLike | None = None,
    seed: int | None = None,
    *,
    overlooks: float = 0.0,
    **options: Any,
) -> Policy:
    """The policy that a bot's name, a policy file, a run folder or `package.module:factory` stands for.

    A MaskablePPO model, its zip, and a torch module from features to logits are players too.
    `rules` are by default those that the player records, and else `classic`.
    With `overlooks`, the player misses a usable discard with that chance, unless it would finish its layout.
    """
    found = resolve(player)
    in_force = found.rules_to_play(rules, options)
    return overlooking(_policy(found, in_force, seed), in_force, overlooks, seed)


def resolve(player: Player) -> Resolved:
    """Find and read a player. This imports a factory's module, but does not call the factory."""
    if isinstance(player, Resolved):
        return player
    if _plays(player):
        return _from_object(type(player).__name__, player)
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class. Give an object of it: {player.__name__}().")
    if not isinstance(player, str | os.PathLike):
        raise InputError(
            "A player is a name, a path, a model, or an object with act(observations, masks); "
            f"{type(player).__name__} is none of these."
        )
    name = os.fspath(player)
    if path := policy_path(player):
        return Resolved(name, *_read(path), path)
    if FACTORY.fullmatch(name):
        return _from_object(name, _imported(name))
    known = choose(name, NAMES, "player")
    return Resolved(name, hard_file() if known == "hard" else known)


def rules_of(player: Player) -> Rules | None:
    """The rules that a player says that it plays."""
    return resolve(player).rules


def is_model(player: object) -> bool:
    """Whether it is of torch or Stable-Baselines3. Whoever has such a model has imported them."""
    kinds = (("torch.nn", "Module"), ("stable_baselines3.common.base_class", "BaseAlgorithm"))
    return any(isinstance(player, getattr(sys.modules.get(module), name, ())) for module, name in kinds)


def policy_path(player: PathLike) -> Path | None:
    """The policy file that `player` names, or None if it is no path. A bot's name wins over a folder's."""
    if isinstance(player, str) and canonical(player) in map(canonical, NAMES):
        return None
    path = user_path(player)
    # Stable-Baselines3 loads `model` from model.zip.
    if not (is_file(path) or is_file(path / POLICY_IN_RUN)) and is_file(zipped := Path(f"{path}.zip")):
        return zipped
    if not names_a_file(player, NAMES) or (FACTORY.fullmatch(str(player)) and not os.path.lexists(path)):
        return None
    return policy_in(player)


def _plays(player: object) -> bool:
    return not isinstance(player, type) and (is_model(player) or has_act(player))


def _from_object(name: str, player: object) -> Resolved:
    own = (is_model(player) and rules_of_model(player)) or getattr(player, "rules", None)
    return Resolved(name, player, own if isinstance(own, Rules) else None)


def _read(path: Path) -> tuple[Any, Rules | None]:
    if is_from_torch(path):
        archive = Sb3Zip(path)
        return archive, archive.rules
    if not is_onnx(path):
        file = PolicyFile.read(path)
        return file, file.info.rules
    require("onnx", "An ONNX policy")
    from trash_agents.network.onnx_player import OnnxPolicy

    exported = OnnxPolicy.read(path)
    return exported, exported.rules


def _imported(name: str) -> object:
    # Last, so that no file in the current folder shadows an installed package.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{name} cannot be imported: {error}.") from None
    if not (callable(found) or _plays(found)):
        raise InputError(f"{name} is neither a player nor a function that makes one.")
    return found


def _policy(found: Resolved, rules: Rules, seed: int | None) -> Policy:
    found.check_rules(rules)
    source = found.source
    if file := found.network(rules):
        return policy_of(file, rules)
    if is_model(source):
        from trash_agents.players.live import live_player, plays_itself

        return source if plays_itself(source, rules) else live_player(source, rules)
    if _plays(source):
        return source
    if callable(source):
        return _policy(_made_by(found, rules, seed), rules, seed)
    if source == "solver":
        from trash_agents.solver import SolverPolicy

        return SolverPolicy(rules)
    return Bot(source, rules, seed)


def _made_by(factory: Resolved, rules: Rules, seed: int | None) -> Resolved:
    """Call the factory with whichever of `rules` and `seed` it takes."""
    try:
        signature = inspect.signature(factory.source)
        takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        offered = {"rules": rules, "seed": seed}
        arguments = {key: value for key, value in offered.items() if takes_any or key in signature.parameters}
        signature.bind(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{factory.name} must be callable with at most `rules` and `seed`: {error}."
        ) from None
    if not _plays(player := factory.source(**arguments)):
        raise InputError(f"{factory.name} must return an object with act(observations, masks).")
    return _from_object(factory.name, player)
