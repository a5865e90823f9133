"""`Game`: events, snapshots, records and `trash-env replay`."""

import copy
import json
import os
import random

import pytest
from hypothesis import given
from tables import PRESETS, SAMPLES, any_appetite, any_seed, any_table, moments, pick, seeded

from trash_app.cli import main
from trash_app.narration import _SENTENCES, tell
from trash_app.terminal.playthrough import playthrough
from trash_env import Game, IllegalMove, InputError
from trash_env.game import moments as walk
from trash_env.game import state_history, states_of

RECORD = SAMPLES / "game.json"


def after(rules, seed, limit=None, **settings):
    *_, game = moments(rules, seed, limit=limit, **settings)
    return game


class Spectator:
    """Keeps the table up to date from the events alone."""

    def __init__(self):
        self.pile, self.hand, self.face_up, self.finished = [], None, {}, set()

    def hear(self, event):
        if event.kind == "deal":
            self.__init__()
        elif event.kind in ("draw", "flip", "pick_up"):
            assert self.hand is None
            self.hand = event.card
        elif event.kind == "take":
            self.hand = self.pile.pop()
            assert self.hand == event.card
        elif event.kind in ("discard", "starter"):
            self.hand = None
            self.pile.append(event.card)
        elif event.kind in ("place", "reveal"):
            self.hand = None
            self.face_up[event.seat, event.slot] = event.card
        elif event.kind == "reshuffle":
            self.pile = self.pile[-1:] * self.keeps_top
        elif event.kind == "finish":
            self.finished.add(event.seat)


def test_the_events_tell_all_that_happens_on_the_table():
    kinds = set()
    crowded = {
        "players": 3,
        "decks": 1,
        "opening": "flip",
        "starter": True,
        "wilds": "",
        "reveal": "in_place",
    }
    for seed, table in enumerate([*PRESETS, *[crowded] * 6]):
        *_, game = moments(table, seed, appetite=seed < 4, limit=300)
        spectator = Spectator()
        spectator.keeps_top = game.rules.keep_top
        for events, view in game.history():
            for event in events:
                spectator.hear(event)
                kinds.add(event.kind)
                assert "None" not in tell(event, game.names)
            assert (tuple(spectator.pile), spectator.hand) == (view.discards, view.hand)
            assert spectator.finished == {seat for seat, layout in enumerate(view.layouts) if layout.finished}
            assert spectator.face_up == {
                (seat, number): slot.card
                for seat, layout in enumerate(view.layouts)
                for number, slot in enumerate(layout.slots, 1)
                if slot.card
            }
    assert kinds == set(_SENTENCES)


def test_step_accepts_exactly_the_legal_moves_in_every_phase():
    for game in moments("family", 0, layout=2, opening="flip"):
        before = game.snapshot()
        assert bool(game.legal_moves()) != game.over
        for move in set(range(14)) - set(game.legal_moves()):
            with pytest.raises(IllegalMove):
                game.step(move)
        assert game.snapshot() == before


def test_after_a_restore_the_same_cards_come_again_in_later_rounds_too():
    game = after("family", 0, limit=20, layout=4)
    snapshot = game.snapshot()
    first, again = [], []
    for events in (first, again):
        game.restore(snapshot)
        while not game.over:
            events += game.step(game.legal_moves()[-1])
    assert first == again
    assert "deal" in [event.kind for event in first]


@seeded(20)
@given(any_table, any_seed, any_appetite)
def test_a_record_replays_exactly_even_with_reshuffled_copies(tmp_path, table, seed, appetite):
    generator = random.Random(seed)
    game = Game(table, seed, options={"first": table["players"] - 1}, max_turns=40)
    views = [game.view()]
    while not game.over and len(game.moves) < 100:
        game.step(pick(game.legal_moves(), generator, appetite))
        views.append(game.view())
        if generator.random() < 0.05:
            game = game.reshuffled()
    game.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_text()) == game.record()
    assert Game.load(tmp_path / "game.json").snapshot() == game.snapshot()
    assert [view for _, view in game.history()] == views
    assert Game.load(game.record(), moves=len(views) // 2).view() == views[len(views) // 2]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_stored_playthrough(preset):
    """A change here changes what seeds mean, and needs a new version of the envs and of the record.

    TRASH_REWRITE_SAMPLES=1 writes the files anew.
    """
    game = Game(preset, seed=1, options={"sizes": [3, 3]} if preset != "school" else None)
    while not game.over:
        game.step(game.legal_moves()[-1])
    path, text = SAMPLES / "playthroughs" / f"{preset}.txt", "\n".join(playthrough(game, tables=False)) + "\n"
    if os.environ.get("TRASH_REWRITE_SAMPLES"):
        path.write_text(text)
    assert text == path.read_text()


def test_the_sample_record_of_version_1_still_replays(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["replay", str(RECORD)])
    printed = capsys.readouterr().out
    assert printed.startswith("Rules: family (layout=2, starter=true). Players: Ann, Bo.")
    assert "   10  Ann put a king in slot 2.\n       Ann picked up a 2 from slot 2.\n" in printed
    assert "  Ann  *K   2\n> Bo   ##  ##\n" in printed
    assert printed.endswith("Game over: won by Ann.\n")


def test_replay_shows_names_as_text_and_says_when_a_game_is_unfinished():
    lines = list(playthrough(after("classic", 0, limit=3, names=["{card}\x1b[2J", "[b]\n"])))
    assert r"{card}\x1b[2J, [b]\n." in lines[0]
    assert "\x1b" not in "".join(lines)
    assert lines[-1] == "The record ends before the game does."


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "Upgrade trash-env"),
        ({"format": "trash-env position", "layouts": []}, "format is 'trash-env position', not"),
        ({"moves": [0, 1]}, r"moves.1: Move 1 \(take\) is illegal"),
        ({"moves": [99]}, "moves.0: 99 is no action"),
        ({"rules": "rules.toml"}, "Unknown preset"),
        ({"names": ["Ann"]}, "names needs a list of 2"),
        ({"sead": 1}, "Did you mean 'seed'"),
        ({"reshuffles": [{"before_move": 999, "seed": 0}]}, "after the last move"),
    ],
)
def test_a_bad_record_is_refused_with_its_file_and_the_cause(tmp_path, change, cause):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(json.loads(RECORD.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        Game.load(path)


def test_saving_replaces_a_record_and_no_other_file(tmp_path):
    path, game = tmp_path / "game.json", Game(seed=1)
    for earlier in ("", RECORD.read_text(), json.dumps(Game().record())):
        path.write_text(earlier)
        game.save(path)
        assert Game.load(path).snapshot() == game.snapshot()
    for other in (json.dumps(game.position()), json.dumps({"games": [game.record()]}), "my trash-env game"):
        path.write_text(other)
        with pytest.raises(InputError, match="no game record"):
            game.save(path)
        assert path.read_text() == other


def test_a_long_game_played_through_outcomes_is_walked_once_and_shares_its_past(monkeypatch):
    games = [Game(seed=0, players=3)]
    while len(games) < 600:
        games.append(games[-1].outcomes(games[-1].legal_moves()[0])[-1][1])
    game = games[-1]
    assert len(game._log) > 1 and copy.copy(game)._log[0] is game._log[0]
    assert all(each.moves == game.moves[:count] for count, each in enumerate(games))
    steps, step = [], Game.step
    monkeypatch.setattr(Game, "step", lambda self, move: steps.append(move) or step(self, move))
    walked = list(walk(game))
    assert len(steps) == len(game.moves)
    assert [each.view() for each in walked] == [each.view() for each in games]
    assert walked[300].snapshot() == Game.load(game.record(), moves=300).snapshot()
    assert state_history(game).tobytes() == b"".join(states_of(each).tobytes() for each in walked)


@pytest.mark.parametrize("moves", [0, 1, None])
def test_a_stored_record_begun_from_a_position_replays(run, moves):
    game = Game.load(SAMPLES / "8a7b932" / "game-from-position.json", moves=moves)
    game.save("game.json")
    printed = run("replay game.json")
    assert printed.split("\n\n")[1].count("##") == 4
    assert ("ends before" in printed, game.rewards()) == (
        (False, [1, -1]) if moves is None else (True, [0, 0])
    )
