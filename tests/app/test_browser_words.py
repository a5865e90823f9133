"""The page says only what is true."""

import re
from typing import get_args

from browsing import Player, first_deal, in_firefox_too
from networks import hard_path
from playwright.sync_api import expect
from tables import CHOICES

from trash_env import Game, Rules
from trash_env.rules import PRESETS


@in_firefox_too
def test_a_newcomer_is_told_the_goal_and_the_rules_in_force(sit_down):
    player = sit_down("school", layout=4, last_turn=True, options={"hasPlayed": False})
    assert "Fill your 4 slots with the cards from ace to 4, in any order." in player.text("#notice")
    player.page.click("#notice .button")
    rules = player.text("#help-dialog")
    assert all(
        words in rules for words in ("it is a tie", "one last turn", "Numbers above 4", "No card is wild")
    )
    player.page.keyboard.press("Escape")
    player.move()
    player.page.reload()
    player.wait()
    player.until("#notice[hidden]")


def test_the_first_to_finish_a_tied_game_is_never_called_its_winner(sit_down):
    rules = {"rules": "school", "layout": 1, "last_turn": True, "opening": "draw"}
    finish = (Game.DRAW, Game.slot_move(1), Game.DISCARD)
    seed, _ = first_deal(lambda view: view.phase == "round_over", *finish, *finish, **rules)
    player = sit_down(seed=seed, options={"level": "easy", "meter": True}, **rules)
    player.play_until("over")
    expect(player.page.locator("#result-title")).to_have_text("You and Robo tie!")
    expect(player.page.locator("#meter p")).to_have_text("Share of the win You 50%")
    assert not re.search(r"\b(won|wins?)\b", player.page.text_content("#spoken"))


def test_a_hint_in_a_lost_match_calls_the_moves_equal(sit_down):
    rules = {"rules": "family", "layout": 1, "players": 2}
    moves = (Game.DRAW, Game.slot_move(1), Game.DISCARD)
    seed, _ = first_deal(lambda view: view.discards[-1].rank == "JOKER", *moves, **rules)
    player = sit_down(seed=seed - 1, options={"meter": True}, **rules)
    player.page.click("#open-new")
    player.page.select_option("#seat-list select >> nth=1", "person")
    player.start("#deal")
    player.move()
    player.move()
    assert "catch up" not in player.text("#prompt")
    player.page.click("#hint")
    expect(player.page.locator("#prompt span")).to_have_text(
        "The match is already decided, so every move is equally good."
    )
    expect(player.page.locator("#meter b")).to_have_text("0%")


@in_firefox_too
def test_a_short_match_and_a_review_that_adds_up(sit_down):
    player = sit_down(layout=4, rounds_to_win=2, options={"level": "easy", "help": "forced"})
    assert "First to 2" in player.text("#where")
    assert "0 rounds won of the 2 needed" in player.table()
    player.play_until("over")
    player.until("#verdict")
    assert {"3 slots to fill", "2 rounds won of the 2 needed"} <= set(player.table())
    winner = re.fullmatch(r"(You|Robo) wins? the match!", player.text("#result-title"))[1]
    assert re.fullmatch(rf"{winner} won [\w ,]+\.", player.text("#verdict"))
    assert not re.search("Rest|network|values", player.text("#analysis"))
    rows = player.page.eval_on_selector_all(
        "#analysis tbody tr", "rows => rows.map(row => [...row.cells].slice(1).map(cell => cell.textContent))"
    )
    assert len(rows) == 2
    for row in rows:
        *parts, end = (int(re.sub(r"[%.]", "", cell).replace("−", "-")) for cell in row)
        assert sum(parts) == end


def test_house_rules_keep_the_name_of_their_preset(sit_down):
    player = sit_down()
    player.new_game("school", 2, wilds="J", opening="draw")
    player.page.reload()
    player.wait()
    assert player.text("#where") == "One round · School with house rules"
    player.page.click("#open-games")
    expect(player.page.locator("#games")).to_contain_text("School with house rules")
    player.page.keyboard.press("Escape")
    player.page.click("#open-new")
    expect(player.page.locator("[name=preset][value=school]")).to_be_checked()


def test_new_game_offers_every_option_and_value_of_the_rules(sit_down):
    player = sit_down()
    player.page.click("#open-new")
    offered = {}
    for name, values in player.page.eval_on_selector_all(
        "#new-form [name]", "all => all.map(e => [e.name, [...e.options ?? [e]].map(each => each.value)])"
    ):
        offered.setdefault(name, []).extend(filter(None, values))
    assert offered.pop("preset") == list(PRESETS)
    assert offered.pop("wilds") == list(CHOICES["wilds"][-1])
    assert offered.pop("rounds_to_win") == [str(rounds) for rounds in range(1, Rules().layout)]
    assert offered.keys() == Rules.model_fields.keys() - {"wilds", "rounds_to_win"}
    for name, values in offered.items():
        field = Rules.model_fields[name]
        most = next((limit.le for limit in field.metadata if hasattr(limit, "le")), 0)
        words = ["on"] if field.annotation is bool else get_args(field.annotation)
        assert values == [*words, *map(str, range(1, most + 1))], name
    assert all(player.page.locator("#presets .note").all_text_contents())


def test_an_own_policy_is_named_and_refusals_are_in_plain_words(sit_down, tmp_path):
    player = sit_down(hard=str(hard_path("classic", 2)), device={"viewport": {"width": 320, "height": 560}})
    page, problem = player.page, player.page.locator("dialog[open] .problem")
    expect(page.locator("#others .own-policy")).to_be_visible()
    expect(page.locator("#others .own-policy")).to_have_text("classic-2.safetensors")
    player.set_up("classic", 5, decks=1)
    page.click("#deal")
    expect(problem).to_contain_text("raise “Packs of cards”")
    page.select_option("[name=decks]", "")
    page.click("#deal")
    expect(problem).to_contain_text(
        "Hard is played by classic-2.safetensors, which plays only with 2 at the table."
    )
    page.keyboard.press("Escape")
    page.click("#open-games")
    (tmp_path / "letter.json").write_text("Dear Granny,")
    page.set_input_files("#record-file", tmp_path / "letter.json")
    expect(problem).to_have_text("This is not a saved Trash match.")
    assert [player.errors.pop().count("400") for _ in range(3)] == [1, 1, 1]


def test_a_lost_reply_blames_no_other_tab(sit_down):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    player = sit_down(options={"help": "none"})
    page = player.page
    page.route("**/move", lose_the_reply, times=1)
    page.click("#stock")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    player.click("#stock")
    assert player.text("#notice p") == "This page was behind the match, and has caught up."
    assert player.table() == Player(page.context, page.url).table()
    assert player.revision == "1"
    assert ["409" in player.errors.pop(), "ERR_FAILED" in player.errors.pop()] == [True, True]
