"""Recipes as people save and type them."""

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import PRESETS, SAMPLES

from trash_agents import extras
from trash_agents.training import sizes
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
        ("[rules]\nplayers = 4\ndecks = 1", "rules: .*lock for ever"),
        ("steps = 1.5", "steps: .*not a whole number"),
        ("[lookahead]\nwidth = 1e6", "lookahead.width: .*4096"),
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
        ("[lookahead]\nbatch_size = 5000", {}, "batch_size is cut to 4,096"),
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
def test_every_key_since_release_1_has_its_default_in_the_format(name):
    stored = SAMPLES / name / "config.toml"
    assert RECIPE.oldest_form(read_recipe(stored).model_dump(mode="json")) == read_toml(stored)


@pytest.mark.parametrize(
    ("recipe", "changes", "cause"),
    [
        ("ppo", {"hidden": [4096, 4096]}, "cannot be read back.*ppo.hidden"),
        ("ppo", {"hidden": [2048, 2048], "frozen_copies": 32}, "cannot be read back.*frozen_copies"),
        ("classic", {"width": 4096}, "cannot be read back.*lookahead.width"),
        ("ppo", {"games": 2**16, "horizon": 256, "batch_size": 2**24}, "needs at least .* GB"),
        ("classic", {"games": 2**16, "batch_size": 2**20, "width": 1024}, "needs at least .* GB"),
    ],
)
def test_a_recipe_that_is_too_large_is_refused_at_once(tmp_path, monkeypatch, recipe, changes, cause):
    assert sizes.machine_memory() > 10**8
    monkeypatch.setattr(sizes, "machine_memory", lambda: 8e9)
    with pytest.raises(InputError, match=cause):
        plan_run(recipe, tmp_path / "run", changes, False)
