"""The game record: a small JSON file from which a game replays exactly."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from trash_env.cards import RANKS, parse_rank
from trash_env.core.observation import observation_size
from trash_env.core.seeds import MAX_SEED
from trash_env.core.state import DEFAULT_MAX_TURNS, MAX_CARDS
from trash_env.rules import MAX_PLAYERS, Rules, rules_from_data
from trash_env.support.settings import Count, Settings
from trash_env.support.versions import RECORD

RECORD_FORMAT = "trash-env game"
RECORD_MARK = re.compile(rb'\A\W*"format"\W+trash-env game"')
MAX_MOVES = 200_000
MAX_NAME_LENGTH = 200

InlineRules = Annotated[Rules, BeforeValidator(lambda given: rules_from_data(given))]
Seed = Annotated[Count, Field(ge=0, le=MAX_SEED)]


class Reshuffle(Settings):
    """The hidden cards were dealt anew from this seed, before the move with this index."""

    before_move: Count = Field(ge=0)
    seed: Seed


class Start(Settings):
    """The table at which a game began, if not at the deal. The hidden cards come from the record's seed."""

    observation: tuple[Count, ...] = Field(max_length=observation_size(MAX_PLAYERS))
    """Of seat 0."""
    discards: tuple[Annotated[str, BeforeValidator(lambda name: RANKS[parse_rank(name)])], ...] = Field(
        max_length=MAX_CARDS
    )
    """Top last."""


class Record(Settings):
    format: Literal["trash-env game"]
    version: Annotated[int, BeforeValidator(RECORD.check)]
    rules: InlineRules
    seed: Seed
    options: dict[str, Any] = Field(default_factory=dict)
    max_turns: Count = DEFAULT_MAX_TURNS
    names: tuple[Annotated[str, Field(max_length=MAX_NAME_LENGTH)], ...] = Field((), max_length=MAX_PLAYERS)
    start: Start | None = None
    reshuffles: tuple[Reshuffle, ...] = Field((), max_length=MAX_MOVES, fail_fast=True)
    moves: tuple[Count, ...] = Field(max_length=MAX_MOVES, fail_fast=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def to_bytes(self, preset: str | None = None) -> bytes:
        """JSON with one key a line. A `preset` only names the rules, because every option is listed."""
        data = self.to_json()
        if preset:
            data["rules"] = {"preset": preset} | data["rules"]
        pairs = (f' "{key}": {json.dumps(value)}' for key, value in data.items())
        return ("{\n" + ",\n".join(pairs) + "\n}\n").encode()
