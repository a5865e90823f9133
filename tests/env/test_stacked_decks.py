"""Each rule on a deck that is stacked to show it. A deck lists seat 0's slots, seat 1's, then the stock."""

import pytest
from tables import DRAW, TAKE, stacked

from trash_env import Game
from trash_env.render.text import table_text

slot = Game.slot_move


def dealt(top, sizes, first=0, max_turns=2000, **rules):
    rules["players"] = len(sizes)
    options = {"deck": stacked(top.replace("|", " "), **rules), "sizes": sizes, "first": first}
    return Game(seed=0, options=options, max_turns=max_turns, **rules)


def play(game, *actions):
    """Make these choices and the forced moves that follow, up to the end of the round. Returns the events."""
    events = []
    for action in actions:
        assert game.deciding
        events += game.step(action)
        while not game.deciding and game.view().phase not in ("round_over", "over"):
            events += game.step(*game.legal_moves())
    return events


def layouts(game):
    return [" ".join(line[2:].split()[1:]) for line in table_text(game.view()).splitlines()[2:-1]]


def pile(game):
    return " ".join(card.rank for card in game.view().discards)


def finishers(game):
    return [seat for seat, layout in enumerate(game.view().layouts) if layout.finished]


def next_round(game):
    """The sizes and the first player after the round that has just ended."""
    game.step(Game.CONTINUE)
    return [len(layout.slots) for layout in game.view().layouts], game.seat


def test_a_number_fills_its_slot_and_the_card_beneath_plays_on():
    game = dealt("3 Q K | 5 5 5 | A", [3, 3])
    play(game, DRAW)
    assert (layouts(game), pile(game), game.seat) == (["A ## 3", "## ## ##"], "K", 1)


@pytest.mark.parametrize("card", ["Q", "K", "4", "A"])
def test_dead_faces_high_numbers_and_numbers_already_placed_are_discarded(card):
    game = dealt(f"{card} 5 5 | 6 6 6 | A", [3, 3])
    play(game, DRAW)
    assert (layouts(game)[0], pile(game)) == ("A ## ##", card)


def test_only_a_usable_discard_may_be_taken_and_it_may_be_left():
    game = dealt("9 9 | 8 8 8 | Q 3 3", [2, 3])
    assert game.legal_moves() == [DRAW]
    play(game, DRAW)
    assert game.legal_moves() == [DRAW]
    play(game, DRAW, DRAW)
    assert (pile(game), game.legal_moves()) == ("Q 8 3", [DRAW])
    game = dealt("9 9 | 8 8 8 | 3", [2, 3])
    play(game, DRAW)
    assert game.legal_moves() == [DRAW, TAKE]
    play(game, TAKE)
    assert (layouts(game)[1], pile(game)) == ("## ## 3", "8")


def test_a_wild_goes_to_an_open_slot_of_the_players_choice():
    game = dealt("J J 9 9 | 8 | A", [4, 1])
    play(game, DRAW)
    assert game.legal_moves() == [slot(2), slot(3), slot(4)]
    play(game, slot(2))
    assert game.legal_moves() == [slot(3), slot(4)]
    play(game, slot(4))
    assert layouts(game)[0] == "A *J ## *J"


@pytest.mark.parametrize(("locked", "layout", "discards"), [(False, "A ## *J", "9"), (True, "*J ## ##", "A")])
def test_a_number_displaces_a_wild_unless_wilds_are_locked(locked, layout, discards):
    game = dealt("A 9 9 | 8 | J", [3, 1], locked_wilds=locked)
    play(game, DRAW, slot(1), *[slot(3)] * (not locked))
    assert (layouts(game)[0], pile(game)) == (layout, discards)


@pytest.mark.parametrize("card", ["J", "Q", "K", "JOKER"])
@pytest.mark.parametrize("wilds", [(), ("J",), ("Q", "K")])
def test_the_wilds_are_the_chosen_ranks_and_the_jokers(card, wilds):
    game = dealt(f"9 9 | 8 8 | {card}", [2, 2], wilds=wilds, jokers=True)
    play(game, DRAW)
    assert (game.view().phase == "wild") == (card in (*wilds, "JOKER"))


@pytest.mark.parametrize(
    ("ace_finish", "size", "usable"), [(False, 1, True), (True, 1, False), (True, 2, True)]
)
def test_ace_finish_bars_wilds_from_a_one_slot_layout(ace_finish, size, usable):
    game = dealt("9 " * size + "| 8 | J", [size, 1], ace_finish=ace_finish)
    play(game, DRAW)
    assert (game.view().phase == "wild") == usable


def test_the_card_under_the_last_slot_is_discarded_even_if_wild():
    game = dealt("2 J | 8 8 | A", [2, 2])
    play(game, DRAW)
    assert (pile(game), finishers(game)) == ("J", [0])
    assert next_round(game) == ([1, 2], 0)


def test_each_players_first_turn_is_a_flip_and_an_empty_slot_gives_a_draw():
    game = dealt("9 8 9 | 2 7 7 | 2 Q", [3, 3], opening="flip")
    assert game.legal_moves() == [slot(1), slot(2), slot(3)]
    play(game, slot(2))
    assert game.legal_moves() == [slot(1), slot(2), slot(3)]
    play(game, slot(1))
    assert (layouts(game), game.legal_moves()) == (["## __ ##", "__ 2 ##"], [DRAW])
    play(game, DRAW)
    assert (layouts(game)[0], pile(game)) == ("## 2 ##", "8 7 Q")


def test_a_usable_discard_cannot_replace_the_flip():
    game = dealt("9 9 | 8 8 | A", [2, 2], opening="flip", starter=True)
    assert (pile(game), game.legal_moves()) == ("A", [slot(1), slot(2)])


def test_finishing_in_an_empty_slot_discards_nothing():
    game = dealt("A | 8 8", [1, 2], opening="flip")
    play(game, slot(1))
    assert (pile(game), finishers(game), game.view().stock_size) == ("", [0], 49)


def test_the_starter_is_the_card_after_the_layouts():
    game = dealt("9 9 | 8 8 | 2", [2, 2], starter=True)
    assert (pile(game), game.view().stock_size, game.legal_moves()) == ("2", 47, [DRAW, TAKE])


@pytest.mark.parametrize("keep_top", [False, True])
def test_the_pile_is_reshuffled_only_when_a_draw_finds_no_stock(keep_top):
    game = dealt("9 9 | 8 8 | A 2 A 2 A 2 A 2", [2, 2], wilds=(), keep_top=keep_top)
    while game.view().stock_size:
        assert "reshuffle" not in [event.kind for event in play(game, DRAW)]
    before = game.view().discards
    assert [event.kind for event in game.step(DRAW)] == ["reshuffle", "draw"]
    assert game.view().discards == (before[-1:] if keep_top else ())
    assert game.view().stock_size == len(before) - keep_top - 1


def test_last_turns_go_round_once_from_the_winner():
    game = dealt("9 9 | 8 Q | 2 7 | A K K", [2, 2, 2], first=2, last_turn=True)
    events = play(game, DRAW, DRAW, DRAW)
    assert [event.seat for event in events if event.kind == "last_turn"] == [0, 1]
    assert next_round(game) == ([2, 2, 1], 2)


def test_a_last_turn_can_finish_and_is_the_flip_of_who_has_not_moved():
    game = dealt("2 A | 2 A", [2, 2], last_turn=True, opening="flip")
    play(game, slot(1), slot(2))
    assert next_round(game) == ([1, 1], 0)


@pytest.mark.parametrize(
    ("hidden", "in_place", "rearrange"),
    [
        ("A 2 3", True, True),
        ("J 2 J", True, True),
        ("2 A 3", False, True),
        ("3 J A", False, True),
        ("A 2 2", False, False),
        ("A 2 4", False, False),
        ("A 2 Q", False, False),
    ],
)
def test_the_reveal(hidden, in_place, rearrange):
    for reveal, finishes in {"none": False, "in_place": in_place, "rearrange": rearrange}.items():
        game = dealt(f"2 9 | {hidden} | A", [2, 3], reveal=reveal)
        play(game, DRAW)
        assert next_round(game)[0] == [1, 3 - finishes]


@pytest.mark.parametrize("locked", [False, True])
def test_at_the_reveal_a_number_may_displace_a_wild_unless_locked(locked):
    game = dealt("2 9 | 9 A | J A", [2, 2], first=1, reveal="rearrange", locked_wilds=locked)
    play(game, DRAW, slot(1), DRAW)
    assert finishers(game) == ([0] if locked else [0, 1])


def test_an_empty_slot_fails_the_reveal():
    game = dealt("2 A | 9 2", [2, 2], first=1, reveal="rearrange", opening="flip")
    play(game, slot(1), slot(1))
    assert finishers(game) == [0]


def test_ace_finish_holds_at_the_reveal():
    game = dealt("2 9 | J | A", [2, 1], reveal="in_place", ace_finish=True)
    play(game, DRAW)
    assert finishers(game) == [0]


@pytest.mark.parametrize(("next_first", "first"), [("winner", 2), ("loser", 3), ("rotate", 1)])
def test_who_starts_the_next_round(next_first, first):
    game = dealt("9 9 | 8 8 | 2 7 | 6 6 | K K A", [2] * 4, next_first=next_first)
    play(game, DRAW, DRAW, DRAW)
    assert next_round(game) == ([2, 2, 1, 2], first)


@pytest.mark.parametrize(("shrink", "rewards"), [(False, [0.25, -0.5, 0.25]), (True, [-0.5, -0.5, 1])])
def test_finishers_of_one_round_tie_but_in_a_match_the_earliest_wins(shrink, rewards):
    game = dealt("9 | 8 | 7 | A A K", [1, 1, 1], first=2, last_turn=True, shrink=shrink)
    play(game, DRAW, DRAW, DRAW)
    assert finishers(game) == [0, 2]
    game.step(Game.CONTINUE)
    assert game.over
    assert game.rewards() == rewards


def test_the_match_goes_to_a_one_slot_finisher_even_behind_the_rounds_winner():
    game = dealt("2 9 | A | A", [2, 1], reveal="in_place")
    play(game, DRAW)
    game.step(Game.CONTINUE)
    assert (game.view().round_winner, game.view().winners) == (0, (1,))


def test_a_lone_player_pays_for_each_turn():
    game = dealt("9 | K Q A", [1])
    play(game, DRAW, DRAW, DRAW)
    assert game.rewards() == [-3]


@pytest.mark.parametrize(("card", "truncated"), [("K", True), ("A", False)])
def test_a_round_that_nobody_finishes_in_max_turns_truncates_the_game(card, truncated):
    game = dealt(f"9 9 | 2 8 | Q {card}", [2, 2], max_turns=2)
    play(game, DRAW, DRAW)
    assert (game.over, game.view().truncated, game.rewards()) == (truncated, truncated, [0, 0])
