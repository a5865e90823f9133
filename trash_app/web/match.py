"""A match as the server keeps it: who sits where, what Undo goes back to, and what the page may see."""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from trash_app import rulebook
from trash_app.computers import HardPlayer, choose_move
from trash_app.narration import ending, is_you, tell
from trash_app.web.refusals import TOO_LONG, Explained
from trash_env import Event, Game, InputError, Policy, Rules, View
from trash_env.cards import Card
from trash_env.game import moments
from trash_env.support.settings import Count, Settings, count_between
from trash_env.support.versions import WEB_MATCH

MATCH_FORMAT = "trash-env match"
MAX_RECORD_MOVES = 20_000
MAX_SEAT_NAME = 24
PERSON = "person"
AUTOMATIC = "automatic"

Player = Literal["person", "easy", "medium", "hard"]


class Stale(InputError):
    """The request was made for an earlier moment of the match."""


class _Saved(Settings):
    format: Literal["trash-env match"]
    version: Annotated[int, BeforeValidator(WEB_MATCH.check)]
    revision: Count
    players: tuple[Player, ...]
    undo_points: tuple[Count, ...]
    position: Count | None = Field(description="How far a replay has got; null in a match that is played.")
    record: dict[str, Any]
    preset: str | None = Field(description="The preset that was chosen; null for the closest one.")
    hard_players: tuple[HardPlayer, ...] = Field(description="Who has played as Hard, in order.")


class Match:
    """Every change raises the revision, and a refused one changes nothing."""

    def __init__(
        self, game: Game, players: tuple[Player, ...], preset: str | None = None, automatic: bool = False
    ) -> None:
        """`preset` is what the house rules change. An `automatic` deal is one that nobody asked for."""
        self.game = game
        self.players = players
        """One a seat; none in the replay of a file."""
        self.names = distinct_names(game.names, players)
        self._hard_players: list[HardPlayer] = []
        self.revision = 0
        self._undo_points: list[int] = []
        self._whole_record: dict[str, Any] | None = None
        self._moments: list[Game] = []
        """A replay's game after each number of moves."""
        self._automatic = automatic
        self._rules_shown = rules_shown(game.rules, preset)
        self.preset: str = self._rules_shown["table"]["preset"]
        start = game.record()
        self._seed: int = start["seed"]
        self._first_sizes: list[int] = start["options"].get("sizes", [game.rules.layout] * game.rules.players)

    @classmethod
    def replaying(
        cls, record: dict[str, Any], preset: str | None = None, players: tuple[Player, ...] = ()
    ) -> Self:
        """The start of a record, to be stepped through."""
        moves = record.get("moves")
        if isinstance(moves, list) and len(moves) > MAX_RECORD_MOVES:
            raise Explained(
                f"The record has {len(moves):,} moves, and the limit is {MAX_RECORD_MOVES:,}.",
                TOO_LONG.format(MAX_RECORD_MOVES),
            )
        whole = Game.load(record)
        match = cls(whole, players, preset)
        match._whole_record, match._moments = whole.record(), list(moments(whole))
        match.game = match._moments[0]
        return match

    @classmethod
    def from_saved(cls, data: dict[str, Any]) -> Self:
        saved = _Saved.parse(WEB_MATCH.migrate(data), "the saved match")
        if saved.position is None:
            match = cls(Game.load(saved.record), saved.players, saved.preset)
        else:
            match = cls.replaying(saved.record, saved.preset, saved.players)
            match.seek(saved.position)
        match.revision, match._undo_points = saved.revision, list(saved.undo_points)
        match._hard_players = list(saved.hard_players)
        return match

    def saved(self) -> dict[str, Any]:
        return {
            "format": MATCH_FORMAT,
            "version": WEB_MATCH.version,
            "revision": self.revision,
            "players": self.players,
            "undo_points": self._undo_points,
            "position": len(self.game.moves) if self.is_replay else None,
            "record": self.record(),
            "preset": self.preset,
            "hard_players": self._hard_players,
        }

    def record(self) -> dict[str, Any]:
        """It holds the seed, and so gives away the hidden cards."""
        return self._whole_record or self.game.record()

    @property
    def people(self) -> list[int]:
        return [seat for seat, player in enumerate(self.players) if player == PERSON]

    @property
    def is_replay(self) -> bool:
        return self._whole_record is not None

    @property
    def deciding_level(self) -> str | None:
        """The level of the computer that has to choose now, if one has."""
        if self.is_replay or not self.game.deciding or self.players[self.game.seat] == PERSON:
            return None
        return self.players[self.game.seat]

    def expect(self, revision: int) -> None:
        if revision != self.revision:
            raise Stale("The match has moved on since that was sent, so nothing was changed.")

    def move(self, move: int) -> list[Event]:
        """A person's move."""
        self._refuse_in_replay()
        if self.players[self.game.seat] != PERSON and not self.game.over:
            raise InputError("It is the computer's turn.")
        position = len(self.game.moves)
        events = self._step(move)
        if move != Game.CONTINUE:
            self._undo_points.append(position)
        return events

    def advance(self, policy: Policy | None) -> list[Event]:
        """A forced step, or the choice of the computer, whose policy this is."""
        self._refuse_in_replay()
        if self.game.over:
            raise InputError("The match is over.")
        if not self.game.deciding:
            return self._step(self.game.legal_moves()[0])
        if policy is None:
            raise InputError("A person has to choose now.")
        return self._step(choose_move(policy, self.game, self._seed))

    def undo(self) -> None:
        """Go back to just before the last move that a person made."""
        if not self._undo_points:
            raise InputError("There is no move to undo.")
        self.game = Game.load(self.record(), moves=self._undo_points[-1])
        self._undo_points.pop()
        self.revision += 1

    def seek(self, position: int) -> list[Event]:
        """Show a replay after this many moves. One step forward has events."""
        if self._whole_record is None:
            raise InputError("Only a replay can be stepped through.")
        moves = self._whole_record["moves"]
        position = count_between(position, 0, len(moves), "position")
        is_next = position > 0 and self.game is self._moments[position - 1]
        events = copy.copy(self.game).step(moves[position - 1]) if is_next else []
        self.game = self._moments[position]
        self.revision += 1
        return events

    def set_level(self, level: Player) -> None:
        """Make every computer play at this level from now on."""
        self._refuse_in_replay()
        self.players = tuple(player if player == PERSON else level for player in self.players)
        self.revision += 1

    def note_hard(self, player: HardPlayer) -> None:
        """Keep who plays as Hard from now on. It is no change of the table, so the revision stays."""
        still_plays = "hard" in self.players and not (self.is_replay or self.game.over)
        if still_plays and self._hard_players[-1:] != [player]:
            self._hard_players.append(player)

    def summary(self) -> dict[str, Any]:
        """A line for the list of matches."""
        view = self.game.view()
        return {
            "names": self.names,
            "rules": self.preset,
            "house_rules": self._rules_shown["house_rules"],
            "round": view.round,
            "slots": [len(layout.slots) for layout in view.layouts],
            "winners": view.winners,
            "status": self.status,
        }

    def shown(self, events: list[Event]) -> dict[str, Any]:
        """All that the page gets. It comes from the view and the events, which hold no hidden card."""
        game, view = self.game, self.game.view()
        players = [None] * len(self.names) if self.is_replay else self.players
        seats = zip(self.names, players, self._rounds_won(view), strict=True)
        return {
            "revision": self.revision,
            **self._rules_shown,
            "seats": [{"name": name, "player": player, "rounds_won": won} for name, player, won in seats],
            "hard_name": self._hard_players[-1].name if self._hard_players else None,
            "hard_players": _in_words(self._hard_players),
            "view": _plain(view),
            "ending": ending(game, self.names) if game.over else None,
            "legal": game.legal_moves(),
            "position": len(game.moves),
            "replay_length": None if self._whole_record is None else len(self._whole_record["moves"]),
            "can_undo": bool(self._undo_points),
            "events": [_plain(event) | {"text": tell(event, self.names, game.rules)} for event in events],
        }

    @property
    def status(self) -> str:
        if self.is_replay:
            return "replay"
        if self.game.over:
            return "over"
        if PERSON not in self.players:
            return "watching"
        if self._undo_points:
            return "playing"
        return AUTOMATIC if self._automatic and not self.revision else "new"

    def _rounds_won(self, view: View) -> list[int]:
        return [
            (first_size - len(layout.slots)) * self.game.rules.shrink + layout.finished
            for first_size, layout in zip(self._first_sizes, view.layouts, strict=True)
        ]

    def _step(self, move: int) -> list[Event]:
        events = self.game.step(move)
        self.revision += 1
        return events

    def _refuse_in_replay(self) -> None:
        if self.is_replay:
            raise InputError("A replay can only be stepped through.")


def distinct_names(names: Sequence[str], players: Sequence[Player]) -> list[str]:
    """No two are alike, and only the one person at a table is called "You"."""
    found: list[str] = []
    for seat, given in enumerate(names):
        misleads = is_you(given) and players and (players[seat] != PERSON or players.count(PERSON) > 1)
        name = f"Player {seat + 1}" if misleads else given
        numbered = (f"{name[: MAX_SEAT_NAME - 4]} ({number})" for number in itertools.count(2))
        taken = {each.casefold() for each in found}
        found.append(next(each for each in itertools.chain([name], numbered) if each.casefold() not in taken))
    return found


def _in_words(players: list[HardPlayer]) -> list[str]:
    names = [player.name or "the built-in policy" for player in players]
    later = [
        f"another version of {now}" if now == before else now for before, now in itertools.pairwise(names)
    ]
    return names[:1] + later


@functools.lru_cache(maxsize=64)
def rules_shown(rules: Rules, preset: str | None) -> dict[str, Any]:
    """The rules for the page. Its `table` is a preset, by default the closest, and what differs from it."""
    preset, changes = rulebook.as_preset(rules, preset)
    return {
        "rules": rules.model_dump(mode="json"),
        "table": {"preset": preset, **changes},
        "house_rules": bool(changes.keys() - {"players", "rounds_to_win"}),
        "last_layout": rules.last_layout if rules.shrink else rules.layout,
        "can_tie": rules.can_tie,
        "rulebook": {
            "goal": rulebook.goal(rules),
            "steps": [step._asdict() for step in rulebook.steps(rules)],
            "details": rulebook.details(rules),
        },
    }


def _plain(value: Any) -> Any:
    """A view or an event as JSON data. `dataclasses.asdict` is slow, and leaves a card without its keys."""
    if isinstance(value, Card):
        return value._asdict()
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    if dataclasses.is_dataclass(value):
        return {key: _plain(each) for key, each in vars(value).items()}
    return value
