"""The exported ES module, held to Python."""

import copy
import random
import re
from pathlib import Path

import numpy as np
import pytest
from browsing import chromium
from javascript import ASK, in_node, in_page, needs_node
from networks import random_policy
from tables import RANKS, random_table, with_layout

import trash_agents
from trash_agents.advice import SENTENCES, reason
from trash_agents.exporters import javascript
from trash_agents.exporters.checks import sample_positions
from trash_agents.network import graph
from trash_env import InputError, make_rules, observe_position
from trash_env.cards import SPELLINGS

pytestmark = needs_node

HOUSE = {"preset": "family", "players": 3, "decks": 1, "opening": "flip", "wilds": "none", "ace_finish": True}
TABLES = [
    "locked",
    HOUSE,
    {"preset": "locked", "decks": 3, "reveal": "in_place", "rounds_to_win": 8, "next_first": "rotate"},
    {"preset": "school", "players": 4},
    {"preset": "locked", "players": 4},
    {"preset": "locked", "players": 3, "last_turn": True},  # the largest for three: it holds two networks
    {"preset": "classic", "starter": True, "layout": 2},
    {"preset": "classic", "players": 1, "rounds_to_win": 3},
    with_layout(random_table(random.Random(0)) | {"players": 6, "decks": 2}, 3),
]
POSITION = {"layouts": ["A ? ?", "? 2 ?"], "discards": "K 3"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    path = tmp_path_factory.mktemp("module") / "hard.mjs"
    return trash_agents.export("hard", path, "locked", levels={"easy": 0.75, "medium": 0.6})[0]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    return trash_agents.export("hard", tmp_path_factory.mktemp("module") / "hard.mjs", HOUSE)[0]


def assert_as_python(answers, samples, rules):
    observations, masks = (np.array([sample[part] for sample in samples]) for part in (1, 2))
    assert [answer["observation"] for answer in answers] == observations.tolist()
    assert [answer["action_mask"] for answer in answers] == masks.tolist()
    actions = [answer["action"] for answer in answers]
    logits = np.where(masks, trash_agents.load("hard", rules).logits(observations, masks), -np.inf)
    assert (logits[range(len(actions)), actions] > logits.max(axis=1) - 1e-3).all()
    assert [answer["reason"] for answer in answers] == [
        reason(rules, *decision) for decision in zip(observations, masks, actions, strict=True)
    ]
    values = trash_agents.oracle(rules, policy="hard").values(observations)[:, 0]
    if rules.players == 1:
        np.testing.assert_allclose([answer["turns_left"] for answer in answers], -values, atol=0.01)
    else:
        np.testing.assert_allclose([answer["winning_chance"] for answer in answers], values, atol=1e-3)


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
def test_it_plays_judges_and_reasons_as_python_does(tmp_path, table):
    rules, path = make_rules(table), tmp_path / "hard.mjs"
    assert trash_agents.export("hard", path, rules) == [path, tmp_path / "hard.d.mts"]
    assert rules.players > 3 or path.stat().st_size < 300_000
    samples = sample_positions(rules, 300, seed=1)
    assert_as_python(in_node(path, ASK, [sample[0] for sample in samples]), samples, rules)


def test_so_it_does_in_a_browser(house):
    samples = sample_positions(HOUSE, 300, seed=2)
    assert any(position["reshuffled_stock"] for position, _, _ in samples)
    with chromium() as browser:
        answers = in_page(browser.new_page(), house, ASK, [sample[0] for sample in samples])
    assert_as_python(answers, samples, make_rules(HOUSE))


def test_every_operation_and_every_sentence_about_cards_is_ported():
    folder = Path(javascript.__file__).parent / "js"
    operations = (folder / "graph.js").read_text().partition("const OPERATIONS")[2].partition("};")[0]
    assert re.findall(r"^  (\w+):", operations, re.MULTILINE) == list(graph.OPERATIONS)
    about_cards = list(SENTENCES)[: list(SENTENCES).index("equal")]
    ported = re.findall(r'(?:SENTENCES\.|")(\w+)', (folder / "reasons.js").read_text())
    assert set(about_cards) <= set(ported)


def damaged(position, generator):
    """The position with one careless change, which may or may not leave it possible."""
    position = copy.deepcopy(position)
    layout, pile = generator.choice(position["layouts"]), position["discards"]
    card = generator.choice([*RANKS, "?", "?", "?", "_", "_", "", None])
    match generator.randrange(9):
        case 0 | 1:
            layout[generator.randrange(len(layout))] = card
        case 2:
            layout[:] = generator.choice([["?"] * len(layout), RANKS[: len(layout)], [*layout, card], []])
        case 3:
            position[generator.choice(["to_move", "first"])] = generator.choice([-1, 0, 1, "2", 3, 0.5, None])
        case 4:
            position["hand"] = card
        case 5:
            position[generator.choice(["discards", "reshuffled_stock"])] += [card] * generator.randrange(4)
        case 6:
            position |= {"discards": pile[-1:], "pile_size": len(pile) + generator.choice([0, 0, -1, 9])}
        case 7:
            position["discards"] = [generator.choice([each, "?"]) for each in pile]
        case 8:
            layout[generator.randrange(len(layout))] = generator.choice([layout[0], ""])
            position["layouts"] = [generator.choice(",;\t").join(each) for each in position["layouts"]]
    return position


def read_by_python(position):
    try:
        return observe_position(position)["observation"].tolist()
    except InputError:
        return None


@pytest.mark.parametrize(("module", "table"), [("locked", "locked"), ("house", HOUSE)])
def test_it_reads_and_refuses_the_positions_that_python_does(request, module, table):
    generator = random.Random(0)
    positions = [damaged(position, generator) for position, _, _ in sample_positions(table, 700, seed=3)]
    expected = [read_by_python(position) for position in positions]
    answers = in_node(request.getfixturevalue(module), ASK, positions)
    assert 100 < expected.count(None) < 600
    assert any(answer.get("approximate") for answer in answers)
    for position, answer, observation in zip(positions, answers, expected, strict=True):
        assert answer.get("observation") == observation, (position, answer)


def test_it_takes_the_spellings_and_rules_that_python_does(locked):
    forms = ("{}", " {} ", "*{}", "{}S", "{}♥", "♣{}", "{}♠️", "{} of clubs", "{}x")
    cards = [form.format(each.title()) for each in SPELLINGS for form in forms]
    cards += [3, 11, 0, True, [3], {}, "constructor", "__proto__"]
    base = POSITION | {"rules": "locked"}
    positions = [base | {"discards": [card]} for card in cards]
    positions += [
        base | {"layouts": [[mark, "*j"], "## ?"], "hand": "-"} for mark in ("Face-Down", "toString")
    ]
    positions += [
        {"Layouts": ["?", "?"], "To-Move": "1", "RULES": "Locked"},
        base | {"rules": {"locked-wilds": "true", "wilds": "jack", "layout": "10", "rounds_to_win": "all"}},
        base | {"rules": {"preset": "locked", "shrink": "yes", "jokers": 0, "rounds_to_win": 10}},
        *(base | {key: value} for key, value in [("discard", "K"), ("version", 2), ("format", "other")]),
    ]
    answers = in_node(locked, ASK, positions)
    assert [answer.get("observation") for answer in answers] == list(map(read_by_python, positions))


def test_its_errors_name_the_cause(locked):
    causes = {
        "this file plays locked": POSITION | {"rules": "classic"},
        "they have decks=2": POSITION | {"rules": {"preset": "locked", "decks": 2}},
        "this file is for 2 players, not 3": {"layouts": ["?"] * 3},
        "layouts.1: under these rules slot 2 cannot hold A": {"layouts": ["? ?", "? A"]},
        'layouts.0: "A,,J" has a gap': {"layouts": ["A,,J", "?"]},
        "5 of A, but this table has 4": POSITION | {"discards": "A A A A"},
        "expected an object": None,
    }
    for cause, answer in zip(causes, in_node(locked, ASK, list(causes.values())), strict=True):
        assert cause in answer["error"]


def test_it_words_a_move_on_unknown_discards_as_python_does(locked):
    position = POSITION | {"pile_size": 6}
    [answer], advice = in_node(locked, ASK, [position]), trash_agents.advise(position, rules="locked")
    assert (answer["move"], answer["approximate"]) == (advice.move, True)
    assert answer["reason"].split(". ")[-1] == advice.reason.split(". ")[-1]


def test_a_level_overlooks_with_its_calibrated_chance(locked):
    easy, medium = (trash_agents.calibrate("locked", wins) for wins in (0.75, 0.6))
    cases = [
        ("easy", easy - 1e-6),
        ("easy", easy + 1e-6),
        ("Medium", medium - 1e-6),
        ("medium", medium + 1e-6),
    ]
    ask = """({ advise, levels }, [position, cases]) =>
      [levels, ...cases.map(([level, drawn]) => advise(position, { level, random: () => drawn }))]"""
    levels, *answers = in_node(locked, ask, [POSITION, [*cases, ("hard", 0)]])
    assert levels == ["easy", "medium", "hard"]
    assert [answer["action"] for answer in answers] == [0, 1, 0, 1, 1]
    assert answers[0]["reason"] == reason(make_rules("locked"), *observe_position(POSITION).values(), 0)
    for options, cause in [
        ({"level": "easiest"}, "Choose from: easy, medium, hard"),
        ({"lvl": 1}, "unknown key"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            in_node(locked, "({ advise }, given) => advise(...given)", [POSITION, options])


def test_a_level_named_hard_leaves_a_hint_at_full_strength(tmp_path):
    path, _ = trash_agents.export("hard", tmp_path / "a.mjs", layout=3, levels={"Hard": 0.54})
    ask = """({ advise }, position) =>
      [{}, { level: "hard" }].map((options) => advise(position, { ...options, random: () => 0 }).action)"""
    assert in_node(path, ask, {"layouts": ["? 2", "? ?"], "discards": "A"}) == [1, 0]


def test_names_and_paths_stay_text(tmp_path):
    names = ['"]];throw 1;//', "</script>`${1}`*/\\\n\u2028é", "__proto__", "$&{slot}"]
    rules = tmp_path / "private" / "h\"];throw 1;'`${x}\n.toml"
    rules.parent.mkdir()
    rules.write_text("layout = 3")
    path, types = trash_agents.export("hard", tmp_path / "a'b.mjs", rules, levels=dict.fromkeys(names, 0.52))
    ask = (
        "({ advise, levels }, position) => [levels, levels.map((level) => advise(position, { level }).move)]"
    )
    levels, moves = in_node(path, ask, POSITION | {"rules": rules.name, "discards": "K"})
    assert (levels, set(moves)) == ([*names, "hard"], {"draw from the stock"})
    assert "</script" not in path.read_text()
    assert "private" not in path.read_text()
    assert types.read_text().splitlines()[0].endswith('"hard";')


def test_a_policy_without_values_says_so(tmp_path):
    file = random_policy(make_rules(), "mlp")
    file.write(tmp_path / "mlp.safetensors")
    path, _ = trash_agents.export(tmp_path / "mlp.safetensors", tmp_path / "mlp.mjs")
    positions, observations, masks = zip(*sample_positions("classic", 100, seed=0), strict=True)
    answers = in_node(path, ASK, positions)
    expected = trash_agents.load(tmp_path / "mlp.safetensors").act(observations, masks)
    assert [answer["action"] for answer in answers] == expected.tolist()
    assert answers[0]["winning_chance"] is None
    assert "no values" in answers[0]["judged_by"]


def test_the_command(run):
    assert 'from "./h.mjs"' in run("export hard --set layout=3 --out game/h.mjs --levels 'a=55%, b=0.52'")
    assert in_node(Path("game/h.mjs"), "({ levels }) => levels") == ["a", "b", "hard"]
    for levels, cause in [("a=99", "'a'.*out of reach"), ("a", "NAME=PERCENT"), ("a=52,A=53", "twice")]:
        assert re.search(cause, run(f"export hard --set layout=3 --out no.mjs --levels {levels}", 2))
    assert "only a .mjs file holds levels" in run("export hard --out no.onnx --levels a=60", 2)
    assert not list(Path().glob("no.*"))
