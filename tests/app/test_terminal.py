"""`trash-env play --terminal`, with typed input."""

import io
import re

import pytest
from networks import hard_path

from trash_app.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Plays with these lines as the input, or with a function from a question to its answer."""

    def play(typed, *arguments):
        if callable(typed):
            monkeypatch.setattr("builtins.input", typed)
        else:
            monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ending:
            main(["play", "--terminal", "--seed", "1", *arguments])
        assert not ending.value.code
        return capsys.readouterr().out

    return play


def greedy(question):
    slots = re.search(r"\((\d+)", question)
    return slots[1] if slots else "t" if "take" in question else "d"


def moves(output):
    return re.findall(r"^  [A-Z].*\.$", output, re.MULTILINE)


@pytest.mark.parametrize("level", ["easy", "medium", "hard"])
def test_a_whole_match(run, level):
    output = run(greedy, "--opponent", level.upper())
    winner = re.fullmatch(rf"(You|{level.title()}) won the match!", output.splitlines()[-1])[1]
    assert output.count(f"{winner} won the round.") == 10


@pytest.mark.parametrize("players", range(1, 7))
@pytest.mark.parametrize("rules", ["school", "family"])
def test_any_table(run, rules, players):
    output = run(greedy, "--rules", rules, "--set", f"players={players}", "--set", "layout=3")
    assert ("You finished. Turns:" if players == 1 else "won the match!") in output.splitlines()[-1]


def test_an_own_policy_brings_its_rules(run):
    path = str(hard_path("school", 3))
    opening = run("q\n", "--hard", path)
    assert "school (players=3) rules" in opening
    assert "Hard is played by school-3.safetensors." in opening
    assert "classic (players=3) rules" in run(
        "q\n", "--hard", path, "--rules", "classic", "--set", "players=3"
    )
    assert "won the match!" in run(greedy, "--hard", path, "--set", "layout=2")


def test_a_mistyped_move_is_asked_for_again(run):
    clumsy = run("drwa\nt\n7\nu\n\u00b2\n  DRAW \r\n")
    for objection in (
        "That is no move.",
        "only a discard that you can use",
        "Get a card first.",
        "no move to undo",
    ):
        assert objection in clumsy
    assert moves(clumsy) == moves(run("d\n")) != []


def test_the_goal_the_rules_and_a_hint(run):
    output = run("r\nh\n", "--set", "layout=4", "--set", "rounds_to_win=2")
    assert "from ace to 4, in any order. The first to finish 2 rounds wins the match." in output
    assert "Numbers above 4, queens and kings never fit." in output
    assert "Hint: Draw from the stock. There is no discard to take." in output


def test_house_rules_keep_the_name_of_their_preset(run):
    output = run("q\n", "--rules", "School", "--set", "wilds=J", "--set", "opening=draw")
    assert "school (wilds=J, opening=draw) rules" in output


def test_a_short_match(run):
    output = run(greedy, "--set", "rounds_to_win=2", "--opponent", "easy")
    winner = re.fullmatch(r"(You|Easy) won the match!", output.splitlines()[-1])[1]
    assert output.count(f"{winner} won the round.") == 2
    assert "Round 2 (first to 2)" in output


def test_undo_brings_the_same_cards_and_the_same_replies(run):
    once = moves(run("d\n", "--opponent", "easy"))
    assert any("Easy" in move for move in once)
    assert moves(run("d\nundo\nd\n", "--opponent", "easy")) == once * 2


@pytest.mark.parametrize("ending", [EOFError, KeyboardInterrupt])
def test_the_end_of_input_and_ctrl_c_leave_quietly(run, ending):
    def leave(_):
        raise ending

    assert run(leave).endswith("You left the match.\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--opponent", "hrad"], "Did you mean 'hard'?"),
        (["--hard", "missing.safetensors"], "no such file"),
        (["--hard", str(hard_path("classic", 2)), "--set", "players=3"], "is for 2 players"),
        (["--rules", "clasic"], "Did you mean 'classic'?"),
        (["--port", "1234"], "--port is for the browser"),
    ],
)
def test_bad_arguments_get_one_line(capsys, arguments, words):
    with pytest.raises(SystemExit, match="2"):
        main(["play", "--terminal", *arguments])
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
