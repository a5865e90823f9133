"""Trash as an OpenSpiel game, with a chance node for every card that is seen. It needs the `openspiel` extra.

Importing this module registers the game as "trash". It holds no rules: `Game` makes every move.
"""

import itertools
from typing import Any

import numpy as np

from trash_env import indexes
from trash_env.cards import N_RANKS, RANKS
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.observation import observation_size
from trash_env.core.state import DEFAULT_MAX_TURNS
from trash_env.errors import InputError
from trash_env.game import Game
from trash_env.rules import MAX_PLAYERS, MAX_SLOTS, Rules, RulesLike, make_rules
from trash_env.support.settings import switch, whole_number

try:
    import pyspiel
    from open_spiel.python.observation import IIGObserverForPublicInfoGame
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'The OpenSpiel game needs the "openspiel" extra: open-spiel is missing.'
    ) from None

__all__ = ["TrashGame", "TrashState", "load_game"]

_NAME = "trash"
_Outcomes = dict[int, tuple[float, Game]]
"""By the rank that is seen."""


def load_game(
    rules: RulesLike = "classic", *, merge: bool = False, max_turns: int = DEFAULT_MAX_TURNS, **options: Any
) -> "TrashGame":
    """The OpenSpiel game under these rules. `merge` is that of `Game.outcomes`."""
    own = {"merge": switch(merge, "merge"), "max_turns": whole_number(max_turns)}
    return pyspiel.load_game(_NAME, _parameters(make_rules(rules, **options)) | own)


def _parameters(rules: Rules) -> dict[str, Any]:
    """OpenSpiel takes neither lists nor None, so the wilds are text and 0 leaves a number unset."""
    return {"rounds_to_win": 0} | rules.model_dump() | {"wilds": " ".join(rules.wilds) or "none"}


def _game_type(utility: Any) -> Any:
    return pyspiel.GameType(
        short_name=_NAME,
        long_name="Trash",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.PERFECT_INFORMATION,
        utility=utility,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=1,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS,
    )


_DEFAULTS = _parameters(make_rules()) | {"decks": 0, "merge": False, "max_turns": DEFAULT_MAX_TURNS}


class TrashGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters are the options of the rules, `merge` and `max_turns`. The defaults are `classic`."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = _DEFAULTS | (params or {})
        self.merge, self.max_turns = params["merge"], params["max_turns"]
        unset = [key for key in ("decks", "rounds_to_win") if params[key] == 0]
        self.rules = make_rules({key: params[key] for key in Rules.model_fields if key not in unset})
        players, lone = self.rules.players, self.rules.players == 1
        turns = players * self.rules.layout * (self.max_turns + players)
        info = pyspiel.GameInfo(
            num_distinct_actions=indexes.N_ACTIONS,
            max_chance_outcomes=N_RANKS,
            num_players=players,
            min_utility=-turns if lone else -1 / (players - 1),
            max_utility=0.0 if lone else 1.0,
            utility_sum=None if lone else 0.0,
            # OpenSpiel doubles this for its bound on a history, in 32 bits.
            max_game_length=min(turns * (MAX_SLOTS + 2), 2**29),
        )
        utilities = pyspiel.GameType.Utility
        super().__init__(_game_type(utilities.GENERAL_SUM if lone else utilities.ZERO_SUM), info, params)

    def __reduce__(self) -> tuple[Any, ...]:
        # By the class, so that a new process imports this module, which registers the game.
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> "TrashState":
        """A chance node if the rules have a starter, and else the first decision."""
        return TrashState(self, self._deals())

    def state_at(self, game: Game) -> "TrashState":
        """The state of a `Game`, such as one that `Game.from_observation` built."""
        if game.rules != self.rules:
            raise InputError(f"That game is under {game.rules}, and this one under {self.rules}.")
        pile = " ".join(card.rank for card in game.view().discards)
        twin = game.reshuffled(0)
        twin._states["max_turns"] = self.max_turns  # the bounds on length and utility rest on it
        return TrashState(self, {0: (1.0, twin)}, f"{_position_text(game)}   pile: {pile}\n")

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Any:
        if kind is None or (kind.public_info and not kind.perfect_recall):
            return _Observer(self.rules.players, params)
        return (_HistoryObserver if kind.public_info else IIGObserverForPublicInfoGame)(kind, params)

    def _deals(self) -> _Outcomes:
        """A game for each starter. `Game` turns it up as it deals, so deal until every rank has come."""
        copies, deals = self.rules.copies, {}
        for seed in itertools.count():
            game = Game(self.rules, seed, max_turns=self.max_turns)
            if not self.rules.starter:
                return {0: (1.0, game)}
            rank = RANKS.index(game.view().discards[-1].rank)
            deals[rank] = (copies[rank] / sum(copies), game)
            if len(deals) == np.count_nonzero(copies):
                break
        return dict(sorted(deals.items()))


class TrashState(pyspiel.State):  # type: ignore[misc]
    """A player's actions are those of the environments. A chance action is a rank, from 0 for an ace."""

    def __init__(self, game: TrashGame, outcomes: _Outcomes, origin: str = "") -> None:
        super().__init__(game)
        self.origin = origin
        """The position at which the history begins, if not at the deal."""
        self._merge = game.merge
        self._trash = next(iter(outcomes.values()))[1]
        self._outcomes, self._pending = outcomes, "the starter"
        if len(outcomes) == 1:
            self._go_to(self._trash)

    def __str__(self) -> str:
        text = f"{self._trash}\n  {_position_text(self._trash)}"
        return f"{text}\n  a card is about to be seen: {self._pending}" if self._outcomes else text

    def observation(self, player: int) -> Any:
        """The raw observation. At a chance node it is that of before the move."""
        return self._trash.observe(player)["observation"]

    def current_player(self) -> int:
        if self._outcomes:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self._trash.over else self._trash.seat

    def is_terminal(self) -> bool:
        return not self._outcomes and self._trash.over

    def returns(self) -> list[float]:
        return self._trash.rewards() if self.is_terminal() else [0.0] * self._trash.rules.players

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(rank, chance) for rank, (chance, _) in self._outcomes.items()]

    def _legal_actions(self, player: int) -> list[int]:
        return self._trash.legal_moves()

    def _action_to_string(self, player: int, action: int) -> str:
        return RANKS[action] if player == pyspiel.PlayerId.CHANCE else ACTION_NAMES[action]

    def _apply_action(self, action: int) -> None:
        if not self._outcomes:
            self._move(action)
        elif action in self._outcomes:
            self._go_to(self._outcomes[action][1])
        else:
            raise InputError(f"Chance action {action} cannot happen here.")

    def _move(self, move: int) -> None:
        outcomes = self._trash.outcomes(move, merge=self._merge)
        if len(outcomes) == 1:
            self._go_to(outcomes[0][1])
        else:
            before = self.observation(0)
            self._outcomes = {_rank_seen(before, game): (chance, game) for chance, game in outcomes}
            self._pending = f"move {move}"

    def _go_to(self, game: Game) -> None:
        """Go on from this game up to a decision, a chance node or the end."""
        self._trash, self._outcomes = game, {}
        if not (game.deciding or game.over):
            self._move(game.legal_moves()[0])


def _position_text(game: Game) -> str:
    # The count of turns keeps algorithms that tell states apart by their text from meeting a cycle.
    return f"turns: {game.view().turns}   observation: {' '.join(map(str, game.observe(0)['observation']))}"


def _rank_seen(before: Any, game: Game) -> int:
    after = game.observe(0)["observation"]
    if before[indexes.AT_PHASE] == indexes.REVEAL:
        return int((before - after)[indexes.AT_UNSEEN : indexes.AT_PILE].argmax())
    return int(after[indexes.AT_HAND] or after[indexes.AT_TOP]) - 1


class _Observer:
    def __init__(self, players: int, params: Any) -> None:
        if params:
            raise InputError(f"The observation has no parameters, and got {params}.")
        self.tensor = np.zeros(observation_size(players), np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: TrashState, player: int) -> None:
        self.tensor[:] = state.observation(player)

    def string_from(self, state: TrashState, player: int) -> str:
        return str(state)


class _HistoryObserver(IIGObserverForPublicInfoGame):  # type: ignore[misc]
    def string_from(self, state: TrashState, player: int) -> str:
        return state.origin + state.history_str()


pyspiel.register_game(_game_type(pyspiel.GameType.Utility.ZERO_SUM), TrashGame)
