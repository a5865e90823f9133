"""The page keeps what the player chose, and says what happened."""

import re
import shutil
from dataclasses import replace

import pytest
from browsing import Player, first_deal, new_context, seed_that_draws
from networks import hard_path
from playwright.sync_api import expect
from serving import serving

from trash_agents.evaluation.review import review_game
from trash_agents.values import value_function
from trash_app.computers import Computers, choose_move
from trash_app.narration import ending
from trash_app.web.slips import costliest
from trash_env import Game, make_rules

SMALL_PHONE = {"viewport": {"width": 360, "height": 640}}


def fresh_visit(player):
    return Player(player.page.context, player.page.url.partition("#")[0])


def choose_level(player, level):
    player.page.click("#open-options")
    player.page.check(f"[name=level][value={level}]")
    expect(player.page.locator("#others .level").first).to_have_text(level)
    player.page.keyboard.press("Escape")


def test_one_level_is_remembered_wherever_it_was_chosen(sit_down):
    player = sit_down()
    player.new_game("classic", 2)
    choose_level(player, "easy")
    player.new_game("classic", 2)
    assert player.text("#others .level") == "Easy"
    player.page.click("#open-new")
    player.page.select_option("#seat-list select >> nth=1", "medium")
    player.start("#deal")
    assert fresh_visit(player).text("#others .level") == "Medium"


def test_the_level_that_was_last_picked_holds_for_added_seats_and_in_other_tabs(sit_down):
    player = sit_down()
    other_tab = fresh_visit(player)
    player.page.click("#open-new")
    player.page.select_option("#seat-list select >> nth=1", "easy")
    player.page.check("#seat-count [value='4']")
    player.page.select_option("#seat-list select >> nth=3", "medium")
    player.start("#deal")
    expect(player.page.locator("#others .level")).to_have_text(["easy", "easy", "medium"])
    assert fresh_visit(player).text("#others .level") == "Medium"
    other_tab.page.click("#open-new")
    other_tab.page.select_option("#seat-list select >> nth=1", "easy")
    other_tab.start("#deal")
    assert fresh_visit(player).text("#others .level") == "Easy"


def test_a_tab_that_was_open_deals_the_level_chosen_in_another(sit_down):
    player = sit_down()
    choose_level(fresh_visit(player), "easy")
    player.new_game("classic", 2)
    assert player.text("#others .level") == "Easy"


def test_the_commands_level_counts_once_and_not_at_each_reload(sit_down):
    player = sit_down(level="hard", options={"level": "medium"})
    assert player.text("#others .level") == "Hard"
    choose_level(player, "easy")
    assert fresh_visit(player).text("#others .level") == "Easy"


@pytest.mark.parametrize("level", ["easy", "medium"])
def test_the_weak_levels_overlook_discards_but_never_one_that_finishes(level):
    policy = Computers().load(level, make_rules())
    finishing, other = ({"layouts": [layout, "? ?"], "discards": "2"} for layout in ("A ?", "? ?"))
    moves = [
        {choose_move(policy, Game.from_position(each), seed) for seed in range(60)}
        for each in (finishing, other)
    ]
    assert moves == [{Game.TAKE}, {Game.DRAW, Game.TAKE}]


def test_a_match_keeps_whose_policy_plays_it_and_says_when_that_changes(chromium, tmp_path):
    for name in ("classic", "other"):
        (tmp_path / "runs" / name).mkdir(parents=True)
        shutil.copy(hard_path("classic", 2), tmp_path / "runs" / name / "policy.safetensors")
    with new_context(chromium) as context:
        with serving(tmp_path, seed=1, hard=str(tmp_path / "runs/classic")) as address:
            player = Player(context, address)
            player.move()
            assert player.text("#others .own-policy") == "runs/classic"
        with serving(tmp_path, port=int(address.rpartition(":")[2]), hard=str(tmp_path / "runs/other")):
            player.move()
            assert player.text("#others .own-policy") == "runs/other"
            assert "played by runs/classic, and then by runs/other" in player.text("#notice")
            player.page.click("#open-new")
            expect(player.page.locator("#hard-note")).to_have_text("Hard is played by runs/other.")


def test_watching_seats_the_level_that_was_chosen_in_place_of_the_person(sit_down):
    player = sit_down(hard=str(hard_path("classic", 2)))
    player.set_up("school", 3, layout=1)
    for seat in (1, 2):
        player.page.select_option(f"#seat-list select >> nth={seat}", "easy")
    player.start("#watch")
    expect(player.page.locator(".level")).to_have_text(["easy"] * 3)


def test_a_record_keeps_its_preset_is_listed_once_and_can_be_deleted(sit_down, tmp_path):
    player = sit_down()
    page, file = player.page, tmp_path / "match.json"
    player.new_game("school", 2, wilds="J", opening="draw", keep_top=False)
    player.move()
    page.click("#open-games")
    file.write_bytes(page.request.get(page.evaluate("document.querySelector('.save').href")).body())
    for _ in range(2):
        page.set_input_files("#record-file", file)
        expect(page.locator("#where")).to_have_text("One round · School with house rules · Replay")
        expect(page.locator("#games-dialog")).to_be_hidden()
        page.click("#open-games")
    expect(page.locator("#games li")).to_contain_text(["Replay", "Round 1"])
    expect(page.locator("#games li")).to_have_count(2)
    file.write_bytes(file.read_bytes()[:200])
    page.set_input_files("#record-file", file)
    expect(page.locator("#games-dialog .problem")).to_contain_text("damaged or cut off")
    assert "400" in player.errors.pop()
    page.dblclick("#games .delete >> nth=1")
    expect(page.locator("#games .delete").nth(1)).to_have_text("Sure?")
    page.click("#games .sure")
    expect(page.locator("#games li")).to_have_count(1)
    for _ in range(2):
        page.click("#games .delete")
    expect(page.locator("#games li")).to_contain_text(["Not begun"])


def test_a_move_that_the_hint_would_give_is_no_slip():
    game = Game("school", 0)
    while not game.over:
        game.step(max(game.legal_moves()))
    values = value_function(game.rules)
    review = review_game(game, values)
    charged = [replace(each, regret=0.0006 * (each.move == Game.TAKE)) for each in review.moves]
    assert any(each.regret for each in charged)
    assert costliest(game, replace(review, moves=charged), values, [0]) == []


def test_the_review_marks_each_costly_slip_and_opens_it_with_the_better_move(sit_down):
    rules = {"layout": 3, "shrink": False, "starter": True}
    seed, _ = first_deal(lambda view: view.discards[-1].rank == "2", **rules)
    player = sit_down(seed=seed, options={"help": "forced"}, **rules)
    before = player.table()
    player.click("#stock")
    player.play_until("over")
    expect(player.page.locator("#slips li").first).to_contain_text("Round 1: You drew from the stock.")
    assert player.page.locator("#analysis .marker").count() == player.page.locator("#slips li").count()
    player.start("#analysis .marker >> nth=0")
    player.until("#discard.advised")
    assert player.table() == before
    said = (
        r"Better: take the discard The 2 is sure to fill its slot\. You drew .*, which cost [\d.]+ points\."
    )
    assert re.fullmatch(said, player.text("#prompt"))
    player.page.click("#open-games")
    expect(player.page.locator("#games li")).to_have_count(1)


def test_no_two_seats_share_a_name_and_nobody_is_you_among_several_people(sit_down):
    player = sit_down()
    player.set_up("classic", 4)
    player.page.select_option("#seat-list select >> nth=1", "person")
    for seat in (2, 3):
        player.page.fill(f"#seat-list input >> nth={seat}", "Bo")
    player.start("#deal")
    player.move()
    assert sorted(player.page.locator(".mat h2").all_text_contents()) == [
        "Bo",
        "Bo (2)",
        "Player 1",
        "Player 2",
    ]
    assert "Player 1, Player 2, Bo and Bo (2), Classic rules, round 1." in fresh_visit(player).text("#notice")


def test_a_game_that_is_decided_at_the_reveal_says_so(sit_down):
    rules = {"layout": 1, "shrink": False, "reveal": "rearrange"}
    moves = (Game.DRAW, Game.slot_move(1), Game.DISCARD, Game.CONTINUE, Game.CONTINUE)
    seed, _ = first_deal(lambda view: len(view.winners) == 2, *moves, **rules)
    player = sit_down(seed=seed, **rules)
    player.play_until("over")
    expect(player.page.locator("#ending")).to_have_text(
        "You finished first; Robo finished too at the reveal."
    )


def test_a_match_that_is_won_at_the_reveal_says_so():
    def played_out(seed):
        game = Game(seed=seed, layout=2, reveal="rearrange")
        while not game.over:
            game.step(game.legal_moves()[-1])
        return game

    game = next(
        each
        for each in map(played_out, range(999))
        if each.view().winners == (1,) != (each.view().round_winner,)
    )
    assert (
        ending(game, ["Ann", "You"]) == "Ann won the round, but you finished the last layout at the reveal."
    )


def test_one_enter_too_many_leaves_a_rounds_result(sit_down):
    player = sit_down(layout=2, options={"level": "easy"})
    player.page.keyboard.press("ArrowRight")
    while player.phase != "round_over":
        player.press("Enter")
    for _ in range(3):
        player.page.keyboard.press("Enter")
    assert player.has_not_moved()
    player.until("#go-on:focus")
    player.press("Enter")


def test_a_long_hint_moves_no_card_and_outlasts_a_dialog(sit_down):
    player = sit_down("locked", seed_that_draws("wild", rules="locked")[0], device=SMALL_PHONE)
    player.move()
    places = "all => all.map(each => JSON.stringify(each.getBoundingClientRect()))"
    before = player.page.eval_on_selector_all(".mat, #stock", places)
    player.page.click("#hint")
    player.until(".advised")
    hint = player.text("#prompt")
    assert len(hint) > 100 and player.page.eval_on_selector_all(".mat, #stock", places) == before
    choose_level(player, "easy")
    player.until("#options-dialog:not([open])")
    assert player.text("#prompt") == hint and player.page.locator(".advised").count() == 1


def test_the_opening_notice_covers_nothing_and_a_refusal_goes_with_its_cause(sit_down):
    player = sit_down(device=SMALL_PHONE, options={"hasPlayed": False})
    notice, table = (player.page.locator(each).bounding_box() for each in ("#notice", "#others"))
    assert notice["y"] + notice["height"] <= table["y"]
    player.set_up("classic", 5, decks=1)
    player.page.click("#deal")
    expect(player.page.locator("#new-dialog .problem")).to_contain_text("too few cards")
    player.page.select_option("[name=decks]", "")
    expect(player.page.locator("#new-dialog .problem")).to_be_empty()
    assert "400" in player.errors.pop()


def test_a_brief_report_has_the_conclusion_and_fits_a_phone(run, chromium, tmp_path):
    printed = run("evaluate counter --brief --set layout=2 --matches 200 --report r.html")
    with new_context(chromium, SMALL_PHONE) as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        assert "gives away" in printed.splitlines()[0] and printed.splitlines()[0] in page.inner_text("body")
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        assert page.evaluate("document.images[0].width >= document.images[0].naturalWidth")
        assert page.eval_on_selector_all("td.name", "all => all.every(each => each.clientHeight < 30)")
