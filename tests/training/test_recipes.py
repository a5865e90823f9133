"""Recipes as people save and type them."""

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import PRESETS, SAMPLES

from trash_agents import extras
from trash_agents.training.recipe import Lookahead, Recipe, read_recipe, shipped_names
from trash_env import InputError, make_rules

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
def test_any_recipe_is_refused_in_one_line_or_survives_a_round_trip(tmp_path_factory, table, changes):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(tomli_w.dumps(table))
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
