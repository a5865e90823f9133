"""From a name or a path to a policy."""

import inspect
import logging
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from trash_agents.bots import BOTS, Bot
from trash_agents.extras import require
from trash_agents.factories import import_beside, let_other_processes_unpickle
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.network.shipped import hard_file, mention_stand_in
from trash_agents.overlooking import overlooking
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.files import PathLike, is_file, names_a_file, user_path
from trash_env.support.settings import choose

if TYPE_CHECKING:
    from trash_agents.network.onnx_player import OnnxPolicy

NAMES = (*BOTS, "solver", "hard")
POLICY_IN_RUN = "policy.safetensors"

FACTORY = re.compile(r"([^\W\d][\w.]+):([^\W\d][\w.]*)")


def load(
    player: Policy | PathLike,
    rules: RulesLike | None = None,
    seed: int | None = None,
    *,
    overlooks: float = 0.0,
    **options: Any,
) -> Policy:
    """The policy that a bot's name, a policy file, a run folder or `package.module:factory` stands for.

    `rules` are those of the table: by default, the ones recorded in a file, and else `classic`.
    With `overlooks`, the player misses a usable discard with that chance; it may be any object with `act`.
    """
    table = make_rules((rules_of(player) or "classic") if rules is None else rules, **options)
    policy = player if _acts(player) else _named(cast(PathLike, player), table, seed)
    return overlooking(cast(Policy, policy), table, overlooks, seed)


def rules_of(player: Policy | PathLike) -> Rules | None:
    """The rules that a policy, a policy file or a run folder says that it plays."""
    own = getattr(player, "rules", None) if _acts(player) else recorded_rules(cast(PathLike, player))
    return own if isinstance(own, Rules) else None


def _acts(player: object) -> bool:
    return callable(getattr(player, "act", None))


def _named(player: PathLike, table: Rules, seed: int | None) -> Policy:
    if path := policy_path(player):
        return _from_file(path, table)
    if factory := FACTORY.fullmatch(str(player)):
        return _from_factory(factory[1], factory[2], table, seed)
    name = choose(player, NAMES, "player")
    if name == "hard":
        mention_stand_in(table)
        return policy_of(hard_file(table), table)
    if name == "solver":
        from trash_agents.solver import SolverPolicy

        return SolverPolicy(table)
    return Bot(name, table, seed)


def policy_path(player: PathLike) -> Path | None:
    """The policy file that `player` names, or None if it is no path. A bot's name wins over a folder's."""
    if not isinstance(player, str | os.PathLike):
        raise InputError(f"A player is named by text or a path, not by {type(player).__name__}.")
    path = user_path(player)
    if not names_a_file(player, NAMES) or (FACTORY.fullmatch(str(player)) and not os.path.lexists(path)):
        return None
    if not os.path.isdir(path):  # noqa: PTH112 (pathlib's version raises on a long name)
        return path
    if not is_file(path / POLICY_IN_RUN):
        raise InputError(
            f"{player}: this folder has no {POLICY_IN_RUN}. Name one that `trash-env train` made."
        )
    return path / POLICY_IN_RUN


def recorded_rules(player: PathLike) -> Rules | None:
    """The rules that a policy file or run folder plays."""
    path = policy_path(player)
    return None if path is None else _open(path).info.rules


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def _open(path: Path) -> "PolicyFile | OnnxPolicy":
    if not is_onnx(path):
        return PolicyFile.read(path)
    require("onnx", "An ONNX policy")
    from trash_agents.network.onnx_player import OnnxPolicy

    return OnnxPolicy.read(path)


def _from_file(path: Path, rules: Rules) -> Policy:
    opened = _open(path)
    trained_on = opened.info.training_rules
    if trained_on.players != rules.players:
        raise InputError(
            f"{path}: the policy is for a table of {trained_on.players} players, and this one has "
            f"{rules.players}. Set players={trained_on.players}, or train one for this table."
        )
    if rules not in (trained_on, opened.info.rules):
        logging.getLogger(__name__).warning(
            "%r was trained on %s, and plays %s here.", str(path), trained_on, rules
        )
    return policy_of(opened, rules) if isinstance(opened, PolicyFile) else opened


def _from_factory(module: str, name: str, rules: Rules, seed: int | None) -> Policy:
    """Call the factory with whichever of `rules` and `seed` it takes."""
    try:
        factory: Any = import_beside(module, str(Path.cwd()))
        for part in name.split("."):
            factory = getattr(factory, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{module}:{name} cannot be imported: {error}.") from None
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
    policy: Policy = factory(**arguments)
    if not callable(getattr(policy, "act", None)):
        raise InputError(f"{module}:{name} must return an object with act(observations, masks).")
    let_other_processes_unpickle(type(policy))
    return policy
