"""The tables in the docs say what the code does."""

import re
from pathlib import Path

import trash_env
from trash_app.narration import _SENTENCES
from trash_env import indexes
from trash_env.core.observation import observation_size
from trash_env.formats.position_file import Position
from trash_env.formats.record import Record

DOCS = Path(__file__).parents[2] / "docs"


def rows(page, first_heading):
    """The cells of the first table on the page whose header begins so."""
    table = re.search(rf"^\| {first_heading} .*\n.*\n((?:\|.*\n)+)", (DOCS / page).read_text("utf-8"), re.M)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table[1].splitlines()]


def names(page, first_heading):
    return {name for row in rows(page, first_heading) for name in re.findall(r"`(\w+)`", row[0])}


def test_the_index_table_of_the_observation():
    starts, covered = {}, []
    for index, name, _ in rows("environment.md", "index"):
        ends = [int(end) for end in index.split("–")]
        starts[name] = ends[0]
        covered += range(ends[0], ends[-1] + 1)
    assert covered == list(range(observation_size(2)))
    header = ("phase", "to move", "first", "winner", "hand", "stock tens", "stock units", "unseen", "pile")
    seats = indexes.AT_SEATS
    assert starts == {
        **{name: getattr(indexes, "AT_" + name.upper().replace(" ", "_")) for name in header},
        **{
            name: seats + getattr(indexes, name.upper().replace(" ", "_"))
            for name in ("size", "open", "flip due", "standing")
        },
        "top discard": indexes.AT_TOP,
        "reshuffled stock": indexes.AT_RESTOCK,
        "slots": seats,
        "next seat": seats + indexes.SEAT_WIDTH,
    }


def test_the_table_of_presets():
    documented = {row[0].strip("`"): row[2:] for row in rows("rules.md", "option")}
    assert set(documented) == set(trash_env.Rules.model_fields)
    del documented["decks"]
    for column, preset in enumerate(("classic", "school", "family", "locked")):
        options = {name: cells[column].strip("`") for name, cells in documented.items()}
        assert trash_env.make_rules(options) == trash_env.make_rules(preset)


def test_every_event_and_every_key_is_documented():
    assert names("game.md", "kind") == set(_SENTENCES)
    assert names("game.md", "key of a record") == set(Record.model_fields)
    assert names("game.md", "key of a position") == set(Position.model_fields)
