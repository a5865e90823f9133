"""Whatever `act` a user's object has is the one that plays."""

from unittest import mock

import gymnasium
import numpy as np
import pytest

import trash_agents
import trash_env
from trash_app.computers import choose_move
from trash_env import Game
from trash_env.policy import ask, is_built_in

RULES = trash_env.make_rules(layout=3)


def draws(observations, masks):
    return masks.argmax(axis=1)


class Plain:
    def act(self, observations, masks):
        return draws(observations, masks)


class Forwards(Plain):
    def __init__(self):
        self.inner = trash_agents.load("greedy", RULES)

    def __getattr__(self, name):
        return getattr(self.__dict__["inner"], name)


class Subclass(type(trash_agents.load("greedy"))):
    def act(self, observations, masks):
        return draws(observations, masks)


class EmptyAndCareless(Plain):
    """False as a truth value. It overwrites what it is given, and answers in one buffer."""

    out = np.zeros(100_000, np.int64)

    def __len__(self):
        return 0

    def act(self, observations, masks):
        self.out[: len(masks)] = draws(observations, masks)
        observations[:], masks[:] = 99, 1
        return self.out[: len(masks)]


def patched():
    bot = trash_agents.load("greedy", RULES)
    bot.act = draws
    return bot


def mocked():
    return mock.Mock(spec=trash_agents.load("greedy", RULES), act=draws)


def in_evaluation(player):
    found = trash_agents.evaluate(
        [player, "greedy"], RULES, 200, 0, luck_free_matches=100, threads=2
    ).players[0]
    return found.mean, found.luck_free.mean, found.marks.given_away


def in_the_vector_env(player):
    envs = gymnasium.make_vec("trash_env:Trash-v0", 50, rules=RULES, opponent=player)
    observations, infos = envs.reset(seed=0)
    for _ in range(10):
        observations, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    return observations.tolist()


def in_play(player):
    game = Game(RULES, 0)
    while not game.over:
        game.step(choose_move(player, game, 0) if game.deciding else game.legal_moves()[0])
    return game.moves


@pytest.mark.parametrize("where", [in_evaluation, in_the_vector_env, in_play])
@pytest.mark.parametrize(
    "make", [Forwards, lambda: Subclass("greedy", RULES), patched, mocked, EmptyAndCareless]
)
def test_the_users_act_is_the_one_that_plays(make, where):
    assert where(make()) == where(Plain()) != where(trash_agents.load("greedy", RULES))


def test_an_act_that_is_patched_on_the_class_is_called():
    bot = trash_agents.load("greedy", RULES)
    assert is_built_in(bot)
    with mock.patch.object(type(bot), "act", staticmethod(draws), create=True):
        assert in_play(bot) == in_play(Plain())


def test_an_answer_is_copied():
    masks = np.ones((3, 12), np.int8)
    actions = ask(EmptyAndCareless(), masks, masks, np.ones(3, np.int64), np.zeros(3, np.uint64), "it")
    assert not np.shares_memory(actions, EmptyAndCareless.out)


def test_last_gives_what_observe_gives():
    class Halved(trash_env.env):
        def observe(self, agent):
            return {"observation": super().observe(agent)["observation"] / 2}

    patched_env = trash_env.env()
    patched_env.observe = lambda agent: agent
    for env in (Halved(), patched_env, trash_env.env()):
        env.reset(seed=0)
        env.step(0)
        np.testing.assert_equal(env.last()[0], env.observe(env.agent_selection))


def test_a_loaded_policy_is_refused_at_a_table_of_another_size():
    for_two = trash_agents.load("hard", "classic")
    with pytest.raises(trash_env.InputError, match="for 2 players, and the table has 3"):
        trash_agents.evaluate([for_two, "greedy", "greedy"], {"players": 3}, 3)
    with pytest.raises(trash_env.InputError, match="for 2 players, and the table has 3"):
        gymnasium.make("trash_env:Trash-v0", players=3, opponent=for_two)


def test_a_loaded_policy_under_other_rules_gets_a_notice(caplog):
    trash_agents.evaluate([trash_agents.load("hard", "locked"), "greedy"], "classic", 2, luck_free=False)
    assert "is for locked, and plays classic" in caplog.text


def test_a_class_or_an_act_that_cannot_be_called_so_is_refused():
    class TakesOne:
        def act(self, state):
            return 0

    with pytest.raises(trash_env.InputError, match=r"Give an object of it: Plain\(\)"):
        trash_agents.load(Plain)
    with pytest.raises(trash_env.InputError, match=r"act\(observations, masks\); TakesOne is none"):
        trash_agents.load(TakesOne())


READY = Plain()


def test_a_factory_name_may_stand_for_a_player_that_is_made_already():
    assert trash_agents.load(f"{__name__}:READY") is READY
