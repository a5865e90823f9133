"""The meter, the hint and the review, from the best values that there are for the rules."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any

from trash_agents import advice
from trash_agents.evaluation.review import chances_now, review_game
from trash_agents.values import value_function
from trash_app.web import slips, verdict
from trash_env import Game, Rules
from trash_env.core.values import ValueFunction

KEPT_VALUE_FUNCTIONS = 8

Question = Callable[[Game, ValueFunction], dict[str, Any]]


class Coach:
    """Builds value functions in the background, one at a time, because that can take seconds."""

    def __init__(self) -> None:
        self._values: OrderedDict[Rules, Future[ValueFunction]] = OrderedDict()

    def values(self, rules: Rules) -> ValueFunction | None:
        """The values for these rules, or None if they are not ready yet."""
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
        advice.hint(Game(rules, seed=0), values)  # compiles, and fills the solver's cache
        result.set_result(values)
    except Exception as error:
        result.set_exception(error)


def chances(game: Game, values: ValueFunction) -> dict[str, Any]:
    """Each seat's chance of winning. For a lone player, minus the turns still to come."""
    played = game.view().turns if game.rules.players == 1 else 0
    return {"chances": [chance + played for chance in chances_now(game, values)]}


def review(game: Game, values: ValueFunction, people: Collection[int]) -> dict[str, Any]:
    """The chances before the first move and after each, where the rounds begin, the verdict and the slips."""
    found = review_game(game, values)
    rounds = [0] + [move.round for move in found.moves]
    rows = verdict.rows(game, found)
    return {
        "verdict": verdict.verdict(game, rows),
        "rows": [row._asdict() for row in rows],
        "slips": [slip._asdict() for slip in slips.costliest(game, found, values, people)],
        "note": verdict.note(game, found.exact),
        "judge": found.values,
        "chances": [found.start, *(move.chances for move in found.moves)],
        "rounds": [index for index in range(len(found.moves)) if rounds[index + 1] > rounds[index]],
        "luck": found.luck,
        "play": found.play,
    }


def hint(game: Game, values: ValueFunction) -> dict[str, Any]:
    return advice.hint(game, values)._asdict()
