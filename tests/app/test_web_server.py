"""The server, asked over real HTTP."""

import codecs
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import httpx
import pytest
from networks import hard_path
from serving import serving

from trash_app.cli import main
from trash_app.web.match import MAX_RECORD_MOVES, Match
from trash_app.web.routes import MAX_RECORD_BYTES
from trash_app.web.server import listen
from trash_app.web.store import Store
from trash_env import Game, InputError

SAMPLES = Path(__file__).parent.parent / "samples"
SEED = 987_654_321_000
JSON = {"Content-Type": "application/json"}


def client(address):
    return httpx.Client(base_url=f"{address}/api/", trust_env=False, timeout=300)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data"), seed=SEED) as address, client(address) as http:
        yield http


def seats(*players):
    return [{"name": f"Seat {seat}", "player": player} for seat, player in enumerate(players)]


def deal(http, *players, preset="classic", **options):
    rules = {"preset": preset, "players": len(players), **options}
    return http.post("matches", json={"rules": rules, "seats": seats(*players)}).raise_for_status().json()


def post(http, state, kind, **details):
    return http.post(f"matches/{state['id']}/{kind}", json={"revision": state["revision"], **details})


def step(http, state):
    """A person makes the highest legal move, which takes every usable discard."""
    if state["seats"][state["view"]["seat"]]["player"] == "person":
        return post(http, state, "move", move=state["legal"][-1]).raise_for_status().json()
    return post(http, state, "advance").raise_for_status().json()


def play(http, state, steps=10**6):
    states = [state]
    while states[-1]["legal"] and len(states) <= steps:
        states.append(step(http, states[-1]))
    return states


def advice(http, state, kind):
    while (answer := http.get(f"matches/{state['id']}/{kind}")).status_code == 202:
        time.sleep(0.05)
    return answer.raise_for_status().json()


def views(states):
    return [state["view"] for state in states]


def refused(answer, status, words):
    assert (answer.status_code, words in answer.json()["error"]) == (status, True), answer.text


# Playing


def test_a_tied_round_counts_for_every_finisher(tmp_path):
    with serving(tmp_path, seed=SEED) as address, client(address) as http:
        states = play(http, deal(http, "person", "medium", "easy", preset="family", layout=4))
    finishes = [event["seat"] for state in states for event in state["events"] if event["kind"] == "finish"]
    assert len(finishes) > states[-1]["view"]["round"]
    assert [seat["rounds_won"] for seat in states[-1]["seats"]] == [finishes.count(seat) for seat in range(3)]


def test_undo_goes_back_to_the_deal_and_the_same_moves_bring_the_same_match(api):
    first = play(api, deal(api, "person", "easy", "medium"), 120)
    state, undone_to = first[-1], []
    while state["can_undo"]:
        state = post(api, state, "undo").json()
        undone_to.append(state["position"])
        assert state["view"] == first[state["position"]]["view"]
    own = [each for each in first[:-1] if each["view"]["seat"] == 0 and each["legal"] != [Game.CONTINUE]]
    assert undone_to[::-1] == [each["position"] for each in own]
    refused(post(api, state, "undo"), 400, "no move to undo")
    assert views(play(api, state, 120)) == views(first)


def test_nobody_moves_for_another_seat(api):
    refused(post(api, deal(api, "easy", "person"), "move", move=Game.DRAW), 400, "computer's turn")
    refused(post(api, deal(api, "person", "easy"), "advance"), 400, "person has to choose")


def test_the_level_changes_for_computers_only(api):
    state = post(api, deal(api, "person", "easy", "medium"), "level", level="hard").json()
    assert [seat["player"] for seat in state["seats"]] == ["person", "hard", "hard"]


# Secrets


@pytest.mark.parametrize("preset", ["classic", "school", "family"])
def test_what_the_page_gets_does_not_depend_on_hidden_cards(preset):
    game = Game(preset, seed=1, players=3, layout=5)
    while not game.over:
        twins = [Match(each, ("person",) * 3) for each in (game, game.reshuffled(len(game.moves)))]
        assert twins[0].shown([]) == twins[1].shown([])
        assert twins[0].summary() == twins[1].summary()
        game.step(game.legal_moves()[-1])


def test_only_the_record_holds_the_seed(api):
    states = play(api, deal(api, "person", "medium", preset="family", layout=3), 30)
    record = api.get(f"matches/{states[0]['id']}/record").json()
    assert Game.load(record).view().turns == states[-1]["view"]["turns"]
    others = [states, api.get("matches").json(), api.get("setup").json(), advice(api, states[0], "chances")]
    assert record["seed"] >= SEED
    assert str(record["seed"]) not in json.dumps(others)


# Refusals


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "cards.example"},
        {"Host": "localhost.cards.example"},
        {"Host": "localhost:80@cards.example"},
        {"Origin": "http://cards.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(api, headers):
    before = api.get("matches").json()
    body = {"rules": "classic", "seats": seats("person", "easy")}
    refused(api.post("matches", json=body, headers=headers), 403, "answers only")
    refused(api.get(api.base_url.join("/"), headers=headers), 403, "answers only")
    assert api.get("matches").json() == before


def test_the_page_may_load_nothing_from_elsewhere(api):
    page = api.get(api.base_url.join("/"), headers={"Host": "localhost:9", "Origin": "http://localhost:9"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_double_click_moves_once(api):
    state = deal(api, "person", "easy")
    assert post(api, state, "move", move=Game.DRAW).status_code == 200
    refused(post(api, state, "move", move=Game.DRAW), 409, "moved on")
    assert api.get(f"matches/{state['id']}").json()["position"] == 1


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not valid JSON"),
        (b"[0]", 400, "JSON object"),
        (b"[" * 5000, 400, "nested deeper"),
        (b'{"revision": 0}', 400, "move: this key is required"),
        (b'{"revision": 0, "move": true}', 400, "valid integer"),
        (b'{"revision": 0, "move": 99}', 400, "no action"),
        (b'{"revision": 0, "move": 1}', 400, "illegal"),
        (b'{"revision": 0, "move": 0, "\\ud800": 1}', 400, "Unknown key"),
        (b'{"revision": 7, "move": 0}', 409, "moved on"),
        (b" " * 20_000, 413, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_move_changes_nothing(api, body, status, words):
    state = deal(api, "person", "easy")
    refused(api.post(f"matches/{state['id']}/move", content=body, headers=JSON), status, words)
    assert api.get(f"matches/{state['id']}").json() == state


def test_other_bad_requests_are_refused(api):
    refused(api.post("matches", data={"rules": "classic"}), 415, "application/json")
    refused(api.get("matches/nothing"), 404, "no such match")
    refused(api.post("matches", json={"rules": "classic", "seats": seats("easy")}), 400, "for 2 seats")
    locking = {"rules": {"players": 4, "decks": 1, "wilds": []}, "seats": seats(*["easy"] * 4)}
    refused(api.post("matches", json=locking), 400, "lock for ever")
    for name, words in ((" ", "blank"), ("n" * 25, "at most 24")):
        body = {"rules": {"players": 1}, "seats": [{"name": name, "player": "person"}]}
        refused(api.post("matches", json=body), 400, words)


def test_the_page_names_no_file_and_no_module(api):
    rules_file = str(SAMPLES / "rules.toml")
    for rules in (rules_file, {"preset": rules_file}):
        refused(api.post("matches", json={"rules": rules, "seats": seats("easy", "easy")}), 400, "preset")
        refused(api.post("replays", json=Game().record() | {"rules": rules}), 400, "preset")
    for player in (str(hard_path("classic", 2)), "trash_agents:load", "solver"):
        body = {"rules": "classic", "seats": seats("person", player)}
        refused(api.post("matches", json=body), 400, "Choose from: person, easy, medium, hard")
        refused(post(api, deal(api, "person", "easy"), "level", level=player), 400, "Choose from")


def test_a_table_that_the_own_policy_does_not_fit_is_refused(tmp_path):
    with serving(tmp_path, hard=str(hard_path("locked", 2))) as address, client(address) as http:
        body = {"rules": {"players": 3}, "seats": seats("person", "hard", "hard")}
        refused(http.post("matches", json=body), 400, "--hard cannot play classic (players=3)")
        state = deal(http, "person", "easy", "easy")
        refused(post(http, state, "level", level="hard"), 400, "is for 2 players")
        assert http.get(f"matches/{state['id']}").json() == state


# Records


def test_a_record_replays_step_by_step(api):
    played = play(api, deal(api, "medium", "hard", preset="school"))
    record = api.get(f"matches/{played[0]['id']}/record").text
    as_notepad_saves_it = codecs.BOM_UTF16_LE + record.replace("\n", "\r\n").encode("utf-16-le")
    state = api.post("replays", content=as_notepad_saves_it, headers=JSON).json()
    for position, then in enumerate(played[1:], 1):
        state = post(api, state, "seek", position=position).json()
        assert (state["view"], state["events"]) == (then["view"], then["events"])
    state = post(api, state, "seek", position=3).json()
    assert state["view"] == played[3]["view"]
    refused(post(api, state, "seek", position=len(played)), 400, "position must be")
    refused(post(api, state, "advance"), 400, "stepped through")


def test_a_replay_follows_redealt_cards_without_playing_from_the_start(monkeypatch):
    game, seen = Game("school", seed=2), []
    while not game.over:
        game = game.reshuffled(len(game.moves))
        seen.append(game.step(game.legal_moves()[-1]))
    match = Match.replaying(game.record())
    monkeypatch.delattr(Game, "_replayed")
    assert [match.seek(position + 1) for position in range(len(seen))] == seen


def test_bad_and_oversized_records_are_refused(api):
    before, record = api.get("matches").json(), Game().record()
    refused(api.post("replays", content=b" " * (MAX_RECORD_BYTES + 1), headers=JSON), 413, "limit")
    refused(api.post("replays", json=record | {"moves": [0] * (MAX_RECORD_MOVES + 1)}), 400, "limit")
    refused(api.post("replays", json=record | {"moves": [1]}), 400, "moves.0")
    refused(api.post("replays", json=record | {"version": 2}), 400, "Upgrade")
    assert api.get("matches").json() == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a saved Trash match"),
        (b"\x89PNG\r\n\x1a\n\0\x81\x8d", "not a saved Trash match"),
        (b'{"shopping": ["milk"]}', "not a saved Trash match"),
        ((SAMPLES / "position.json").read_bytes(), "not a saved Trash match"),
        ({"moves": [1]}, "damaged"),
        ({"rules": {"players": 4, "decks": 1, "wilds": []}}, "damaged"),
        ({"version": 2}, "newer version"),
        ({"moves": [0] * (MAX_RECORD_MOVES + 1)}, "limit is 20,000 moves"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_opened_is_refused_in_plain_words(api, content, words):
    body = content if isinstance(content, bytes) else json.dumps(Game().record() | content)
    assert words in api.post("replays", content=body, headers=JSON).json()["plain"]


# Advice


def test_hint_meter_and_review(api):
    state = deal(api, "person", "hard", layout=3)
    assert sum(advice(api, state, "chances")["chances"]) == pytest.approx(1)
    refused(api.get(f"matches/{state['id']}/review"), 400, "once it is over")
    reasons = set()
    while state["legal"]:
        if state["view"]["seat"] == 0 and state["view"]["phase"] in ("turn", "wild"):
            hint = advice(api, state, "hint")
            reasons.add(hint["reason"])
            state = post(api, state, "move", move=hint["move"]).raise_for_status().json()
        else:
            state = post(api, state, "advance").json()
    review = advice(api, state, "review")
    assert "There is no discard to take." in reasons
    assert review["play"][0] == 0
    assert len(review["chances"]) == state["position"] + 1
    assert len(review["rounds"]) == state["view"]["round"]
    assert review["chances"][-1][state["view"]["winners"][0]] == 1


def test_a_lone_players_meter_counts_the_turns_to_come(api):
    state = deal(api, "person", preset="school")
    assert advice(api, state, "chances")["chances"][0] < -1
    assert advice(api, play(api, state)[-1], "chances")["chances"] == [0]


# Keeping matches


def test_only_deals_that_nobody_asked_for_or_touched_are_dropped(tmp_path):
    automatic = {"rules": "classic", "seats": seats("person", "easy"), "automatic": True}
    with serving(tmp_path, limit=2) as address, client(address) as http:
        for _ in range(3):
            post(http, step(http, http.post("matches", json=automatic).json()), "replay")
            play(http, deal(http, "easy", layout=1))
            step(http, deal(http, "easy", "easy"))
            deal(http, "person")
            http.post("matches", json=automatic)
        statuses = [match["status"] for match in http.get("matches").json()["matches"]]
    assert Counter(statuses) == Counter(["playing", "over", "watching", "new"] * 3, automatic=2)


def test_the_chosen_preset_outlasts_a_restart(tmp_path):
    with serving(tmp_path) as address, client(address) as http:
        state = deal(http, "person", "easy", preset="school", wilds=["J"], opening="draw")
    with serving(tmp_path) as address, client(address) as http:
        assert http.get(f"matches/{state['id']}").json() == state
        assert post(http, state, "replay").json()["table"] == state["table"]
    assert state["table"] == {"preset": "school", "wilds": ["J"], "opening": "draw"}


def test_a_list_that_lacks_house_rules_is_brought_up_to_date(tmp_path):
    with serving(tmp_path) as address, client(address) as http:
        step(http, deal(http, "person", "easy", layout=4))
        for players in (3, 2, 2):
            deal(http, *["person"] * players)
    with contextlib.closing(sqlite3.connect(tmp_path / "matches.sqlite")) as database, database:
        database.execute("UPDATE matches SET summary = json_remove(summary, '$.house_rules')")
    with serving(tmp_path) as address, client(address) as http:
        listed = [(match["status"], match["house_rules"]) for match in http.get("matches").json()["matches"]]
    assert listed == [("new", False), ("automatic", False), ("new", False), ("playing", True)]


def test_two_servers_share_the_matches(tmp_path):
    with serving(tmp_path) as first, serving(tmp_path) as second, client(first) as one, client(second) as two:
        start = deal(one, "easy", "easy")
        moved = step(two, start)
        refused(post(one, start, "advance"), 409, "moved on")
        assert step(one, moved)["position"] == 2


@pytest.mark.parametrize("obstacle", ["no folder", "damaged file"])
def test_play_goes_on_where_nothing_can_be_kept(tmp_path, obstacle, capsys):
    blocker = tmp_path / "matches.sqlite"
    blocker.write_text("not a database " * 100)
    with serving(blocker if obstacle == "no folder" else tmp_path) as address, client(address) as http:
        assert play(http, deal(http, "person", "easy"), 5)[-1]["position"] == 5
        assert http.get("setup").json()["on_disk"] is False
    assert "cannot be kept" in capsys.readouterr().err
    assert blocker.read_text() == "not a database " * 100


def test_play_goes_on_when_the_store_breaks_midway(tmp_path):
    with serving(tmp_path) as address, client(address) as http:
        state = step(http, deal(http, "person", "easy"))
        with contextlib.closing(sqlite3.connect(tmp_path / "matches.sqlite")) as database:
            database.executescript("DROP TABLE matches")
        state = step(http, state)
    with serving(tmp_path) as address, client(address) as http:
        assert http.get(f"matches/{state['id']}").json()["position"] == 2


@contextlib.contextmanager
def full_disk():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_full_disk_hides_no_match_and_saving_goes_on_after_it(tmp_path, capsys, from_the_start):
    with serving(tmp_path) as address, client(address) as http:
        first, second = (step(http, deal(http, "person", "easy")) for _ in range(2))
    with contextlib.ExitStack() as server, contextlib.ExitStack() as disk:
        if from_the_start:
            disk.enter_context(full_disk())
        http = server.enter_context(client(server.enter_context(serving(tmp_path))))
        disk.enter_context(full_disk())
        first = step(http, first)
        assert [match["id"] for match in http.get("matches").json()["matches"]] == [first["id"], second["id"]]
        assert (first["saved"], http.get(f"matches/{second['id']}").json()["position"]) == (False, 1)
        disk.close()
        assert step(http, second)["saved"] and http.get("setup").json()["on_disk"]
        with contextlib.closing(Store(tmp_path)) as other:
            assert [len(other.get(each["id"]).game.moves) for each in (first, second)] == [2, 2]
    assert capsys.readouterr().err.count("cannot be kept") == 1


def test_a_stored_file_of_matches_opens_whole(tmp_path):
    shutil.copytree(SAMPLES / "8a7b932" / "web-data", tmp_path, dirs_exist_ok=True)
    with serving(tmp_path) as address, client(address) as http:
        dealt, replay, played = (
            http.get(f"matches/{match['id']}").json() for match in http.get("matches").json()["matches"]
        )
        assert [state["position"] for state in (dealt, replay, played)] == [0, 4, 9]
        assert (played["seats"][0]["name"], played["table"]["preset"]) == ("Zoë", "classic")
        assert post(http, played, "undo").json()["position"] == 8
        end = post(http, replay, "seek", position=30).json()
        assert [seat["rounds_won"] for seat in end["seats"]] == [1, 0]


def test_a_match_saved_in_version_1_still_opens():
    saved = json.loads((SAMPLES / "web-match.json").read_text())
    match = Match.from_saved(saved)
    assert json.loads(json.dumps(match.saved())) == saved | {"preset": match.preset, "hard_players": []}
    match.undo()
    assert len(match.game.moves) == saved["undo_points"][-1]
    with pytest.raises(InputError, match="Upgrade"):
        Match.from_saved(saved | {"version": 2})


# The command


@pytest.fixture
def start_command(tmp_path):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "trash_app", "play", "--no-browser", "--port", "0", *arguments]
        environment = os.environ | {"TRASH_ENV_DATA_DIR": str(tmp_path)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1], started[-1].stdout.readline().split()[3].rstrip("/")

    yield start
    for process in started:
        with process:
            process.kill()


def test_a_killed_server_loses_no_move(start_command):
    process, address = start_command("--opponent", "easy")
    assert address.startswith("http://127.0.0.1:")
    with client(address) as http:
        states = play(http, deal(http, "person", "easy"), 60)
        back = post(http, post(http, states[-1], "undo").json(), "undo").json()
    process.kill()

    process, address = start_command("--hard", str(hard_path("family", 3)))
    with client(address) as http:
        assert http.get("setup").json()["table"] == {"preset": "family", "players": 3}
        assert http.get(f"matches/{back['id']}").json() == back
        assert views(play(http, back, 60 - back["position"])) == views(states[back["position"] :])
    if os.name == "posix":
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == 0


def test_a_taken_port_gets_one_clear_line(capsys):
    with listen(0) as taken, pytest.raises(SystemExit, match="2"):
        main(["play", "--no-browser", "--port", str(port := taken.getsockname()[1])])
    [line] = capsys.readouterr().err.splitlines()
    assert f"Port {port} is taken" in line
    assert "--port" in line
