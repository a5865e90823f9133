"""Recipes as people save and type them."""

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import PRESETS, SAMPLES

from trash_agents import extras
from trash_agents.training.launch import plan_run
from trash_agents.training.recipe import Lookahead, Recipe, read_recipe, shipped_names
from trash_env import InputError, make_rules
from trash_env.support.files import read_toml
from trash_env.support.versions import RECIPE

CLEAN = 'steps = 1000000\n[rules]\npreset = "family"\nwilds = ["J"]\n[lookahead]\nbatch_size = 64\n'
MESSY = '# é\nSteps = 1e6\n[RULES]\npreset = "Family"\nwilds = "jack"\n[Lookahead]\nbatch-size = "6_4"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_messy_file_is_the_clean_one(tmp_path, encoding):
    (tmp_path / "clean.toml").write_text(CLEAN)
    (tmp_path / "mes sé.toml").write_bytes(MESSY.replace("\n", "\r\n").encode(encoding))
    assert read_recipe(tmp_path / "mes sé.toml") == read_recipe(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stepz = 5", "Did you mean 'steps'"),
        ("[ppo]\nepoch = 5", "ppo: .*Did you mean 'epochs'"),
        ("[rules]\nplayers = 4\ndecks = 1\nwilds = []", "rules: .*lock for ever"),
        ("steps = 600.000", "600.000"),
        ("steps = 1.5", "steps: .*not a whole number"),
        ("[lookahead]\nwidth = 1e6", "lookahead.width: .*4,096"),
        ("[lookahead]\nlearning_rate = nan", "learning_rate"),
        ("version = 2", "Upgrade"),
        ("# nothing", "sets nothing"),
        ("steps = 1\nSTEPS = 2", "twice"),
    ],
)
def test_a_fault_names_the_file_the_key_and_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml: .*{cause}"):
        read_recipe(tmp_path / "mine.toml")


def test_changes_by_full_and_short_name():
    recipe = read_recipe("PPO", {"Players": 5, "ppo.Batch-Size": "1e3", "games": 8, "hidden": "8,8"})
    assert recipe.rules == make_rules(players=5) and recipe.lookahead == Lookahead()
    assert (recipe.ppo.batch_size, recipe.ppo.games, recipe.ppo.hidden) == (1000, 8, (8, 8))
    with pytest.raises(InputError, match=r"Did you mean 'lookahead\.width'"):
        read_recipe("ppo", {"lookahead.widht": 8})


def test_the_defaults_of_a_commented_copy_still_follow_other_settings(run):
    run("recipe ppo --out mine.toml")
    ppo = read_recipe("mine.toml", {"reward": "regret", "rules": ["locked", "family"]}).ppo
    assert (ppo.gamma, ppo.encoding) == (0, "ranks+rules")


def test_a_path_names_an_opponent(tmp_path):
    for typed in (tmp_path, [tmp_path]):
        assert read_recipe("classic", {"opponents": typed}).opponents == (str(tmp_path),)


@pytest.mark.parametrize("name", shipped_names())
def test_a_commented_copy_is_the_same_recipe(run, tmp_path, name):
    run(f"recipe {name} --out mine.toml")
    assert read_recipe(tmp_path / "mine.toml") == read_recipe(name)
    assert "# The same seed" in (tmp_path / "mine.toml").read_text()
    assert "already exists" in run(f"recipe {name} --out mine.toml", 2)
    assert name in run("recipe")


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_a_recipe(preset):
    assert read_recipe(preset).rules == make_rules(preset)


def test_the_stored_recipe_still_reads():
    recipe = read_recipe(SAMPLES / "recipe.toml")
    assert (recipe.trainer, recipe.steps, recipe.ppo.hidden) == ("ppo", 1_000_000, (64, 64))


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert 'pip install "trash-env[train]"' in run("train", 2)
    assert 'pip install "trash-env[onnx]"' in run("export hard --out hard.onnx", 2)


KEYS = st.sampled_from([*Recipe.model_fields, *Lookahead.model_fields, "players", "preset", "hidden", "x"])
ATOMS = st.one_of(
    st.integers(-2, 70), st.floats(), st.booleans(), st.sampled_from(["", "ppo", "1e3", "school"])
)
VALUES = st.recursive(
    ATOMS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2)
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_recipe_is_refused_in_one_line_or_survives_a_round_trip(tmp_path_factory, entries, changes):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(tomli_w.dumps(entries))
    try:
        recipe = read_recipe(path, changes)
    except InputError as refusal:
        assert "\n" not in str(refusal)
    else:
        path.write_text(tomli_w.dumps(recipe.model_dump(mode="json")))
        assert read_recipe(path) == recipe


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"frozen_copies": 32, "opponents": "self,greedy,easy,medium"}, "at most 127"),
        ({"games": 3, "horizon": 3, "batch_size": 4}, "batch of one"),
        ({"lookahead.width": 8}, "would be ignored"),
        ({"epochs": 1, "ppo.epochs": 2}, "twice"),
        ({"learning_rate": True}, "expected a number"),
    ],
)
def test_changes_that_cannot_work(changes, cause):
    with pytest.raises(InputError, match=cause):
        read_recipe("ppo", changes)


def test_another_preset_keeps_the_other_options(tmp_path):
    (tmp_path / "mine.toml").write_text("[rules]\nplayers = 4\nlayout = 5")
    assert read_recipe(tmp_path / "mine.toml", {"preset": "locked"}).rules == make_rules(
        "locked", players=4, layout=5
    )


@pytest.mark.parametrize("before", PRESETS)
@pytest.mark.parametrize("after", PRESETS)
def test_a_preset_replaces_the_one_in_a_full_recipe(tmp_path, before, after):
    full = read_recipe(before, {"players": 5, "layout": 4})
    (tmp_path / "config.toml").write_text(tomli_w.dumps(full.model_dump(mode="json")))
    notices = []
    recipe = read_recipe(tmp_path / "config.toml", {"preset": after}, notices)
    assert recipe.rules == make_rules(after, players=5, layout=4) and not notices


def test_a_preset_keeps_the_options_of_a_rules_file(tmp_path):
    (tmp_path / "house.toml").write_text('preset = "family"\nlayout = 4')
    for rules in (tmp_path / "house.toml", make_rules("family", layout=4)):
        changed = read_recipe("classic", {"rules": rules, "preset": "locked"})
        assert changed.rules == make_rules("locked", layout=4)


EVERY_OPTION = tomli_w.dumps(make_rules().model_dump(mode="json"))


@pytest.mark.parametrize(
    ("text", "changes", "notice"),
    [
        ("[ppo]\nhidden = [32]", {}, "[ppo] section is ignored"),
        ("[PPO]\nepochs = 2", {}, "[ppo] section is ignored"),
        ("seed = 0", {"ppo": {"epochs": 3}}, "[ppo] section is ignored"),
        ("[lookahead]\nwidth = 8", {"trainer": "ppo"}, "[lookahead] section is ignored"),
        ('trainer = "ppo"\n[ppo]\nepochs = 1\n[lookahead]\nwidth = 8', {}, "[lookahead] section is ignored"),
        ('trainer = "ppo"\nopponents = "easy"', {"freeze_every": 2}, "ppo.freeze_every is ignored"),
        ('trainer = "ppo"', {"mixed_layouts": True, "one_round": False}, "ppo.mixed_layouts is ignored"),
        ('opponents = "easy"', {"players": 1}, "opponents is ignored"),
        ("[progress]\npoints = 0", {"against": "easy"}, "progress.against is ignored"),
        ("[lookahead]\nbatch_size = 9000", {}, "batch_size is cut to 8,192"),
        ('opponents = "self,easy"', {"games": 1}, "Only the first 1"),
        ("[rules]\nlocked_wilds = false", {"preset": "locked"}, "locked_wilds override preset=locked"),
        (f'[rules]\npreset = "locked"\n{EVERY_OPTION}', {}, "locked_wilds override preset=locked"),
        ("seed = 0", {"rules": "family", "preset": "locked"}, "rules=family is ignored"),
    ],
)
def test_a_setting_without_effect_gets_a_notice(tmp_path, caplog, text, changes, notice):
    (tmp_path / "mine.toml").write_text(text)
    plan_run(tmp_path / "mine.toml", tmp_path / "run", changes, False)
    [said] = caplog.messages
    assert notice in said


@pytest.mark.parametrize(
    "config", [*shipped_names(), SAMPLES / "run-ppo/config.toml", SAMPLES / "run-lookahead/config.toml"]
)
def test_shipped_recipes_and_those_of_runs_get_no_notice(tmp_path, caplog, config):
    plan_run(config, tmp_path / "run", {}, False)
    assert not caplog.messages


@pytest.mark.parametrize("name", ["run-lookahead", "run-ppo"])
def test_every_key_that_a_stored_run_lacks_is_in_the_format(name):
    stored = SAMPLES / name / "config.toml"
    assert read_recipe(stored).model_dump(mode="json") == RECIPE.migrate(read_toml(stored))


@pytest.mark.parametrize(
    "changes", [{"points": 0}, {"players": 1}, {"games": 4}, {"trainer": "ppo"}, {"rules": "school"}]
)
@pytest.mark.parametrize("config", ["locked", "ppo", "exploit", SAMPLES / "run-lookahead/config.toml"])
def test_no_notice_is_about_a_setting_that_the_user_never_gave(config, changes):
    notices = []
    read_recipe(config, changes, notices)
    assert not notices


@pytest.mark.parametrize(
    ("config", "section", "key", "value"),
    [
        ("locked", "rules", "layout", 2),
        (SAMPLES / "run-lookahead/config.toml", "rules", "players", 5),
        (SAMPLES / "run-lookahead/config.toml", "lookahead", "width", 8),
        (SAMPLES / "run-ppo/config.toml", "ppo", "epochs", 3),
        ("exploit", "progress", "checkpoint_seconds", 1),
    ],
)
def test_a_part_of_a_section_changes_only_that_part(config, section, key, value):
    recipe = read_recipe(config, {section.upper(): {key.title(): value}})
    before, after = (each.model_dump()[section] for each in (read_recipe(config), recipe))
    assert after == before | {key: value} | ({"decks": 3} if key == "players" else {})
    assert recipe == read_recipe(config, {key: value})


def test_the_shipped_recipes_train_with_the_defaults():
    assert read_recipe("classic").lookahead == Recipe().lookahead
    assert read_recipe("ppo") == Recipe(trainer="ppo", steps=1_200_000)


@pytest.mark.parametrize(
    ("config", "changes", "expected"),
    [
        ("classic", {}, {"optimiser": "soap", "learning_rate": 0.015}),
        ("classic", {"optimiser": "Adam"}, {"learning_rate": 0.003}),
        ("classic", {"width": 512}, {"optimiser": "adam", "learning_rate": 0.003}),
        ("classic", {"optimiser": "adam", "learning_rate": 0.015}, {"learning_rate": 0.015}),
        ("ppo", {}, {"policy": "rank", "encoding": "ranks", "gamma": 1, "entropy": 0.01}),
        ("ppo", {"reward": "regret"}, {"gamma": 0, "entropy": 0.1}),
        ("ppo", {"reward": "regret", "gamma": 1}, {"gamma": 1}),
        ("ppo", {"encoding": "raw"}, {"policy": "mlp"}),
        ("ppo", {"hidden": []}, {"policy": "mlp"}),
        ("ppo", {"games": 41, "horizon": 25}, {"batch_size": 513}),
    ],
)
def test_a_default_follows_the_settings_that_it_depends_on(config, changes, expected):
    recipe = read_recipe(config, changes)
    assert {key: getattr(getattr(recipe, recipe.trainer), key) for key in expected} == expected


def test_a_commented_copy_with_another_trainers_section_gets_the_defaults(run, tmp_path):
    (tmp_path / "mine.toml").write_text(run("recipe classic") + "[ppo]\nepochs = 3\n")
    assert read_recipe("mine.toml", {"trainer": "ppo"}).ppo == read_recipe("ppo", {"epochs": 3}).ppo
