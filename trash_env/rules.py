"""The options of the game, its presets, and which of them go together."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from trash_env.cards import JACK, JOKER, RANKS, parse_rank
from trash_env.errors import InputError
from trash_env.support.files import PathLike, names_a_file, read_toml
from trash_env.support.settings import (
    Count,
    Settings,
    canonical,
    choose,
    count_between,
    keywords,
    named,
    whole_number,
)
from trash_env.support.versions import (
    RULES_FILE,
)

MAX_PLAYERS = 6
MAX_SLOTS = 10
MAX_DECKS = 3

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "school": {"shrink": False, "wilds": (), "opening": "flip", "keep_top": True},
    "family": {"wilds": ("K",), "jokers": True, "keep_top": True, "last_turn": True, "reveal": "rearrange"},
    "locked": {"locked_wilds": True},
}


def _wild_names(typed: object) -> tuple[str, ...]:
    if isinstance(typed, str):
        typed = [] if canonical(typed) == "none" else re.findall(r"[^\s,\[\]'\"]+", typed)
    if not isinstance(typed, list | tuple | set | frozenset):
        raise InputError("expected a list out of J, Q and K.")
    ranks = sorted({parse_rank(name) for name in typed})
    for rank in ranks:
        if not JACK <= rank < JOKER:
            hint = " Jokers are always wild: set jokers=true." if rank == JOKER else ""
            raise InputError(f"only J, Q and K can be made wild, not {RANKS[rank]}.{hint}")
    return tuple(RANKS[rank] for rank in ranks)


def _none_for_all(typed: object) -> object:
    if typed is None or (isinstance(typed, str) and canonical(typed) in ("all", "none", "")):
        return None
    return whole_number(typed)


class Rules(Settings):
    """Every option of a game; the defaults are `classic`. Build it with `make_rules`."""

    players: Count = Field(2, ge=1, le=MAX_PLAYERS)
    """From 1 to 6."""
    decks: Count = Field(1, ge=1, le=MAX_DECKS)
    """Packs of 52 cards, from 1 to 3."""
    layout: Count = Field(MAX_SLOTS, ge=1, le=MAX_SLOTS)
    """Slots at the start, from 1 to 10."""
    shrink: bool = True
    """True for a match of shrinking layouts, False for one round."""
    rounds_to_win: Annotated[int | None, BeforeValidator(_none_for_all)] = None
    """How many layouts a player must finish to win the match. None for all of them."""
    wilds: Annotated[tuple[str, ...], BeforeValidator(_wild_names)] = ("J",)
    """The wild ranks, out of J, Q and K."""
    jokers: bool = False
    """Each pack has two jokers, which are always wild."""
    locked_wilds: bool = False
    """A placed wild is never displaced."""
    ace_finish: bool = False
    """A one-slot layout takes only an ace."""
    opening: Literal["draw", "flip"] = "draw"
    """How a player's first turn of a round starts: "draw", or "flip" one of their own cards."""
    starter: bool = False
    """One card is turned up to start the discard pile."""
    keep_top: bool = False
    """A reshuffle leaves the top discard in place."""
    last_turn: bool = False
    """After a finish, everyone else gets one turn."""
    reveal: Literal["none", "in_place", "rearrange"] = "none"
    """Whether the others' face-down cards can still finish them: "none", "in_place" or "rearrange"."""
    next_first: Literal["winner", "loser", "rotate"] = "winner"
    """Who starts the next round: "winner", "loser" or "rotate"."""

    _packs_follow: str | None = None
    """The preset whose packs these rules have, unless a number was chosen."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    @model_validator(mode="after")
    def _refuse_rounds_that_can_lock(self) -> Self:
        # With a wild that fits anywhere, the usable cards outnumber the slots that could hide them.
        wilds_fit_anywhere = bool(self.wild_ranks) and not (self.locked_wilds or self.ace_finish)
        if 4 * self.decks + wilds_fit_anywhere <= self.players:
            raise InputError(
                f"With {self.players} players and decks={self.decks} a round can lock for ever, because "
                f"every copy of a rank can be out of reach. Set decks to {self.players // 4 + 1} or more."
            )
        return self

    @model_validator(mode="after")
    def _refuse_rounds_that_cannot_be_won(self) -> Self:
        if self.rounds_to_win is not None:
            if not self.shrink:
                raise InputError("rounds_to_win needs shrink=true: without it the game is one round.")
            count_between(self.rounds_to_win, 1, self.layout, f"With layout={self.layout}, rounds_to_win")
        return self

    @model_serializer(mode="wrap")
    def _leave_out_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """TOML has no None."""
        return {key: value for key, value in dump(self).items() if value is not None}

    @property
    def last_layout(self) -> int:
        """Whoever finishes a layout of at most this many slots wins the match."""
        return 1 if self.rounds_to_win is None else self.layout - self.rounds_to_win + 1

    @property
    def wild_bits(self) -> int:
        """One bit for each wild rank."""
        return sum(1 << rank for rank in self.wild_ranks)

    @property
    def wild_ranks(self) -> tuple[int, ...]:
        """The wild ranks as numbers, from 0 for an ace."""
        return (*map(RANKS.index, self.wilds), *[JOKER] * self.jokers)

    @property
    def copies(self) -> tuple[int, ...]:
        """How many cards of each rank the game has."""
        return (*[4 * self.decks] * JOKER, 2 * self.decks * self.jokers)

    @property
    def can_tie(self) -> bool:
        """Whether a round can have several finishers."""
        return self.players > 1 and (self.last_turn or self.reveal != "none")

    def packs_for(self, players: int) -> int:
        """The packs that these rules would have with that many players."""
        return _usual_packs(self._packs_follow, players) if self._packs_follow else self.decks

    def differences(self, other: "Rules") -> dict[str, Any]:
        """The options in which these rules differ from `other`, with their values here."""
        ours, theirs = self.model_dump(mode="json"), other.model_dump(mode="json")
        return {key: ours.get(key) for key in Rules.model_fields if ours.get(key) != theirs.get(key)}

    def as_preset(self) -> tuple[str, dict[str, Any]]:
        """The closest preset, and the options that turn it into these rules."""
        changes = {name: self.differences(make_rules(name, players=self.players)) for name in PRESETS}
        name = min(changes, key=lambda preset: len(changes[preset]))
        return name, ({} if self.players == 2 else {"players": self.players}) | changes[name]

    def __str__(self) -> str:
        name, changes = self.as_preset()
        return f"{name} ({', '.join(assignments(changes))})" if changes else name


CHOICES = {
    name: get_args(Rules.model_fields[name].annotation) for name in ("opening", "reveal", "next_first")
}
"""The values of each option that is a word."""
RulesLike = Rules | PathLike | Mapping[str, Any]
_FILE_KEYS = ("preset", "version", *Rules.model_fields)


def make_rules(rules: RulesLike = "classic", **options: Any) -> Rules:
    """Rules from a preset's name, a TOML file, a dict of options or other rules, with `options` on top."""
    options = keywords(options, Rules.model_fields)
    if isinstance(rules, Rules):
        if not options:
            return rules
        given = rules.model_dump()
        if rules._packs_follow:
            given["preset"] = rules._packs_follow
            del given["decks"]
        return _from_options(given, options)
    if isinstance(rules, Mapping):
        return _from_options(rules, options)
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules must be a preset's name, a TOML file or a dict of options, not {rules!r}.")
    if not names_a_file(rules, PRESETS):
        return _from_options({"preset": rules}, options)
    in_file = read_toml(rules)
    try:
        return _from_options(in_file, options)
    except InputError as error:
        raise InputError(f"{rules}: {error}") from None


def lists_every_option(rules: Mapping[str, Any]) -> bool:
    """As stored rules do. Most of the options are then a preset's, and nobody's choice."""
    return rules.keys() >= make_rules().model_dump().keys()


def on_top_of(default: RulesLike, rules: Mapping[str, Any]) -> Mapping[str, Any]:
    """Options that name no preset change `default`, but leave the number of players open."""
    given = named(rules, _FILE_KEYS)
    if "preset" in given or lists_every_option(given):
        return given
    preset, changes = make_rules(default).as_preset()
    changes.pop("players", None)
    return {"preset": preset} | changes | given


def rules_from_data(rules: object, usual_players: int = 2) -> Rules:
    """Rules from a preset's name or a dict of options. Data that is passed around never names a file."""
    if isinstance(rules, Rules):
        return rules
    if not isinstance(rules, str | Mapping):
        raise InputError("expected a preset's name or a dict of options.")
    given = named({"preset": rules} if isinstance(rules, str) else rules, _FILE_KEYS)
    found = _from_options({"players": usual_players} | given, {})
    if given.keys() >= found.model_dump().keys():
        # Stored rules list every option, so the usual number of packs was nobody's choice.
        preset, changes = found.as_preset()
        found._packs_follow = None if "decks" in changes else preset
    return found


def assignments(options: Mapping[str, Any]) -> list[str]:
    """The options as `key=value`, the way the command line takes them."""
    return [
        f"{key}={(','.join(value) or 'none') if key == 'wilds' else str(value).lower()}"
        for key, value in options.items()
    ]


def _from_options(given: Mapping[str, Any], options: dict[str, Any]) -> Rules:
    chosen = named(given, _FILE_KEYS) | options
    RULES_FILE.check(chosen.pop("version", RULES_FILE.version))
    preset = choose(chosen.pop("preset", "classic"), PRESETS, "preset")
    players = count_between(chosen.get("players", 2), 1, MAX_PLAYERS, "players")
    rules = Rules.parse({"decks": _usual_packs(preset, players)} | PRESETS[preset] | chosen)
    rules._packs_follow = None if "decks" in chosen else preset
    return rules


def _usual_packs(preset: str, players: int) -> int:
    return min((players + 1) // 2, 2 if preset == "family" else MAX_DECKS)
