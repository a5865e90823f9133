"""One checked game that moves a card at a time, for front ends and search."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trash_env.cards import RANK_BITS
from trash_env.core import engine
from trash_env.core.actions import ACTION_NAMES, checked_action
from trash_env.core.dealing import checked_options, start_games
from trash_env.core.games import seat_score
from trash_env.core.observation import observe_seat
from trash_env.core.seeds import HIDDEN_CARDS, checked_seed, derive, game_seeds, shuffle
from trash_env.core.state import (
    DEFAULT_MAX_TURNS,
    MAX_CARDS,
    STATE,
    States,
    is_chance,
    is_decision,
    is_forced,
    new_states,
)
from trash_env.errors import IllegalMove, InputError
from trash_env.events import Event, card_events, deal_events
from trash_env.formats.record import MAX_NAME_LENGTH, RECORD_FORMAT, Record, Reshuffle
from trash_env.indexes import DISCARD, DRAW, FIRST_SLOT, N_ACTIONS, OVER, PLACE, REDRAW, REVEAL, TAKE
from trash_env.position import position_of
from trash_env.render.text import seat_names, table_text
from trash_env.rules import MAX_SLOTS, Rules, RulesLike, make_rules
from trash_env.support.arrays import Int8s
from trash_env.support.files import PathLike, read_json, write_atomically
from trash_env.support.jit import kernel
from trash_env.support.settings import count_between
from trash_env.support.versions import RECORD
from trash_env.view import View, view_of

_DISCARD_MOVE, _CONTINUE_MOVE = N_ACTIONS, N_ACTIONS + 1
_MOVE_NAMES = (*ACTION_NAMES, "discard", "continue")


@dataclass(frozen=True)
class Snapshot:
    """A moment of a game, for `Game.restore`. It holds the hidden cards."""

    _start: Record
    _state: bytes
    _moves: bytes
    _reshuffles: tuple[Reshuffle, ...]


class Game:
    """A game of Trash. Moves 0 to 11 are the environments' actions; forced steps are moves too.

    `options` are those of `reset`, and other keywords are options of the rules.
    """

    DRAW = DRAW
    TAKE = TAKE
    DISCARD = _DISCARD_MOVE
    CONTINUE = _CONTINUE_MOVE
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
        self._moves = bytearray()
        self._reshuffles: tuple[Reshuffle, ...] = ()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.restore(self.snapshot())
        return twin

    def __str__(self) -> str:
        return table_text(self.view(), self.names)

    @staticmethod
    def slot_move(slot: int) -> int:
        """The move that names a slot, from 1."""
        return FIRST_SLOT + count_between(slot, 1, MAX_SLOTS, "slot") - 1

    @property
    def rules(self) -> Rules:
        return self._start.rules

    @property
    def names(self) -> tuple[str, ...]:
        return self._start.names

    @property
    def moves(self) -> tuple[int, ...]:
        """Every move so far."""
        return tuple(self._moves)

    @property
    def seat(self) -> int:
        """Who is to move."""
        return int(self._states["seat"][0])

    @property
    def over(self) -> bool:
        return bool(self._states["phase"][0] == OVER)

    @property
    def deciding(self) -> bool:
        """Whether an environment would ask the player now. If not, the one legal move is forced."""
        return bool(is_decision(self._states["phase"][0]))

    def legal_moves(self) -> list[int]:
        bits = _legal_moves(self._states)
        return [move for move in range(len(_MOVE_NAMES)) if bits >> move & 1]

    def step(self, move: int) -> list[Event]:
        """Make one move, and tell what happened. An illegal move raises and changes nothing."""
        before = self.view()
        self._move(move)
        number = self._moves[-1]
        if FIRST_SLOT <= number < N_ACTIONS:
            kind, slot = "flip" if before.phase == "flip" else "place", number - FIRST_SLOT + 1
        else:
            kind, slot = "reveal" if before.phase == "reveal" else _MOVE_NAMES[number], None
        return card_events(before, self.view(), kind, slot)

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
        return Snapshot(self._start, self._states.tobytes(), bytes(self._moves), self._reshuffles)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot. The same cards will come again."""
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"restore takes what snapshot() returned, not {type(snapshot).__name__}.")
        self._start, self._reshuffles = snapshot._start, snapshot._reshuffles
        self._states = np.frombuffer(snapshot._state, STATE).copy()
        self._moves = bytearray(snapshot._moves)

    def reshuffled(self, seed: int | None = None) -> Self:
        """A determinisation: it looks the same, with the hidden cards and all later deals drawn anew."""
        twin = copy.copy(self)
        twin._redeal(Reshuffle(before_move=len(self._moves), seed=checked_seed(seed)))
        return twin

    def record(self) -> dict[str, Any]:
        """The game as JSON data. It holds the seed, and so gives away the hidden cards."""
        return self._record().model_dump(mode="json")

    def save(self, path: PathLike) -> None:
        write_atomically(path, self._record().to_bytes())

    @classmethod
    def load(cls, record: PathLike | Mapping[str, Any], moves: int | None = None) -> Self:
        """The game of a record or a record's file, after all its moves or after the first `moves`."""
        source = "the record" if isinstance(record, Mapping) else str(record)
        kept = Record.parse(record if isinstance(record, Mapping) else read_json(record), source)
        count = len(kept.moves) if moves is None else count_between(moves, 0, len(kept.moves), "moves")
        if any(reshuffle.before_move > len(kept.moves) for reshuffle in kept.reshuffles):
            raise InputError(f"{source}: reshuffles: one comes after the last move.")
        key = ""
        try:
            game = cls._dealt_as(kept)
            for index, move in enumerate(game._recorded_moves(kept, count)):
                key = f"moves.{index}: "
                game._move(move)
        except InputError as error:
            raise InputError(f"{source}: {key}{error}") from None
        return game

    def history(self) -> Iterator[tuple[list[Event], View]]:
        """The game so far, told again: the first deal, then each move's events, with the table after them."""
        kept = self._record()
        game = self._dealt_as(kept)
        yield deal_events(game.view()), game.view()
        for move in game._recorded_moves(kept, len(kept.moves)):
            yield game.step(move), game.view()

    @classmethod
    def _dealt_as(cls, kept: Record) -> Self:
        return cls(kept.rules, kept.seed, options=kept.options, names=kept.names, max_turns=kept.max_turns)

    def _record(self) -> Record:
        return self._start.model_copy(update={"moves": self.moves, "reshuffles": self._reshuffles})

    def _recorded_moves(self, kept: Record, count: int) -> Iterator[int]:
        """The first `count` moves, for the caller to make. The reshuffles between them are made here."""
        due = sorted(kept.reshuffles, key=lambda reshuffle: reshuffle.before_move)[::-1]
        for index in range(count + 1):
            while due and due[-1].before_move == index:
                self._redeal(due.pop())
            if index < count:
                yield kept.moves[index]

    def _move(self, move: int) -> None:
        number = checked_action(move, len(_MOVE_NAMES))
        if not _legal_moves(self._states) >> number & 1:
            legal = ", ".join(f"{each} ({_MOVE_NAMES[each]})" for each in self.legal_moves())
            instead = f"Legal now: {legal}." if legal else "The game is over."
            raise IllegalMove(f"Move {number} ({_MOVE_NAMES[number]}) is illegal. {instead}")
        _step(self._states, number)
        self._moves.append(number)

    def _redeal(self, reshuffle: Reshuffle) -> None:
        _determinise(self._states, np.uint64(reshuffle.seed))
        self._reshuffles += (reshuffle,)


def states_of(game: Game) -> States:
    """A copy of the engine's state, for this project's own analysis."""
    return game._states.copy()


@kernel
def _legal_moves(states: States) -> int:
    game = states[0]
    if not is_forced(game.phase):
        return engine.legal_bits(game)
    if game.phase == PLACE:
        return 1 << (FIRST_SLOT + (game.hand & RANK_BITS))
    if game.phase == REDRAW:
        return 1 << DRAW
    return 1 << (_DISCARD_MOVE if game.phase == DISCARD else _CONTINUE_MOVE)


@kernel
def _step(states: States, move: int) -> None:
    game = states[0]
    if is_decision(game.phase):
        engine.decide(game, move)
    else:
        engine.step_forced(game)
    # A card that is picked up is looked at in the same move.
    if is_chance(game.phase) and game.phase != REVEAL:
        engine.step_forced(game)


@kernel
def _determinise(states: States, seed: np.uint64) -> None:
    game = states[0]
    game.seed = seed
    hidden = np.empty(MAX_CARDS, np.int8)
    in_slots = 0
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            if game.face_down[seat] >> slot & 1:
                hidden[in_slots] = game.slot_cards[seat, slot]
                in_slots += 1
    count = in_slots
    for position in range(game.stock_at, game.n_cards):
        hidden[count] = game.cards[position]
        count += 1
    # Everybody knows which cards a reshuffled stock holds, so they stay in it.
    split = in_slots if game.reshuffles else count
    key = derive(derive(seed, HIDDEN_CARDS), game.turns)
    shuffle(hidden, 0, split, derive(key, 0))
    shuffle(hidden, split, count, derive(key, 1))
    count = 0
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            if game.face_down[seat] >> slot & 1:
                game.slot_cards[seat, slot] = hidden[count]
                count += 1
    for position in range(game.stock_at, game.n_cards):
        game.cards[position] = hidden[count]
        count += 1
