"""The page on small screens, to an accessibility checker, and by ear."""

import json

from browsing import in_firefox_too, node_module, seed_that_draws

from trash_env import Game

SCREENS = ((320, 480), (360, 560), (568, 320), (768, 1024), (901, 600), (1280, 600))
LONG_NAMES = ("Wolfeschlegelsteinhausen", "W" * 24)
LONG_HINT = (
    "No number that you need is scarcer than the 10 (3 still hidden). "
    "It gives you 50.0% to win, and slot 3 gives 40.0%. About as good: slot 2, slot 4, slot 5."
)

# What reaches outside the screen or its box, and each word that is split between two lines.
FLAWS = """() => {
  const flaws = [];
  const scope = document.querySelector("dialog[open]") ?? document.body;
  const parts = "#table button, #meter, #meter b, #prompt, nav button, .score, footer > *, .close, td";
  for (const element of [...scope.querySelectorAll(parts)].filter((each) => each.offsetWidth)) {
    const box = element.getBoundingClientRect();
    const frame = element.parentElement.closest("#meter, .mat, dialog, body").getBoundingClientRect();
    const below = box.bottom > innerHeight + 1 && !element.closest(".content");
    const beside = box.left < frame.left - 1 || box.right > frame.right + 1;
    if (below || beside) flaws.push(element.outerHTML.slice(0, 60));
  }
  const texts = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const { index, 0: word } of texts.currentNode.data.matchAll(/\\p{L}{2,}/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      const tops = [...range.getClientRects()].filter(({ width }) => width).map(({ top }) => top);
      if (Math.max(...tops) - Math.min(...tops) > 5) flaws.push(word);
    }
  }
  return flaws;
}"""
OPEN = """async ([request, ...details]) => {
  const api = await import("/static/js/api.js");
  const { open } = await import("/static/js/session.js");
  await open(() => api[request](...details));
}"""
# The meter's widest figure, and no values to work out for each table.
NEARLY_WON = """() => {
  const real = fetch;
  window.fetch = async (address, ...rest) =>
    (address.endsWith("/chances") ? Response.json({ chances: [0.999] }) : real(address, ...rest));
}"""
VIOLATIONS = """async () => {
  // The letters on a card belong to its picture, and its name says them in words: "a jack" for J.
  axe.configure({ rules: [{ id: "label-content-name-mismatch", selector: "[aria-label]:not(.spot)" }] });
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
}"""
LISTEN = """() => {
  window.heard = [];
  const { start } = OscillatorNode.prototype;
  OscillatorNode.prototype.start = function (when) {
    start.call(this, when);
    heard.push(this.frequency.value);
  };
}"""
TUNES = {"draw": [330], "take": [330], "flip": [330], "reveal": [392], "discard": [196], "place": [523, 784]}
TUNES["finish"] = [523, 659, 784, 1047]


def flaws_on_each_screen(page):
    found = {}
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        found[width] = page.evaluate(FLAWS)
    return {width: flaws for width, flaws in found.items() if flaws}


@in_firefox_too
def test_everything_fits_each_screen_and_no_name_is_split(sit_down):
    player = sit_down(options={"meter": True, "level": "easy"})
    player.page.evaluate(NEARLY_WON)
    for count, layout in ((2, 10), (3, 10), (6, 10), (2, 1)):
        seats = [
            {"name": LONG_NAMES[seat % 2], "player": "easy" if seat else "person"} for seat in range(count)
        ]
        player.page.evaluate(OPEN, ["newMatch", {"players": count, "layout": layout}, seats])
        player.wait()
        player.page.wait_for_function("() => meter.innerText.includes('>99%')", arg=None, polling=5)
        player.page.eval_on_selector("#prompt span", f"text => {{ text.textContent = '{LONG_HINT}'; }}")
        assert flaws_on_each_screen(player.page) == {}, count
    player.play_until("over")
    player.until("#verdict")
    assert flaws_on_each_screen(player.page) == {}
    for dialog in ("games", "new", "options", "help"):
        player.page.keyboard.press("Escape")
        player.page.click(f"#open-{dialog}")
        player.until("#games li")
        assert flaws_on_each_screen(player.page) == {}, dialog


def test_axe_finds_no_violation_on_any_screen(sit_down):
    axe = (node_module("axe-core") / "axe.min.js").read_text(encoding="utf-8")
    seed, _ = seed_that_draws("wild", layout=2)
    player = sit_down(seed=seed, layout=2, options={"meter": True, "hasPlayed": False, "level": "easy"})
    page, found = player.page, {}
    page.evaluate(axe)

    def check(screen):
        found[screen] = page.evaluate(VIOLATIONS)

    check("the first turn, with its notice")
    player.move()
    page.click("#hint")
    player.until(".advised")
    check("a wild and a hint")
    for dialog in ("options", "games", "help"):
        page.click(f"#open-{dialog}")
        player.until("#games li" if dialog == "games" else "dialog[open]")
        check(dialog)
        page.keyboard.press("Escape")
    player.set_up("family", 3, layout=3)
    check("new game")
    page.keyboard.press("Escape")
    player.play_until("round_over")
    check("between rounds")
    player.play_until("over")
    player.until("#verdict")
    check("the result")
    player.start("#step-through")
    page.set_viewport_size({"width": 360, "height": 560})
    check("a replay, on a phone")
    assert not any(found.values()), json.dumps(found, indent=1)

    page.eval_on_selector("#back", "button => button.removeAttribute('aria-label')")
    assert page.evaluate(VIOLATIONS) == ["button-name: #back"]


def game_with_every_sound():
    """The shortest of some games, and the events of each move."""
    found = []
    for seed in range(60):
        game, steps = Game("family", seed, layout=3, shrink=False, opening="flip"), []
        while not game.over:
            steps.append([event.kind for event in game.step(game.legal_moves()[-1])])
        if {
            [kind for kind in kinds if kind in TUNES][-1] for kinds in steps if TUNES.keys() & kinds
        } == TUNES.keys():
            found.append((game, steps))
    return min(found, key=lambda each: len(each[1]))


@in_firefox_too
def test_each_sound_is_started_unless_sound_is_off(sit_down):
    game, steps = game_with_every_sound()
    player = sit_down(options={"speed": "fast", "level": "easy"})
    page = player.page
    page.evaluate(OPEN, ["newReplay", json.dumps(game.record())])
    page.evaluate(LISTEN)
    player.wait()
    for kinds in steps:
        player.click("#forward")
        tunes = [TUNES[kind] for kind in kinds if kind in TUNES]
        assert page.evaluate("() => heard.splice(0)") == (tunes[-1] if tunes else []), kinds
    page.click("#open-options")
    page.click("[name=sound]")
    page.keyboard.press("Escape")
    for button in ("#back", "#back", "#back", "#forward"):
        player.click(button)
    assert TUNES.keys() & steps[-3]
    assert page.evaluate("() => heard") == []
