"""Files and settings as people save and type them: the clean result, or one line that names the cause."""

import contextlib
import json
import tracemalloc

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st
from tables import CHOICES, PRESETS, SAMPLES, any_table, seeded

from trash_env import Game, InputError, make_rules, observe_position
from trash_env.rules import assignments
from trash_env.support.files import MAX_TEXT_BYTES, read_json, read_toml, write_atomically
from trash_env.support.settings import Count, Settings, choose, parse_assignments, whole_number

READERS = {
    "rules.toml": make_rules,
    "game.json": lambda source: Game.load(source).snapshot(),
    "position.json": lambda source: observe_position(source)["observation"].tolist(),
}
each_reader = pytest.mark.parametrize("name", READERS)
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

any_word = st.sampled_from(
    [*CHOICES, *PRESETS, "preset", "deck", "sizes", "first", "seed", "J", "?", "_", "1e6"]
)
any_value = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 14) | st.integers() | st.floats() | st.text() | any_word,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(any_word | st.text(), inner, max_size=3),
    max_leaves=6,
)


@contextlib.contextmanager
def read_or_refused(source=""):
    try:
        yield
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        assert source in str(error)


def respelt(word, generator):
    return "".join(generator.choice("-_" if char in "-_" else char.lower() + char.upper()) for char in word)


@each_reader
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_encoding_line_end_and_path_gives_the_same(tmp_path, monkeypatch, name, encoding, line_end):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    text = (SAMPLES / name).read_text("utf-8").replace("\n", line_end)
    (tmp_path / f"mon café {name}").write_bytes(text.encode(encoding))
    assert READERS[name](f"~/mon café {name}") == READERS[name](SAMPLES / name)


@each_reader
@seeded(100)
@given(st.integers(0, 1000), st.integers(0, 5), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_refused(tmp_path, name, at, cut, noise, keeps_the_end):
    data = (SAMPLES / name).read_bytes()
    at %= len(data)
    (tmp_path / name).write_bytes(data[:at] + noise + data[at + cut :] * keeps_the_end)
    with read_or_refused(name):
        READERS[name](tmp_path / name)


@each_reader
@seeded(120)
@given(st.data(), any_value)
def test_any_value_under_any_key_is_read_or_refused(name, data, value):
    table = (read_toml if name.endswith("toml") else read_json)(SAMPLES / name)
    key = data.draw(
        st.sampled_from([*table, *CHOICES] if name.endswith("toml") else [*table]) | st.text(max_size=3)
    )
    with read_or_refused():
        READERS[name](table | {key: value})


@seeded(60)
@given(any_table, st.randoms(use_true_random=True))
def test_rules_survive_any_spelling_a_file_and_the_command_line(tmp_path, table, generator):
    rules, words = make_rules(table), {"J": "jack", "Q": "queens", "K": "k"}
    typed = {
        key: respelt(value, generator) if isinstance(value, str) else value for key, value in table.items()
    }
    typed["wilds"] = [respelt(words[rank], generator) for rank in reversed(table["wilds"])]
    (tmp_path / "rules").write_text(tomli_w.dumps({respelt(key, generator): typed[key] for key in typed}))
    assert make_rules(str(tmp_path / "rules")) == rules
    preset, changes = rules.as_preset()
    assert make_rules(respelt(preset, generator), **parse_assignments(assignments(changes))) == rules


def test_the_sample_house_rules():
    assert make_rules(SAMPLES / "rules.toml", players=4) == make_rules(
        "family", players=4, wilds=["J", "K"], ace_finish=True, next_first="loser"
    )


@pytest.mark.parametrize(
    ("preset", "changes", "decks"),
    [
        ("classic", {}, [1, 1, 2, 2, 3, 3]),
        ("locked", {"locked_wilds": True}, [1, 1, 2, 2, 3, 3]),
        ("school", {"shrink": False, "wilds": [], "opening": "flip", "keep_top": True}, [1, 1, 2, 2, 3, 3]),
        (
            "family",
            {"wilds": ["K"], "jokers": True, "keep_top": True, "last_turn": True, "reveal": "rearrange"},
            [1, 1, 2, 2, 2, 2],
        ),
    ],
)
def test_the_presets(preset, changes, decks):
    assert make_rules(preset).differences(make_rules()) == changes
    assert [make_rules(preset, players=players).decks for players in range(1, 7)] == decks


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("players = 4\ndecks = 1\nwilds = []", "can lock for ever.*decks to 2"),
        ("players = 7", "players must be from 1 to 6"),
        ("layout = 0", "layout: "),
        ("wild = ['J']", "Did you mean 'wilds'"),
        ("wilds = ['2']", "wilds: only J, Q and K"),
        ("wilds = ['joker']", "set jokers=true"),
        ("preset = 'clasic'", "Did you mean 'classic'"),
        ("reveal = 'inplace'", "Did you mean 'in_place'"),
        ("keep_top = true\nkeep-top = false", "given twice"),
        ("version = 2", "Upgrade trash-env"),
        ("", "sets nothing"),
        ("players = ", "not valid TOML"),
        pytest.param("players = 0x" + "f" * 5000, "not valid TOML", id="huge number"),
        pytest.param("a = " + "[" * 21 + "]" * 21, "limit of 20 levels", id="deep"),
        pytest.param("a = " + "[" * 10**5, "limit of 20 levels", id="very deep"),
        pytest.param("a." * 10**5 + "a = 1", "limit of 20 levels", id="dotted key"),
        pytest.param("[[" + "'a' . " * 10**5 + "a]]", "limit of 20 levels", id="dotted table"),
        pytest.param("a = {b = 1, " + '"\\"".' * 10**5 + "a = 1}", "limit of 20 levels", id="dotted inline"),
        pytest.param("a." * 19 + "a = 1", "Unknown key 'a'", id="as deep as may be"),
        ("layout = 1.000", "layout: 1.000 is not a whole number"),
        pytest.param("#" * (MAX_TEXT_BYTES + 1), "limit of 4 MB", id="large"),
    ],
)
def test_bad_house_rules_are_refused_with_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "house.toml").write_text(text)
    with pytest.raises(InputError, match=f"house.toml: .*{cause}"):
        make_rules(tmp_path / "house.toml")


@each_reader
@pytest.mark.parametrize(
    "source", ["missing.file", ".", "a\0.b", "~\0.b", "~nobody-at-all/x", "x" * 5000, "", 3, None]
)
def test_what_is_no_readable_file_is_refused(name, source):
    with pytest.raises(InputError):
        READERS[name](source)


def test_a_json_key_may_not_repeat(tmp_path):
    (tmp_path / "twice.json").write_text('{"seed": 1, "seed": 2}')
    with pytest.raises(InputError, match="'seed' is given twice"):
        read_json(tmp_path / "twice.json")


@seeded(100)
@given(st.integers(0, 2**64), st.integers(0, 9))
def test_a_count_may_be_typed_in_several_ways(number, power):
    count = number * 10**power
    assert {whole_number(text) for text in (count, f" {count} ", f"{count:_}", f"{number}e{power}")} == {
        count
    }


@pytest.mark.parametrize(
    "typed", ["1.000", "1,000", "1.5", 1.5, True, None, "", "1e999", "nan", float("inf")]
)
def test_an_ambiguous_or_broken_count_is_refused(typed):
    with pytest.raises(InputError, match="not a whole number"):
        whole_number(typed)


def test_a_thousands_point_is_refused_in_every_count_and_is_a_fraction_elsewhere(tmp_path):
    class Mixed(Settings):
        counts: tuple[Count, ...]
        share: float

    def readings(count):
        (tmp_path / "a.toml").write_text(f"counts = [{count}]\nshare = 1.000")
        (tmp_path / "a.json").write_text(f'{{"counts": [{count}], "share": 1.000}}')
        yield from (read_toml(tmp_path / "a.toml"), read_json(tmp_path / "a.json"))
        yield parse_assignments([f"counts=[{count}]", "share=1.000"])

    for entries in readings("600.0"):
        assert repr(Mixed.parse(entries)) == "Mixed(counts=(600,), share=1.0)"
    for entries in readings("600.000"):
        with pytest.raises(InputError, match=r"counts.0: 600.000 is not a whole number"):
            Mixed.parse(entries)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_names_keep_their_accents_in_any_encoding(tmp_path, encoding):
    text = json.dumps(Game(names=["Zoë", "José’s €"]).record(), ensure_ascii=False)
    (tmp_path / "game.json").write_bytes(text.encode(encoding))
    assert Game.load(tmp_path / "game.json").names == ("Zoë", "José’s €")


@pytest.mark.parametrize(
    ("change", "limit"),
    [
        ({"moves": ["x"] * 200_001}, "moves: there are 200,001, and the limit is 200,000"),
        ({"moves": [0] * 200_001}, "moves: there are 200,001, and the limit is 200,000"),
        ({"reshuffles": [0] * 200_001}, "reshuffles: .* limit is 200,000"),
        ({"names": [0] * 200_000}, "names: .* limit is 6"),
        ({"moves": ["x"] * 200_000}, "moves.0: 'x' is not a whole number"),
        ({"seed": 2**64}, "seed: must be at most 18,446,744,073,709,551,615,"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_record_past_a_limit_is_refused_in_little_memory(change, limit):
    record = Game(seed=0).record() | change
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=limit):
            Game.load(record)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@seeded(300)
@given(st.text() | st.text("019_.eE+- ,[]'=", max_size=8))
def test_any_typed_text_is_read_or_refused(text):
    for read in (
        whole_number,
        lambda name: choose(name, PRESETS, "preset"),
        lambda pair: parse_assignments([pair]),
    ):
        with read_or_refused():
            read(text)
    for key in ("layout", "wilds", "shrink", "reveal"):
        with read_or_refused():
            make_rules(**parse_assignments([f"{key}={text}"]))


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    path = write_atomically(tmp_path / "new" / "game.json", json.dumps({"old": 1}).encode())

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, b"new")
    assert (list(path.parent.iterdir()), read_json(path)) == ([path], {"old": 1})


def test_the_usual_packs_follow_a_change_of_players():
    assert make_rules(make_rules("family"), players=6) == make_rules("family", players=6)
    assert make_rules(make_rules(decks=3), players=3).decks == 3
