"""From a name or a path to a policy."""

import inspect
import logging
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from trash_agents.bots import BOTS, Bot, overlooking
from trash_agents.extras import require
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import POLICY_IN_RUN, PolicyFile, is_onnx, policy_in
from trash_agents.network.shipped import hard_file, mention_stand_in
from trash_agents.players.factories import import_beside, let_other_processes_unpickle
from trash_agents.players.sb3_zip import is_zip, read_sb3_zip, rules_in_zip
from trash_agents.players.spaces import rules_of_model
from trash_env.errors import InputError
from trash_env.policy import Policy, checked_policy, has_act
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.files import PathLike, is_file, names_a_file, user_path
from trash_env.support.settings import canonical, choose

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from torch.nn import Module

    from trash_agents.network.onnx_player import OnnxPolicy

Player: TypeAlias = "Policy | PathLike | BaseAlgorithm | Module"

NAMES = (*BOTS, "solver", "hard")

FACTORY = re.compile(r"([^\W\d][\w.]+):([^\W\d][\w.]*)")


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
    `rules` are by default those recorded in a file, and else `classic`.
    With `overlooks`, the player misses a usable discard with that chance; it may be any object with `act`.
    """
    in_force = make_rules((rules_of(player) or "classic") if rules is None else rules, **options)
    is_object = has_act(player) or is_model(player)
    policy = _from_object(player, in_force) if is_object else _named(cast(PathLike, player), in_force, seed)
    return overlooking(policy, in_force, overlooks, seed)


def rules_of(player: Player) -> Rules | None:
    """The rules that a policy, a policy file or a run folder says that it plays."""
    if is_model(player) and (recorded := rules_of_model(player)):
        return recorded
    is_object = has_act(player) or is_model(player)
    own = getattr(player, "rules", None) if is_object else recorded_rules(cast(PathLike, player))
    return own if isinstance(own, Rules) else None


def is_model(player: object) -> bool:
    """Whether it is of torch or Stable-Baselines3. Whoever has such a model has imported them."""
    kinds = (("torch.nn", "Module"), ("stable_baselines3.common.base_class", "BaseAlgorithm"))
    return any(isinstance(player, getattr(sys.modules.get(module), name, ())) for module, name in kinds)


def _from_object(player: Any, rules: Rules) -> Policy:
    if has_act(player):
        return checked_policy(player, rules)
    from trash_agents.players.live import live_player

    live = live_player(player, rules)
    mention_other_rules(type(player).__name__, live.info.training_rules, rules)
    return live


def _named(player: PathLike, rules: Rules, seed: int | None) -> Policy:
    if path := policy_path(player):
        return _from_file(path, rules)
    if factory := FACTORY.fullmatch(str(player)):
        return _from_factory(factory[1], factory[2], rules, seed)
    name = choose(player, NAMES, "player")
    if name == "hard":
        mention_stand_in(rules)
        return policy_of(hard_file(rules), rules)
    if name == "solver":
        from trash_agents.solver import SolverPolicy

        return SolverPolicy(rules)
    return Bot(name, rules, seed)


def policy_path(player: PathLike) -> Path | None:
    """The policy file that `player` names, or None if it is no path. A bot's name wins over a folder's."""
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class. Give an object of it: {player.__name__}().")
    if not isinstance(player, str | os.PathLike):
        raise InputError(
            "A player is a name, a path, a model, or an object with act(observations, masks); "
            f"{type(player).__name__} is none of these."
        )
    path = user_path(player)
    # Stable-Baselines3 loads `model` from model.zip.
    unclaimed = not (is_file(path) or is_file(path / POLICY_IN_RUN))
    if unclaimed and is_file(zipped := Path(f"{path}.zip")) and not _is_name(player):
        return zipped
    if not names_a_file(player, NAMES) or (FACTORY.fullmatch(str(player)) and not os.path.lexists(path)):
        return None
    return policy_in(player)


def _is_name(player: PathLike) -> bool:
    return isinstance(player, str) and canonical(player) in map(canonical, NAMES)


def recorded_rules(player: PathLike) -> Rules | None:
    """The rules that a policy file or run folder plays."""
    path = policy_path(player)
    if path is not None and is_zip(path):
        return rules_in_zip(path)
    return None if path is None else _open(path).info.rules


def _open(path: Path) -> "PolicyFile | OnnxPolicy":
    if not is_onnx(path):
        return PolicyFile.read(path)
    require("onnx", "An ONNX policy")
    from trash_agents.network.onnx_player import OnnxPolicy

    return OnnxPolicy.read(path)


def _from_file(path: Path, rules: Rules) -> Policy:
    opened = read_sb3_zip(path, rules) if (zipped := is_zip(path)) else _open(path)
    trained_on = opened.info.training_rules
    if trained_on.players != rules.players:
        raise InputError(
            f"{path}: the policy is for a table of {trained_on.players} players, and this one has "
            f"{rules.players}. Set players={trained_on.players}, or train one for this table."
        )
    if zipped or rules != opened.info.rules:
        mention_other_rules(repr(str(path)), trained_on, rules)
    return policy_of(opened, rules) if isinstance(opened, PolicyFile) else opened


def mention_other_rules(name: str, trained_on: Rules, rules: Rules) -> None:
    if trained_on != rules:
        logging.getLogger(__name__).warning(
            "%s was trained on %s, and plays %s here.", name, trained_on, rules
        )


def _from_factory(module: str, name: str, rules: Rules, seed: int | None) -> Policy:
    """Call the factory with whichever of `rules` and `seed` it takes, unless it is a player already."""
    try:
        factory: Any = import_beside(module, str(Path.cwd()))
        for part in name.split("."):
            factory = getattr(factory, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{module}:{name} cannot be imported: {error}.") from None
    if not isinstance(factory, type) and (is_model(factory) or (has_act(factory) and not callable(factory))):
        return _from_object(factory, rules)
    try:
        signature = inspect.signature(factory)
        takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        offered = {"rules": rules, "seed": seed}
        arguments = {key: value for key, value in offered.items() if takes_any or key in signature.parameters}
        signature.bind(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{module}:{name} must be callable with at most `rules` and `seed`: {error}."
        ) from None
    policy = factory(**arguments)
    if not (has_act(policy) or is_model(policy)):
        raise InputError(f"{module}:{name} must return an object with act(observations, masks).")
    let_other_processes_unpickle(type(policy))
    return _from_object(policy, rules)
