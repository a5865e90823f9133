"""The page does what the player meant, and loses nothing."""

from browsing import PHONE, Player, first_deal, in_firefox_too, seed_that_draws
from playwright.sync_api import expect

from trash_env import Game


def slot(number):
    return f"#home [data-slot='{number}']"


def names(page):
    return page.eval_on_selector_all("#seat-list :is(input, select)", "all => all.map(each => each.value)")


@in_firefox_too
def test_the_slot_most_covered_decides_and_a_wrong_drop_goes_back(sit_down):
    moves = (Game.DRAW, Game.slot_move(3))
    seed, _ = first_deal(
        lambda view: view.phase == "wild" and not view.layouts[0].slots[2].wild, *moves, rules="locked"
    )
    player = sit_down("locked", seed)
    player.drop("#stock", player.centre(slot(5)), player.centre("#stock"))
    assert player.has_not_moved()
    player.move()
    player.move()
    (x, y), (beside, _) = player.centre(slot(3)), player.centre(slot(4))
    for miss in ((x + 12, y), (x, y + 12), (x + (beside - x) * 0.45, y)):
        player.drop("#current", miss)
        assert player.has_not_moved()
        assert player.text("#prompt strong") == "Slot 3 is filled"
    player.drop("#current", player.centre("#others [data-slot='4']"))
    assert player.has_not_moved()
    player.until("#current .card:not(.away)")

    player.page.mouse.click(*player.centre("#current"))
    assert player.text("#prompt") == "Where shall it go? Click one of the glowing slots."
    player.drop("#current", (x + (beside - x) * 0.55, y))
    player.wait(player.revision)
    assert "Slot 4: a jack, wild" in player.table()[12:]


def test_a_discard_dropped_on_a_wrong_slot_stays_on_the_pile(sit_down):
    seed, _ = first_deal(lambda view: view.discards[-1].rank == "4", starter=True)
    player = sit_down(seed=seed, starter=True, options={"help": "none"})
    player.drop("#discard", player.centre(slot(5)))
    assert player.has_not_moved()
    assert player.text("#prompt strong") == "The 4 cannot go there"
    player.drop("#discard", player.centre(slot(4)))
    expect(player.page.locator(slot(4))).to_have_attribute("aria-label", "Slot 4: a 4")


@in_firefox_too
def test_enter_follows_the_hint_and_leaves_the_result_open(sit_down):
    seed, _ = first_deal(lambda view: view.discards[-1].rank == "A", layout=1, starter=True)
    player = sit_down(seed=seed, layout=1, starter=True, options={"level": "easy"})
    player.page.keyboard.press("ArrowRight")
    player.until("#stock:focus")
    player.page.keyboard.press("h")
    player.until("#discard.advised")
    player.press("Enter")
    assert "Discard pile: empty" in player.table()
    while player.phase != "over":
        player.press("Enter")
    player.until("#result-dialog[open]")
    for key in ("Enter", "Enter", " "):
        player.page.keyboard.press(key)
    assert player.has_not_moved()
    player.until("#result-dialog[open]")


def test_no_press_falls_on_what_the_one_before_brought_up(sit_down):
    player = sit_down("school", options={"level": "easy"}, layout=2)
    page = player.page
    page.focus("#open-new")
    page.keyboard.down("Enter")
    page.keyboard.down("Enter")  # held, over the Deal button
    page.keyboard.up("Enter")
    assert player.has_not_moved()
    page.keyboard.press("Enter")
    expect(page.locator(slot(1))).to_be_focused()
    player.play_until("over")
    page.mouse.move(*player.centre("#again"))
    page.mouse.down(click_count=2)  # the second half of a double click on the last card
    page.mouse.up(click_count=2)
    assert player.has_not_moved()


def test_an_unfinished_match_and_a_table_that_was_set_up_are_kept_and_offered(sit_down):
    player = sit_down(seed=seed_that_draws("wild")[0], limit=2, options={"level": "easy"})
    page = player.page
    player.move()
    unfinished = player.table()
    player.new_game("classic", 1, layout=1)
    player.play_until("over")
    page.keyboard.press("Escape")
    player.new_game("school", 3)
    for _ in range(3):
        visitor = Player(page.context, page.url.partition("#")[0])
    visitor.start("#notice .button")
    assert visitor.table() == unfinished
    visitor.page.click("#open-games")
    expect(visitor.page.locator("#games li")).to_contain_text(
        ["Robo and PixelNot begun", "Finished", "Round 1"]
    )
    expect(visitor.page.locator("#games li")).to_have_count(3)


def test_new_game_forgets_nothing(sit_down):
    player = sit_down(options={"level": "easy"})
    page = player.page
    player.set_up("classic", 3, layout=2, rounds_to_win=1)
    page.fill("#seat-list input >> nth=0", "Ann")
    page.fill("#seat-list input >> nth=2", "Bo")
    page.select_option("#seat-list select >> nth=2", "person")
    seated = names(page)
    for count in "13":
        page.check(f"[name=players][value='{count}']")
    page.check("[name=preset][value=locked]")
    page.keyboard.press("Escape")
    page.click("#open-new")
    assert names(page) == seated == ["Ann", "person", "Robo", "easy", "Bo", "person"]
    assert player.text("#changes p") == "Your house rules: Slots at the start: 2."
    player.start("#watch")
    assert player.text("#where") == "Round 1 · First to 1 · Locked with house rules"
    page.reload()
    player.wait()
    page.click("#open-new")
    assert names(page) == seated
    reopened = Player(page.context, page.url.partition("#")[0]).page
    reopened.click("#open-new")
    assert names(reopened) == seated[:4]
    page.click("#changes button")
    expect(page.locator("[name=layout]")).to_have_value("10")


def test_deal_says_that_it_is_working(sit_down):
    player = sit_down()
    page, held = player.page, []
    page.route("**/api/matches", lambda route: held.append(route), times=1)
    page.click("#open-new")
    with page.expect_request("**/api/matches"):
        page.click("#deal")
    expect(page.locator("#new-dialog .working")).to_have_text("Dealing…")
    expect(page.locator("#new-dialog .working")).to_be_visible()
    held[0].continue_()
    expect(page.locator("#new-dialog")).to_be_hidden()


def test_step_through_with_a_seed_that_javascript_would_round(sit_down):
    player = sit_down("school", seed=2**63 + 1, layout=2, options={"level": "easy"})
    player.play_until("over")
    ending = player.table()
    player.start("#step-through")
    player.page.fill("#scrub input", player.page.get_attribute("#scrub input", "max"))
    player.wait(player.revision)
    assert player.table() == ending


def test_on_a_phone_each_of_two_people_gets_the_near_seat(sit_down):
    player = sit_down(device=PHONE, options={"level": "easy"})
    player.set_up("classic", 2)
    player.page.select_option("#seat-list select >> nth=1", "person")
    player.start("#deal")
    near = set()
    while len(near) < 2 and player.phase != "round_over":
        near.add(player.page.get_attribute("#home .to-move", "data-seat"))
        player.move()
    assert near == {"0", "1"}
