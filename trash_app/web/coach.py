"""The meter, the hint and the review, from the best values that there are for the table."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from trash_agents.evaluation.review import action_values, chances_now, review_game
from trash_agents.oracle import value_function
from trash_env import Game, InputError, Rules
from trash_env.core.values import ValueFunction
from trash_env.indexes import AT_UNSEEN, FIRST_SLOT

KEPT_VALUE_FUNCTIONS = 8
# Less than shows in a hint's figures.
_NO_DIFFERENCE = 0.0005

Question = Callable[[Game, ValueFunction], dict[str, Any]]


class Coach:
    """Builds value functions in the background, one at a time, because that can take seconds."""

    def __init__(self) -> None:
        self._values: OrderedDict[Rules, Future[ValueFunction]] = OrderedDict()

    def values(self, rules: Rules) -> ValueFunction | None:
        """The values for this table, or None if they are not ready yet."""
        if rules not in self._values:
            if not all(future.done() for future in self._values.values()):
                return None
            self._values[rules] = Future()
            # A daemon, so that Ctrl-C does not wait for it.
            threading.Thread(target=_build, args=(rules, self._values[rules]), daemon=True).start()
            if len(self._values) > KEPT_VALUE_FUNCTIONS:
                self._values.popitem(last=False)
        self._values.move_to_end(rules)
        return self._values[rules].result() if self._values[rules].done() else None


def _build(rules: Rules, result: Future[ValueFunction]) -> None:
    try:
        values = value_function(rules)
        action_values(Game(rules, seed=0), values)  # compiles, and fills the solver's tables
        result.set_result(values)
    except Exception as error:
        result.set_exception(error)


def chances(game: Game, values: ValueFunction) -> dict[str, Any]:
    """Each seat's chance of winning. For a lone player, minus the turns still to come."""
    played = game.view().turns if game.rules.players == 1 else 0
    return {"chances": [chance + played for chance in chances_now(game, values)]}


def review(game: Game, values: ValueFunction) -> dict[str, Any]:
    """The chances before the first move and after each, and where the rounds begin."""
    judged = review_game(game, values)
    rounds = [0] + [move.round for move in judged.moves]
    return {
        "judge": judged.values,
        "chances": [judged.start, *(move.chances for move in judged.moves)],
        "rounds": [index for index in range(len(judged.moves)) if rounds[index + 1] > rounds[index]],
        "luck": judged.luck,
        "play": judged.play,
    }


def hint(game: Game, values: ValueFunction) -> dict[str, Any]:
    """The best move, in words and with a reason."""
    if not game.deciding:
        raise InputError("There is nothing to choose now.")
    worth = action_values(game, values)
    best = max(worth, key=lambda move: worth[move])
    advice, reason = _pile_advice(game, best) if best < FIRST_SLOT else _slot_advice(game, best, worth)
    if worth[best] - min(worth.values()) >= _NO_DIFFERENCE:
        other = "at worst" if best >= FIRST_SLOT else "otherwise"
        good, bad = worth[best], min(worth.values())
        if game.rules.players == 1:
            reason += f": it saves {'up to' if best >= FIRST_SLOT else 'about'} {good - bad:.2f} turns"
        else:
            reason += f": {good:.1%} to win, {bad:.1%} {other}"
    return {"move": best, "advice": advice, "reason": f"{reason}."}


def _pile_advice(game: Game, best: int) -> tuple[str, str]:
    view = game.view()
    if best == Game.TAKE:
        return "Take the discard", "It is sure to fill a slot"
    if Game.TAKE in game.legal_moves():
        return "Draw from the stock", "Leaving the discard is the better bet here"
    return "Draw from the stock", "You cannot use the discard" if view.discards else "There is no discard yet"


def _slot_advice(game: Game, best: int, worth: dict[int, float]) -> tuple[str, str]:
    slot = best - FIRST_SLOT + 1
    advice = f"Put the wild in slot {slot}" if game.view().hand else f"Pick up slot {slot}"
    if len(worth) == 1:
        return advice, "It is the only open slot"
    if worth[best] - min(worth.values()) < _NO_DIFFERENCE:
        return advice, "Any other slot is about as good"
    seen = game.observe()["observation"]
    unseen = {move: int(seen[AT_UNSEEN + move - FIRST_SLOT]) for move in worth}
    if game.rules.locked_wilds and unseen[best] == min(unseen.values()) < max(unseen.values()):
        return advice, f"Its number is scarce, with {unseen[best]} unseen"
    return advice, "That leaves you best placed"
