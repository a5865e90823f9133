"""The page, in real Chromium. A test fails on any error in the browser's console."""

import contextlib
import sqlite3

import pytest
from browsing import PHONE, Player, seed_that_draws
from playwright.sync_api import expect
from tables import SAMPLES

from trash_env import Game

COUNT_FLIGHTS = """() => {
  window.flightsSeen = 0;
  new MutationObserver(() => flightsSeen++).observe(document.querySelector("#flights"), { childList: true });
}"""


def saved_game(player, path):
    """The match, by way of the Save link of the open dialog."""
    with player.page.expect_download() as download:
        player.page.click("dialog[open] .save")
    download.value.save_as(path)
    return Game.load(path)


def test_a_whole_match_against_hard_by_clicks_and_drags(sit_down, tmp_path):
    player = sit_down(device={"viewport": {"width": 640, "height": 400}}, layout=5)
    page = player.page
    expect(page.locator("#others .level")).to_have_text("hard")
    player.play_until("round_over")
    expect(page.locator("#prompt")).to_contain_text("round 1!")
    player.play_until("over")

    game = saved_game(player, tmp_path / "match.json")
    [winner] = game.view().winners
    assert player.drags > 0
    expect(page.locator("#result-title")).to_have_text(["You win the match!", "Robo wins the match!"][winner])
    assert {"1 slot to fill", "5 rounds won"} <= set(player.table())
    expect(page.locator("#analysis tbody tr").nth(winner)).to_contain_text("100.0%")
    assert len(page.get_attribute("#analysis polyline", "points").split()) == len(game.moves) + 1


def test_highlights_a_double_click_and_cards_in_flight(sit_down):
    seed, game = seed_that_draws("place")
    player = sit_down(seed=seed, motion="no-preference", options={"speed": "fast"})
    assert player.lit() == ["stock"]
    expect(player.page.locator("#home .to-move")).to_be_visible()
    player.page.mouse.dblclick(*player.centre("#stock"))
    player.wait(player.revision)
    slot = game.legal_moves()[0] - 1
    assert (player.revision, set(player.lit())) == ("1", {"current", slot})
    player.page.evaluate(COUNT_FLIGHTS)
    player.click("#current")
    assert player.page.evaluate("flightsSeen") > 0
    expect(player.page.locator(".flight, .away")).to_have_count(0)
    expect(player.page.locator(f"#home [data-slot='{slot}'] .full-face")).to_contain_text(
        game.view().hand.rank
    )


def test_undo_any_number_of_moves_and_try_the_other_pile(sit_down):
    player = sit_down(options={"level": "medium"})
    tables = []
    while "discard" not in player.lit() or len(tables) < 4:
        if player.phase != "round_over":  # going on to the next round is no move
            tables.append(player.table())
        player.move()
    choice = player.table()
    player.click("#stock")
    drawn = player.table()
    player.click("#undo")
    player.click("#discard")
    assert player.table() != drawn
    player.click("#undo")
    assert player.table() == choice
    player.click("#stock")
    assert player.table() == drawn
    for table in [choice, *reversed(tables)]:
        player.click("#undo")
        assert player.table() == table
    expect(player.page.locator("#undo")).to_be_disabled()


def test_a_reload_in_mid_turn_and_a_second_tab(sit_down):
    player = sit_down(seed=seed_that_draws("wild")[0])
    player.click("#stock")
    table, address = player.table(), player.page.url
    other = Player(player.page.context, address.partition("#")[0])
    expect(other.page.locator("#notice")).to_contain_text("Your last unfinished match")
    other.move()
    player.page.reload()
    player.wait()
    assert (player.page.url, player.phase, player.table()) == (address, "wild", table)
    player.drag("#current", "#home [data-slot='7']")
    assert "Slot 7: a jack, wild" in player.table()
    assert other.errors == []


def test_a_tab_that_is_behind_catches_up(sit_down):
    player = sit_down()
    twin = Player(player.page.context, player.page.url)
    player.move()
    twin.click("#stock")
    expect(twin.page.locator("#notice")).to_contain_text("has caught up")
    assert twin.table() == player.table()


def test_a_three_player_family_round(sit_down):
    player = sit_down(options={"help": "forced"})
    page = player.page
    player.new_game("family", 3)
    page.click("#open-help")
    expect(page.locator("#help-dialog")).to_contain_text("Kings and jokers are wild")
    page.keyboard.press("Escape")
    player.play_until("round_over")
    expect(page.locator(".badge")).to_have_count(3)
    expect(page.locator(".slots .back")).to_have_count(0)
    expect(page.locator("#spoken")).to_contain_text("won the round")
    finishers = page.locator(".seat.finished").count()
    player.move()
    assert player.table().count("9 slots to fill") == player.table().count("1 round won") == finishers > 0


def test_people_share_the_screen_and_a_wild_moves_on(sit_down):
    def deal_and_draw(seed):
        game = Game(seed=seed, players=3)
        game.step(Game.DRAW)
        return game

    # The first player puts a wild in slot 1, and finds the ace under it.
    seed = next(
        seed
        for seed in range(10_000)
        if (game := deal_and_draw(seed)).view().phase == "wild"
        and game.step(Game.slot_move(1))[-1].card.rank == "A"
    )
    player = sit_down(seed=seed - 1)
    page = player.page
    page.click("#open-new")
    page.check("[name=players][value='3']")
    page.select_option("#seat-list select >> nth=1", "person")
    player.start("#deal")
    player.drag("#stock", "#current")
    player.drag("#current", "#home [data-slot='1']")
    player.click("#current")
    assert {"Slot 1: an ace", "Current card: a jack"} <= set(player.table())
    assert player.lit() == ["current", *range(2, 11)]
    player.play_until("turn")
    expect(page.locator("#home h2")).to_have_text("Player 2")
    expect(page.locator("#prompt")).to_contain_text("Player 2’s turn")


def test_by_keyboard_alone_with_hints(sit_down):
    player = sit_down(layout=2, opening="flip", options={"meter": True})
    page = player.page
    expect(page.locator("#meter b")).to_contain_text("%")
    page.keyboard.press("h")
    expect(page.locator(".advised")).to_have_count(1)
    expect(page.locator("#spoken")).to_contain_text("Hint: Pick up the card in slot")
    page.keyboard.press("2")
    player.wait(player.revision)
    expect(page.locator("#spoken")).to_contain_text("from slot 2")
    while player.phase != "over":
        player.press("n" if player.phase == "round_over" else "Enter")
    expect(page.locator("#result-dialog")).to_be_visible()


def test_six_seats_fit_a_phone_and_a_tap_places_a_wild(sit_down):
    player = sit_down(seed=seed_that_draws("wild", players=6)[0], device=PHONE, players=6)
    page = player.page
    for spot in ("#stock", "#home [data-slot='10']"):
        page.tap(spot)
        player.wait(player.revision)
    assert "Slot 10: a jack, wild" in player.table()
    boxes = page.eval_on_selector_all(
        "#table button", "all => all.map(b => b.getBoundingClientRect().toJSON())"
    )
    assert all(box["left"] >= 0 and box["right"] <= 390 and box["bottom"] <= 664 for box in boxes)
    assert min(page.locator("#home .spot").first.bounding_box()[side] for side in ("width", "height")) >= 44


def test_options_house_rules_and_names_as_text(sit_down):
    player = sit_down(options={"meter": True})
    page, name = player.page, "<img src=x> & <b>Bo"
    page.click("#open-new")
    page.fill("#seat-list input >> nth=0", name)
    page.check("[name=players][value='5']")
    page.click("summary")
    page.select_option("[name=layout]", "7")
    page.select_option("[name=decks]", "1")
    page.click("#deal")
    expect(page.locator("#new-dialog .problem")).to_contain_text("Packs of cards")
    assert "400" in player.errors.pop()
    page.select_option("[name=decks]", "")
    player.start("#deal")
    player.move()
    expect(page.locator("#home h2")).to_have_text(name)
    expect(page.locator("#spoken")).to_contain_text(f"{name} drew")

    page.click("#open-options")
    page.check("[name=level][value=easy]")
    page.check("[name=rows][value=one]")
    page.uncheck("[name=meter]")
    expect(page.locator(".level")).to_have_text(["easy"] * 4)
    page.reload()
    player.wait()
    expect(page.locator("#meter")).to_be_hidden()
    assert player.centre("#home [data-slot='1']")[1] == pytest.approx(
        player.centre("#home [data-slot='7']")[1]
    )


def test_watching_then_saving_and_stepping_through(sit_down, tmp_path):
    player = sit_down("school", layout=3)
    page, record = player.page, tmp_path / "watched.json"
    page.click("#open-new")
    player.start("#watch")
    assert player.phase == "over"
    ending, game = player.table(), saved_game(player, record)
    page.keyboard.press("Escape")
    page.click("#open-games")
    page.set_input_files("#record-file", record)
    expect(page.locator("#scrub")).to_have_text(f"Move 0 of {len(game.moves)}")
    player.wait()
    dealt = player.table()
    player.click("#forward")
    assert player.table() != dealt
    player.click("#back")
    assert player.table() == dealt
    page.fill("#scrub input", str(len(game.moves)))
    player.wait(player.revision)
    assert player.table() == ending


def test_a_move_that_was_not_saved_is_told_at_once_until_saving_works_again(sit_down, tmp_path):
    player = sit_down()
    with contextlib.closing(sqlite3.connect(tmp_path / "matches.sqlite")) as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON matches BEGIN SELECT RAISE(FAIL, 'full'); END")
        assert not player.page.is_visible("#notice")
        for _ in range(2):
            player.move()
            assert player.page.is_visible("#notice") and "could not be saved" in player.text("#notice")
        database.execute("DROP TRIGGER full")
    player.move()
    assert not player.page.is_visible("#notice")


@pytest.mark.parametrize("moves", [0, None])
def test_a_record_begun_from_a_position_is_stepped_through_and_reviewed(sit_down, tmp_path, moves):
    game = Game.load(SAMPLES / "8a7b932" / "game-from-position.json", moves=moves)
    game.save(tmp_path / "game.json")
    player = sit_down()
    page = player.page
    page.click("#open-games")
    page.set_input_files("#record-file", tmp_path / "game.json")
    player.until("#scrub:not([hidden])")
    player.wait()
    for _ in game.moves:
        player.press("ArrowRight")
    assert player.text("#scrub span") == f"Move {len(game.moves)} of {len(game.moves)}"
    page.click("#review")
    player.until("#verdict, #result-dialog .problem:not(:empty)")
    assert not player.text("#result-dialog .problem")
