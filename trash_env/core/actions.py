"""The boundary at which actions are checked, because compiled code checks nothing."""

import operator
import reprlib
from typing import Any

import numpy as np

from trash_env.errors import IllegalMove, InputError
from trash_env.indexes import N_ACTIONS
from trash_env.support.arrays import Bools, Int8s, Ints
from trash_env.support.jit import kernel
from trash_env.support.settings import choose

ACTION_NAMES = ("draw", "take", *(f"slot {slot}" for slot in range(1, 11)))


def loses_on_illegal(illegal: str) -> bool:
    return choose(illegal, ("raise", "lose"), "value for illegal:") == "lose"


def checked_action(action: Any, count: int = N_ACTIONS) -> int:
    """The action as an int. It need not be legal."""
    try:
        number = -1 if isinstance(action, bool) else operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        raise InputError(f"{reprlib.repr(action)} is no action. Actions are integers from 0 to {count - 1}.")
    return number


def integer_actions(actions: object, count: int, *, copy: bool = False) -> Ints:
    """One integer a game, as a contiguous int64 array."""
    try:
        array = np.asarray(actions)
    except ValueError:
        array = np.empty(0, object)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise InputError(f"Expected {count} integer actions, not {array.dtype} of shape {array.shape}.")
    return array.astype(np.int64, "C", copy=copy)


def checked_actions(actions: object, count: int, *, copy: bool = False, ignored: Bools | None = None) -> Ints:
    """As `integer_actions`, each of them an action. None need be legal, nor the `ignored` in range."""
    numbers = integer_actions(actions, count, copy=copy)
    game = first_out_of_range(numbers)
    if game < count and ignored is not None:
        numbers = np.where(ignored, 0, numbers)
        game = first_out_of_range(numbers)
    if game < count:
        given = np.asarray(actions)[game]
        raise InputError(f"{given} (game {game}) is no action. Actions are from 0 to {N_ACTIONS - 1}.")
    return numbers


def bits_of(masks: Int8s) -> Ints:
    """Each mask as one bit for each legal action."""
    return masks @ (1 << np.arange(N_ACTIONS))


def illegal_move(action: int, legal_bits: int, who: str) -> IllegalMove:
    legal = [f"{number} ({name})" for number, name in enumerate(ACTION_NAMES) if legal_bits >> number & 1]
    return IllegalMove(
        f"Action {action} ({ACTION_NAMES[action]}) is illegal for {who}. Legal now: {', '.join(legal)}."
    )


def refuse_illegal(actions: Ints, legal_bits: Ints, who: str = "game {}") -> None:
    """Raise `IllegalMove` for the first action whose bit is not set."""
    game = first_illegal(actions, legal_bits)
    if game < len(actions):
        raise illegal_move(actions[game], legal_bits[game], who.replace("{}", str(game)))


# These give the length if all is well. They never leave early, so the compiler can vectorise them.
@kernel
def first_out_of_range(actions: Ints) -> int:
    first = len(actions)
    for game in range(len(actions)):
        first = min(first, len(actions) if 0 <= actions[game] < N_ACTIONS else game)
    return first


@kernel
def first_illegal(actions: Ints, legal_bits: Ints) -> int:
    first = len(actions)
    for game in range(len(actions)):
        first = min(first, len(actions) if legal_bits[game] >> actions[game] & 1 else game)
    return first
