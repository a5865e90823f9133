"""The exported ES module, held to Python."""

import copy
import random
import re
import subprocess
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
from trash_agents.network.graph_features import rule_vector
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_env import InputError, make_rules, sample_rules
from trash_env.cards import SPELLINGS
from trash_env.position import read_position

pytestmark = needs_node

HOUSE = {"preset": "family", "players": 3, "decks": 1, "opening": "flip", "wilds": "none", "ace_finish": True}
TABLES = [
    "locked",
    HOUSE,
    {"preset": "locked", "decks": 3, "reveal": "in_place", "rounds_to_win": 8, "next_first": "rotate"},
    {"preset": "school", "players": 4},
    {"preset": "locked", "players": 4},
    {"preset": "locked", "players": 3, "last_turn": True},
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


@pytest.fixture(scope="module")
def only_locked(tmp_path_factory):
    """Of a policy that knows one set of rules."""
    path = tmp_path_factory.mktemp("module") / "hard.mjs"
    return trash_agents.export(trash_agents.load("hard", "locked"), path)[0]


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
    values = trash_agents.oracle(rules, policy="hard").values(observations)
    if rules.players == 1:
        np.testing.assert_allclose([answer["turns_left"] for answer in answers], -values[:, 0], atol=0.01)
    else:
        by_seat = [np.roll(each, sample[0]["to_move"]) for each, sample in zip(values, samples, strict=True)]
        errors = np.abs(np.array([answer["winning_chances"] for answer in answers]) - by_seat)
        assert errors.mean() < 0.006 if "fit" in answers[0]["judged_by"] else errors.max() < 1e-3


@pytest.mark.parametrize("rules", [*map(make_rules, TABLES), *sample_rules(8, 5, layout=4)], ids=range(17))
def test_one_file_plays_judges_and_reasons_as_python_does_under_any_rules(locked, rules):
    samples = sample_positions(rules, 200, seed=1)
    assert_as_python(in_node(locked, ASK, [sample[0] for sample in samples]), samples, rules)


def test_it_is_small_and_starts_with_its_licence(locked):
    assert locked.stat().st_size < 400_000
    for path in (locked, locked.with_suffix(".d.mts")):
        assert path.read_text().startswith("/*! MIT License")


def test_a_position_without_rules_has_the_files_own_at_a_table_of_any_size(locked, house):
    for path, rules, players in ((locked, make_rules("locked"), 5), (house, make_rules(HOUSE), 2)):
        position = {"layouts": ["? ?"] * players}
        own = position | {"rules": make_rules(rules, players=players).model_dump(mode="json")}
        unnamed, named = in_node(path, ASK, [position, own])
        assert unnamed == named and unnamed["observation"] == read_by_python(own)


def test_some_options_change_the_default_rules_and_a_preset_replaces_them(house):
    for options, meant in (
        ({}, make_rules(HOUSE)),
        ({"Jokers": False}, make_rules(HOUSE, jokers=False)),
        ({"preset": "classic"}, make_rules(players=3)),
    ):
        position = {"layouts": ["A ?", "A ?", "? 2"], "discards": "K", "rules": options}
        ours, (theirs,) = trash_agents.advise(position, rules=HOUSE), in_node(house, ASK, [position])
        assert ours.rules == meant and theirs["observation"] == ours.observation.tolist()


def test_it_reads_the_rules_that_python_does_and_gives_the_same_features(locked, tmp_path):
    tables = [*sample_rules(150, 1), *(make_rules(name, players=5) for name in ("family", "school"))]
    inner = tmp_path / "inner.mjs"
    inner.write_text(locked.read_text() + "export { readRules, ruleVector };")
    ask = "(file, all) => all.map((rules) => file.ruleVector(file.readRules(rules, rules.players)))"
    given = [
        {"preset": each.as_preset()[0], "players": each.players} | each.as_preset()[1] for each in tables
    ]
    np.testing.assert_allclose(
        in_node(inner, ask, given), [rule_vector(each)[0] for each in tables], atol=1e-6
    )
    odd = [{"decks": 1}, {"decks": 1, "wilds": []}, {"wilds": "10"}, {"wilds": 5}, {"jokers": "maybe"}]
    odd += [{"reveal": True}, {"rounds_to_win": 3, "layout": 2}, {"rounds_to_win": 1, "shrink": False}]
    odd += [
        {"players": 3},
        {"wilds": "k, Queen", "Last-Turn": "on"},
        {"preset": "toString"},
        {"decks": 4},
        [],
    ]
    positions = [{"layouts": ["? ?"] * 4, "rules": rules} for rules in odd]
    expected = [read_by_python(each, "locked") for each in positions]
    assert [each.get("observation") for each in in_node(locked, ASK, positions)] == expected


@pytest.mark.parametrize(("name", "declarations"), [("hard.js", "hard.d.ts"), ("hard.cjs", "hard.d.cts")])
def test_a_plain_script_loads_by_require_and_from_a_file(tmp_path, name, declarations):
    script, types = trash_agents.export("hard", tmp_path / name, "locked")
    call = "advise({ layouts: ['A ?', '? ?'], discards: '2' }).move"
    required = subprocess.check_output(["node", "-p", f"require('./{name}').{call}"], cwd=tmp_path, text=True)
    (tmp_path / "page.html").write_text(f"<script>const rules = 0;</script><script src='{name}'></script>")
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate(f"TrashPlayer.{call}") == required.strip() == "take the discard"
    assert trash_agents.export("hard", script) == [script, types] and types.name == declarations


@pytest.mark.parametrize(
    ("position", "legal"),
    [
        ({"layouts": ["? ? ? ? ?", "A ? 3"], "hand": "J", "discards": "2 2 5"}, None),
        ({"layouts": ["? ? ? ? ?", "A ? 3"], "hand": "J", "discards": "2 2 5"}, [6, 2, 4]),
        ({"layouts": ["A ? ?", "? ?"], "hand": "J"}, [2, 4]),
        ({"layouts": ["A ? ?", "? ?"], "hand": "J"}, [2]),
        ({"layouts": ["? ?", "A ? ?"], "discards": "J", "to_move": 1}, [0]),
        ({"layouts": ["? ?", "A ? ?"], "discards": "K", "to_move": 1}, [1, 0]),
    ],
)
def test_it_ranks_the_games_own_legal_actions_as_python_does(locked, position, legal):
    ours = trash_agents.advise(position, rules="locked", legal=legal)
    theirs = in_node(
        locked, "({ advise }, given) => advise(...given)", [position, {"legal": legal} if legal else {}]
    )
    assert (theirs["ranking"], theirs["action"]) == (ours.ranking, ours.action)
    assert sorted(ours.ranking) == sorted(legal or range(2, 7)) and ours.reason.startswith(theirs["reason"])
    assert ("comes last" in ours.reason) == any(not ours.action_mask[each] for each in ours.ranking)
    assert theirs["winning_chances"] == pytest.approx(ours.winning_chances, abs=0.01)
    assert ours.winning_chances[position.get("to_move", 0)] == ours.winning_chance


@pytest.mark.parametrize("legal", [[], [1, 1] + [0] * 10, [12], "01", [0.5]])
def test_what_is_no_list_of_actions_is_refused(locked, legal):
    with pytest.raises(InputError, match=r"legal|no action"):
        trash_agents.advise(POSITION, legal=legal)
    with pytest.raises(AssertionError, match="InputError: legal"):
        in_node(locked, "({ advise }, given) => advise(...given)", [POSITION, {"legal": legal}])


def test_a_hint_leaves_a_discard_only_where_that_shows_and_then_says_why(locked):
    found = []
    for rules in (make_rules(wilds="J Q K", jokers=True, shrink=each) for each in (True, False)):
        positions, seen, masks = map(np.array, zip(*sample_positions(rules, 6000, 0), strict=True))
        leaves = (trash_agents.load("hard", rules).act(seen, masks) == 0) & (masks[:, 1] == 1)
        leaves &= trash_agents.oracle(rules).is_exact(seen)
        gains = -np.diff(trash_agents.oracle(rules).action_values(seen[leaves])[:, :2])[:, 0]
        hints = in_node(locked, "({ advise }, all) => all.map((each) => advise(each))", [*positions[leaves]])
        found += zip(gains, hints, map(trash_agents.advise, positions[leaves]), strict=True)
    slight, clear = [each for each in found if each[0] < 2e-4], [each for each in found if each[0] > 3e-3]
    assert len(slight) > 5 and len(clear) > 5
    assert (
        all(ours.action == 1 for _, _, ours in slight)
        and np.mean([each[1]["action"] for each in slight]) > 0.8
    )
    assert all(ours.action == 0 and ours.reason.startswith("Leave the") for _, _, ours in clear)
    # The file has only the network's own estimate of the gain.
    assert np.mean([ours.reason.startswith(theirs["reason"]) for _, theirs, ours in clear]) > 0.8


@pytest.mark.parametrize("architecture", ["mlp", "rank"])
def test_a_network_on_ranks_and_rules_plays_any_rules_too(tmp_path, architecture):
    info = PolicyInfo(
        rules=make_rules(), architecture=architecture, encoding="ranks+rules", hidden=(8, 8), table_sizes=(2,)
    )
    normal, source = np.random.default_rng(0).normal, tmp_path / "any.safetensors"
    PolicyFile(
        info, {name: normal(0, 0.5, shape).astype("f4") for name, shape in info.shapes().items()}
    ).write(source)
    path = trash_agents.export(source, tmp_path / "any.mjs")[0]
    for rules in sample_rules(3, 1, players=2):
        positions, seen, masks = zip(*sample_positions(rules, 100, 0), strict=True)
        expected = trash_agents.load(source, rules).act(seen, masks).tolist()
        assert [each["action"] for each in in_node(path, ASK, positions)] == expected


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


def read_by_python(position, rules=None):
    try:
        return read_position(position, rules=rules, estimate=True)[1]["observation"].tolist()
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


def test_its_errors_name_the_cause(only_locked):
    causes = {
        "this file plays locked": POSITION | {"rules": "classic"},
        "they have decks=2": POSITION | {"rules": {"preset": "locked", "decks": 2}},
        "this file is for 2 players, not 3": {"layouts": ["?"] * 3},
        "layouts.1: under these rules slot 2 cannot hold A": {"layouts": ["? ?", "? A"]},
        'layouts.0: "A,,J" has a gap': {"layouts": ["A,,J", "?"]},
        "5 of A, but this table has 4": POSITION | {"discards": "A A A A"},
        "expected an object": None,
    }
    for cause, answer in zip(causes, in_node(only_locked, ASK, list(causes.values())), strict=True):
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
    assert answers[0]["reason"] == "It overlooks the 3 on the discard pile."
    slider = """({ advise }, cases) =>
      cases.map(([position, overlooks]) => advise(position, { overlooks, random: () => 0.5 }).action)"""
    finishing = {"layouts": ["A 2 ?", "? ?"], "discards": "3"}
    assert in_node(locked, slider, [(POSITION, 0.4), (POSITION, 0.6), (finishing, 1)]) == [1, 0, 1]
    for options, cause in [
        ({"level": "easiest"}, "Choose from: easy, medium, hard"),
        ({"lvl": 1}, "unknown key"),
        ({"overlooks": 30}, "from 0 to 1"),
        ({"overlooks": 0.3, "level": "easy"}, "not both"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            in_node(locked, "({ advise }, given) => advise(...given)", [POSITION, options])


def test_a_level_named_hard_leaves_a_hint_at_full_strength(tmp_path):
    path, _ = trash_agents.export("hard", tmp_path / "a.mjs", layout=3, levels={"Hard": 0.53})
    ask = """({ advise }, position) =>
      [{}, { level: "hard" }].map((options) => advise(position, { ...options, random: () => 0 }).action)"""
    assert in_node(path, ask, {"layouts": ["? ? 3", "? ?"], "discards": "A"}) == [1, 0]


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
    assert (set(levels), set(moves)) == ({*names, "easy", "medium", "hard"}, {"draw from the stock"})
    assert "</script" not in path.read_text()
    assert "private" not in path.read_text()
    assert re.search('^export type Level = .*"hard";$', types.read_text(), re.MULTILINE)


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
    assert 'from "./h.mjs"' in run("export hard --set layout=3 --out game/h.mjs --levels 'a=53%, b=0.52'")
    assert set(in_node(Path("game/h.mjs"), "({ levels }) => levels")) == {"a", "b", "easy", "medium", "hard"}
    for levels, cause in [("a=99", "'a'.*out of reach"), ("a", "NAME=PERCENT"), ("a=52,A=53", "twice")]:
        assert re.search(cause, run(f"export hard --set layout=3 --out no.mjs --levels {levels}", 2))
    assert "only a JavaScript file holds levels" in run("export hard --out no.onnx --levels a=60", 2)
    assert not list(Path().glob("no.*"))
