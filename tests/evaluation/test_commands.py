"""`trash-env evaluate` and `trash-env solve`, as a user types them."""

import base64
import html
import io
import json
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from networks import hard_path

SMALL = "--set layout=2 --matches 200 --seed 1"


def test_json_has_the_promised_keys(run):
    found = json.loads(run(f"evaluate greedy random {SMALL} --json"))
    assert found["matches"] == 200 and [player["name"] for player in found["players"]] == ["greedy", "random"]
    for score in (found["players"][0], found["players"][0]["luck_free"]):
        assert score["ci95"][0] < score["win_rate"] < score["ci95"][1]
    assert json.loads(run(f"evaluate greedy random {SMALL} --json --raw"))["players"][0]["luck_free"] is None


def test_with_no_player_hard_meets_every_heuristic_bot(run):
    results = json.loads(run(f"evaluate {SMALL} --raw --json"))["results"]
    assert {tuple(player["name"] for player in each["players"]) for each in results} == {
        ("hard", bot) for bot in ("random", "draw-only", "greedy", "counter", "easy", "medium")
    }


def test_the_ceiling_stands_beside_a_result_against_greedy(run):
    text = run("evaluate solver greedy --matches 20 --raw")
    assert "not distinguishable from greedy within ±" in text and "The ceiling is 50.018%" in text


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (
            "solver --rules locked",
            r"counter\. By .* 0\.0000 points .* has about 100% of that gain \(9\d%",
        ),
        ("greedy --rules locked", r"gives away 0\.[1-9]\d+ points .* more than that whole gain\.$"),
        ("medium --rules school", r"Even perfect play wins only 50\.00% against greedy\. By .* away [1-9]"),
        ("greedy --rules family --set players=3", r"^family \(players=3"),
    ],
)
def test_brief_gives_one_table_and_how_close_to_perfect_the_player_is(run, command, said):
    lines = run(f"evaluate {command} --brief --set layout=4 --matches 30 --seed 1").splitlines()
    assert len(lines) < 14 and re.search(said, lines[0]), lines[0]


def test_the_names_set_the_number_of_seats_unless_the_rules_do(run):
    Path("house.toml").write_text('preset = "family"\nlayout = 1')
    Path("four.toml").write_text("Players = 4")
    found = json.loads(run("evaluate easy easy greedy --rules house.toml --matches 10 --raw --json"))
    assert (found["rules"]["players"], found["rules"]["decks"], found["matches"]) == (3, 2, 12)
    assert "4 seats" in run("evaluate easy easy greedy --rules four.toml", 2)
    assert "4 seats" in run("evaluate easy greedy --set players=4", 2)


def test_a_policy_file_brings_its_rules(run):
    shutil.copy(hard_path("locked", 2), "mine.safetensors")
    command = "evaluate greedy mine.safetensors --matches 4 --raw --json"
    assert json.loads(run(command))["rules"]["locked_wilds"]
    assert not json.loads(run(f"{command} --rules classic"))["rules"]["locked_wilds"]


def test_lone_players_are_compared_by_turns(run):
    text = run("evaluate greedy draw-only --set players=1 --set layout=1 --matches 50 --seed 1")
    assert "greedy is not distinguishable from draw-only within" in text and "turns" in text


def test_a_round_robin_ends_each_pairing_in_words_and_its_report_reproduces_it(run):
    text = run(
        "evaluate --all draw-only solver random --rules locked --set layout=4 --matches 400 --report r.html"
    )
    assert re.findall(r"(\S+) is (\w+) than ([\w-]+):", text) == [
        ("draw-only", "weaker", "solver"),
        ("draw-only", "weaker", "random"),
        ("solver", "stronger", "random"),
    ]
    assert "The costliest move of random" in text and "exact values" in text
    page = Path("r.html").read_text("utf-8")
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == 2 and "The costliest moves of draw-only" in page
    command = html.unescape(re.search(r"<pre>trash-env (.*)</pre>", page)[1])
    assert run(command) == text


def test_a_precision_and_values_are_in_the_command_that_reproduces_a_report(run):
    text = run("evaluate --all easy greedy hard --set layout=2 --precision 1% --values hard --report r.html")
    assert "network" in text and "ran out" not in text
    assert (
        run(html.unescape(re.search(r"<pre>trash-env (.*)</pre>", Path("r.html").read_text("utf-8"))[1]))
        == text
    )
    assert "short of the precision of ± 0.01" in run(f"evaluate easy greedy {SMALL} --precision 0.01%")


def test_a_name_stays_text_in_the_report_and_the_terminal(run):
    name = (
        "[red]$\\frac$ & 牌 'x'.safetensors"
        if sys.platform == "win32"
        else "<img src=x>[red]$\\frac$牌\x1b.safetensors"
    )
    shutil.copy(hard_path("classic", 2), name)
    text = run(f"evaluate {shlex.quote(name)} random {SMALL} --report r.html")
    page = Path("r.html").read_text("utf-8")
    assert "[red]$" in text and "\x1b" not in text and "<img src=x" not in page
    plot = ElementTree.fromstring(base64.b64decode(re.search(r"base64,([^\"]*)", page)[1]))
    assert "牌" in "".join(plot.itertext())


def test_an_ascii_console_gets_a_readable_margin(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr(sys, "argv", shlex.split(f"evaluate.py easy medium {SMALL} --raw"))
    with pytest.raises(SystemExit):
        runpy.run_path(Path(__file__).parents[2] / "evaluate.py", run_name="__main__")
    sys.stdout.flush()
    assert b"+/- " in sys.stdout.buffer.getvalue()


def test_a_narrow_terminal_gets_lists_for_tables(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "48")
    text = run(f"evaluate easy medium {SMALL}")
    assert "  luck-free: " in text and max(map(len, text.splitlines())) <= 48


def test_solve_prints_the_chances(run):
    found = json.loads(run("solve --sizes 10 8 --json"))
    assert found["round"] == pytest.approx(0.557078353, abs=1e-9)
    assert found["match"] == found["match_table"][9][7]
    text = run("solve --rules LOCKED")
    assert "0.515998732" in text and "empty stock" in text


def test_solve_values_the_actions_of_a_position(run):
    position = {"rules": {"preset": "locked", "layout": 4}, "layouts": ["A ? ? ?", "? 2 ?"], "hand": "J"}
    Path("p.json").write_text(json.dumps(position), "utf-16")
    found = json.loads(run("solve --position p.json --play perfect --json"))
    assert [each["name"] for each in found["actions"]] == ["slot 2", "slot 3", "slot 4"]
    assert found["match"] == found["actions"][0]["match"]
    assert re.findall(r"(slot \d).*best", run("solve --position p.json")) == ["slot 2"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate gredy", "Did you mean 'greedy'"),
        ("evaluate --all easy medium gredy", "Did you mean 'greedy'"),
        ("evaluate gone.safetensors greedy", "no such file"),
        ("evaluate --rules clasic", "Did you mean 'classic'"),
        ("evaluate --matches lots", "not a whole number"),
        ("evaluate --threads -1", "threads must be"),
        ("evaluate --raw --luck-free-matches 5", "either"),
        ("evaluate --raw --values hard", "either"),
        ("evaluate --values hrad", "Did you mean 'hard'"),
        ("evaluate --precision 5", "such as 0.001 or 0.1%"),
        ("evaluate --precision nan", "precision must be"),
        ("evaluate --precision 1% --luck-free-matches 5", "leave out one"),
        ("evaluate --report policy.safetensors", "ends in .html"),
        ("evaluate solver greedy --rules school --set last_turn=true", "not solved for these rules"),
        ("evaluate" + " easy" * 7, "at most 6"),
        ("solve --rules family --set reveal=in_place", "not solved for these rules"),
        ("solve --sizes 0 3", "from 1 to 10"),
        ("solve --position p.json --sizes 1 1", "its own rules"),
    ],
)
def test_bad_input_gets_one_line(run, command, message):
    [line] = [line for line in run(command, 2).splitlines() if not line.startswith("Compiling")]
    assert message in line


def test_a_report_replaces_only_a_report(run):
    command = f"evaluate easy greedy {SMALL} --raw --report r.html"
    Path("r.html").write_text("<p>My own page")
    assert "not replaced" in run(command, 2) and Path("r.html").read_text() == "<p>My own page"
    Path("r.html").unlink()
    assert run(command) == run(command)
