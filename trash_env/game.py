"""One checked game that moves a card at a time, for front ends and search."""

import collections
import copy
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from trash_env.cards import N_RANKS, RANKS
from trash_env.core.actions import checked_action
from trash_env.core.dealing import checked_options, start_games
from trash_env.core.games import seat_score
from trash_env.core.hidden import determinise_games
from trash_env.core.moves import CONTINUE_MOVE, DISCARD_MOVE, MOVE_NAMES, legal_moves, move_outcomes
from trash_env.core.observation import observe_seat, seen_from
from trash_env.core.reconstruct import checked_observations, order_pile, states_showing
from trash_env.core.seeds import checked_seed, game_seeds
from trash_env.core.state import (
    DEFAULT_MAX_TURNS,
    STATE,
    States,
    is_decision,
    new_states,
)
from trash_env.core.tree import before_card, children
from trash_env.errors import IllegalMove, InputError
from trash_env.events import Event, deal_events, step_with_events
from trash_env.formats.record import MAX_NAME_LENGTH, RECORD_FORMAT, RECORD_MARK, Record, Reshuffle, Start
from trash_env.indexes import (
    AT_PILE,
    AT_RESTOCK,
    AT_TOP,
    DRAW,
    FIRST_SLOT,
    OVER,
    TAKE,
)
from trash_env.position import PositionLike, position_of, read_position
from trash_env.render.text import seat_names, table_text
from trash_env.rules import MAX_SLOTS, Rules, RulesLike, make_rules
from trash_env.support.arrays import Int8s
from trash_env.support.files import PathLike, read_json, refuse_to_replace, write_atomically
from trash_env.support.jit import without_dispatch
from trash_env.support.settings import count_between
from trash_env.support.versions import RECORD
from trash_env.view import View, view_of

# A game's log has a byte for each move. Where the hidden cards were dealt anew, it has a mark and the seed.
_REDEAL_MARK = b"\xff"
_REDEAL = re.compile(_REDEAL_MARK + b"(.{8})", re.DOTALL)
_BLOCK_BYTES = 1024


@dataclass(frozen=True)
class Snapshot:
    """A moment of a game, for `Game.restore`. It holds the hidden cards."""

    _start: Record
    _state: bytes
    _log: bytes


class Game:
    """A game of Trash. Moves 0 to 11 are the environments' actions; forced steps are moves too.

    Args:
        rules: A preset's name, a TOML file, a dict of options or `Rules`.
        seed: Fixes every deal. By default a fresh one.
        options: The first round's `deck`, `sizes` and `first`, as for an environment's `reset`.
        names: One for each seat.
        max_turns: A round that nobody has finished after this many turns truncates the game.
        **rule_options: Options of the rules, such as `players=3`.
    """

    DRAW = DRAW
    """Draw from the stock."""
    TAKE = TAKE
    """Take the top discard."""
    DISCARD = DISCARD_MOVE
    """Discard the card in hand."""
    CONTINUE = CONTINUE_MOVE
    """Turn up the next card of a reveal, or go on from the end of a round."""

    def __init__(
        self,
        rules: RulesLike = "classic",
        seed: int | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        names: Sequence[str] | None = None,
        max_turns: int = DEFAULT_MAX_TURNS,
        **rule_options: Any,
    ) -> None:
        rules = make_rules(rules, **rule_options)
        if names and (isinstance(names, str) or len(names) != rules.players):
            raise InputError(
                f"names needs a list of {rules.players}, of {MAX_NAME_LENGTH} characters at most."
            )
        self._states = new_states(1, rules, max_turns)
        self._start = Record.parse(
            {
                "format": RECORD_FORMAT,
                "version": RECORD.version,
                "rules": rules,
                "seed": checked_seed(seed),
                "options": checked_options(rules, options),
                "max_turns": max_turns,
                "names": names or seat_names(rules.players),
                "moves": (),
            }
        )
        start_games(self._states, rules, game_seeds(self._start.seed, 1), self._start.options)
        self._log = [bytearray()]

    def __copy__(self) -> Self:
        return self._twin(self._states.copy())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def __str__(self) -> str:
        return table_text(self.view(), self.names)

    @classmethod
    def from_observation(
        cls,
        observation: ArrayLike,
        rules: RulesLike = "classic",
        seed: int | None = None,
        **rule_options: Any,
    ) -> Self:
        """A game that shows this observation to seat 0. The hidden cards and later deals come from `seed`.

        So does the order of the discards beneath the top one, which an observation does not give.
        """
        rules = make_rules(rules, **rule_options)
        seen = checked_observations(observation, rules)
        if len(seen) != 1:
            raise InputError(f"A game is built from one observation, not from {len(seen)}.")
        seed, counts, top = checked_seed(seed), seen[0, AT_PILE:AT_RESTOCK].copy(), int(seen[0, AT_TOP]) - 1
        counts[top] -= top >= 0
        beneath = np.random.default_rng(seed).permutation(np.repeat(np.arange(N_RANKS), counts)).tolist()
        return cls._begun_at(rules, seed, seen[0], beneath + [top] * (top >= 0))

    @classmethod
    def from_position(cls, position: PositionLike, seed: int | None = None) -> Self:
        """A game at a position or its JSON file, with the same seats. The hidden cards come from `seed`."""
        typed, seen = read_position(position)
        observation = seen_from(
            seen["observation"], -typed.to_move % typed.rules.players, typed.rules.players
        )
        return cls._begun_at(typed.rules, checked_seed(seed), observation, typed.discards)

    @staticmethod
    def slot_move(slot: int) -> int:
        """The move that names a slot, from 1."""
        return FIRST_SLOT + count_between(slot, 1, MAX_SLOTS, "slot") - 1

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._start.rules

    @property
    def names(self) -> tuple[str, ...]:
        """By seat."""
        return self._start.names

    @property
    def moves(self) -> tuple[int, ...]:
        """Every move so far."""
        return tuple(_REDEAL.sub(b"", b"".join(self._log)))

    @property
    def seat(self) -> int:
        """Who is to move."""
        return int(self._states["seat"][0])

    @property
    def over(self) -> bool:
        """Whether the game has ended."""
        return bool(self._states["phase"][0] == OVER)

    @property
    def deciding(self) -> bool:
        """Whether an environment would ask the player now. If not, the one legal move is forced."""
        return bool(is_decision(self._states["phase"][0]))

    def legal_moves(self) -> list[int]:
        """The moves that `step` takes now, in rising order."""
        return list(_moves_in(_direct_legal_moves()(self._states)))

    def step(self, move: int) -> list[Event]:
        """Make one move, and tell what happened. An illegal move raises and changes nothing."""
        number = (
            move
            if type(move) is int and 0 <= move <= CONTINUE_MOVE
            else checked_action(move, len(MOVE_NAMES))
        )
        events = step_with_events(self._states, number)
        if events is None:
            raise self._illegal(number)
        self._log[-1].append(number)
        return events

    def view(self) -> View:
        """All that can be seen."""
        return view_of(self._states)

    def observe(self, seat: int | None = None) -> dict[str, Int8s]:
        """The observation and mask of a seat, as in the AEC env; by default, of the seat to move."""
        seat = self.seat if seat is None else count_between(seat, 0, self.rules.players - 1, "seat")
        return observe_seat(self._states, seat, self.rules.players)

    def position(self) -> dict[str, Any]:
        """The visible table as JSON data, while a player is deciding."""
        if not self.deciding:
            raise InputError("Only a decision has a position: the game is over, or its next move is forced.")
        return position_of(self._states, self.rules)

    def rewards(self) -> list[float]:
        """Each seat's reward so far."""
        return [seat_score(self._states, seat) for seat in range(self.rules.players)]

    def snapshot(self) -> Snapshot:
        """This moment, for `restore`."""
        return Snapshot(self._start, self._states.tobytes(), b"".join(self._log))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot. The same cards will come again."""
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"restore takes what snapshot() returned, not {type(snapshot).__name__}.")
        self._start, self._log = snapshot._start, [bytearray(snapshot._log)]
        self._states = np.frombuffer(snapshot._state, STATE).copy()

    def reshuffled(self, seed: int | None = None) -> Self:
        """A determinisation: it looks the same, with the hidden cards and all later deals drawn anew."""
        twin = copy.copy(self)
        twin._redeal(checked_seed(seed))
        return twin

    def outcomes(self, move: int, *, merge: bool = False) -> list[tuple[float, Self]]:
        """Every game that can follow this move, with its probability: one for each rank that it can show.

        A move that shows no hidden card has one outcome. This game is unchanged, and no hidden card of it
        affects the probabilities. With `merge`, the lowest rank stands for all that differ from it in name
        alone, such as those that nobody can use. That makes a search far smaller, and changes no value.
        """
        number = self._checked(move)
        results = np.empty(N_RANKS, STATE)
        chances, seeds = np.zeros(N_RANKS), np.empty(N_RANKS, np.uint64)
        if not move_outcomes(self._states, number, results, chances, seeds):
            only = copy.copy(self)
            only.step(number)
            return [(1.0, only)]
        if merge:
            alike = children(before_card(self._states, np.array([number])), self.rules.players).rows[0]
            lowest = (alike[:, None] == alike).argmax(axis=1)
            chances[:] = np.bincount(lowest, chances, N_RANKS)
        found = []
        for rank, (chance, seed) in enumerate(zip(chances.tolist(), seeds.tolist(), strict=True)):
            if chance:
                twin = self._twin(results[rank : rank + 1])
                twin._log[-1] += _REDEAL_MARK + seed.to_bytes(8) + number.to_bytes()
                found.append((chance, twin))
        return found

    def record(self) -> dict[str, Any]:
        """The game as JSON data. It holds the seed, and so gives away the hidden cards."""
        return self._record().to_json()

    def save(self, path: PathLike) -> None:
        """Write the record to a file. It replaces no file but another record."""
        refuse_to_replace(path, "game record", RECORD_MARK)
        write_atomically(path, self._record().to_bytes())

    @classmethod
    def load(cls, record: PathLike | Mapping[str, Any], moves: int | None = None) -> Self:
        """The game of a record or a record's file, after all its moves or after the first `moves`."""
        source = "the record" if isinstance(record, Mapping) else str(record)
        kept = Record.parse(record if isinstance(record, Mapping) else read_json(record), source)
        count = len(kept.moves) if moves is None else count_between(moves, 0, len(kept.moves), "moves")
        if any(reshuffle.before_move > len(kept.moves) for reshuffle in kept.reshuffles):
            raise InputError(f"{source}: reshuffles: one comes after the last move.")
        try:
            [(_, game)] = collections.deque(cls._replayed(kept, count), maxlen=1)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        return game

    def history(self) -> Iterator[tuple[list[Event], View]]:
        """The game so far, told again: the first deal, then each move's events, with the table after them."""
        for events, game in self._replayed(self._record()):
            yield events, game.view()

    @classmethod
    def _replayed(cls, kept: Record, count: int | None = None) -> Iterator[tuple[list[Event], Self]]:
        """One game as it begins and after each of the first `count` moves, with the latest events."""
        game = cls(kept.rules, kept.seed, options=kept.options, names=kept.names, max_turns=kept.max_turns)
        if kept.start:
            game._begin_at(kept.start)
        events, moves = [] if kept.start else deal_events(game.view()), kept.moves[:count]
        due = sorted(kept.reshuffles, key=lambda reshuffle: reshuffle.before_move)[::-1]
        for index in range(len(moves) + 1):
            while due and due[-1].before_move == index:
                game._redeal(due.pop().seed)
            yield events, game
            try:
                events = game.step(moves[index]) if index < len(moves) else []
            except InputError as error:
                raise InputError(f"moves.{index}: {error}") from None

    @classmethod
    def _begun_at(cls, rules: Rules, seed: int, observation: Int8s, discards: Sequence[int]) -> Self:
        game = cls(rules, seed)
        game._begin_at(
            Start(observation=observation.tolist(), discards=tuple(RANKS[rank] for rank in discards))
        )
        return game

    def _begin_at(self, start: Start) -> None:
        self._start = self._start.model_copy(update={"start": start})
        self._states = states_showing(start.observation, self.rules, self._start.max_turns)
        order_pile(self._states, [RANKS.index(rank) for rank in start.discards])
        determinise_games(self._states, game_seeds(self._start.seed, 1))

    def _twin(self, states: States) -> Self:
        # Only the log's last block changes. Twins share the others, so a long game is as quick to copy.
        log = self._log
        if len(log[-1]) > _BLOCK_BYTES:
            log = self._log = [*log, bytearray()]
        twin = object.__new__(type(self))
        twin._start, twin._states, twin._log = self._start, states, log.copy()
        twin._log[-1] = log[-1].copy()
        return twin

    def _record(self) -> Record:
        parts = _REDEAL.split(b"".join(self._log))
        places = itertools.accumulate(map(len, parts[::2]))
        redeals = tuple(
            Reshuffle(before_move=place, seed=int.from_bytes(seed))
            for place, seed in zip(places, parts[1::2], strict=False)
        )
        return self._start.model_copy(update={"moves": self.moves, "reshuffles": redeals})

    def _checked(self, move: int) -> int:
        number = checked_action(move, len(MOVE_NAMES))
        if number not in self.legal_moves():
            raise self._illegal(number)
        return number

    def _illegal(self, move: int) -> IllegalMove:
        legal = ", ".join(f"{each} ({MOVE_NAMES[each]})" for each in self.legal_moves())
        instead = f"Legal now: {legal}." if legal else "The game is over."
        return IllegalMove(f"Move {move} ({MOVE_NAMES[move]}) is illegal. {instead}")

    def _redeal(self, seed: int) -> None:
        determinise_games(self._states, game_seeds(seed, 1))
        self._log[-1] += _REDEAL_MARK + seed.to_bytes(8)


def states_of(game: Game) -> States:
    """A copy of the engine's state, for this project's own analysis."""
    return game._states.copy()


def moments(game: Game) -> Iterator[Game]:
    """What `Game.load` gives after 0, 1, 2... of the game's moves, in one pass."""
    return (copy.copy(moment) for _, moment in game._replayed(game._record()))


def state_history(game: Game) -> States:
    """The engine's state before each move, and now."""
    return np.frombuffer(bytearray().join(moment._states.tobytes() for moment in moments(game)), STATE)


@functools.cache
def _direct_legal_moves() -> Callable[[States], int]:
    return without_dispatch(legal_moves, np.zeros(1, STATE))


@functools.cache
def _moves_in(bits: int) -> tuple[int, ...]:
    return tuple(move for move in range(len(MOVE_NAMES)) if bits >> move & 1)
