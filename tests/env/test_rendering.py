"""The table as text and as a picture."""

import gymnasium
import numpy as np
import pytest
from tables import DRAW, moments, stacked

import trash_env
from trash_env.cards import card_from_byte, fresh_deck
from trash_env.render.card_art import face
from trash_env.render.picture import draw_table

TEXT = """\
Round 1: player_1 draws or takes the discard
  slot       1   2   3
  player_0   A  ##  *J
> player_1  ##  ##
  stock: 46   discard: K   in hand: -"""


def test_ansi_returns_the_table_and_human_prints_it_at_every_step(capsys):
    for mode in ("human", "ansi"):
        env = trash_env.env(render_mode=mode)
        env.reset(options={"deck": stacked("J 9 K 8 8 A"), "sizes": [3, 2]})
        env.step(DRAW)
        env.step(4)
    assert env.render() == TEXT
    printed = capsys.readouterr().out
    assert printed.count("Round 1") == 3
    assert printed.endswith(TEXT + "\n\n")


@pytest.mark.parametrize("players", range(1, 7))
def test_every_move_changes_the_picture_but_never_its_size(players):
    table = {"preset": "family", "players": players, "layout": 2, "opening": "flip", "shrink": False}
    frames = [draw_table(game.view()) for game in moments(table, seed=0, appetite=1)]
    [(height, width, channels)] = {frame.shape for frame in frames}
    assert (height % 16, width % 16, channels, frames[0].dtype) == (0, 0, 3, np.uint8)
    assert not any(map(np.array_equal, frames, frames[1:]))


def test_every_card_has_a_face_of_its_own():
    assert len({face(card_from_byte(card)).tobytes() for card in fresh_deck(1, jokers=True)}) == 54


def test_the_vector_env_renders_each_game():
    envs = gymnasium.make_vec("trash_env:Trash-v0", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    assert [frame.shape for frame in envs.render()] == [(672, 480, 3)] * 2
