"""A match in the terminal: you in the first seat, and computers in the others."""

import re
import sys
import time

from trash_agents.advice import hint
from trash_agents.values import value_function
from trash_app import rulebook
from trash_app.computers import Computers, choose_move
from trash_app.console import plain
from trash_app.narration import card_words, ending, tell
from trash_env import Game, Policy, Rules
from trash_env.core.seeds import checked_seed
from trash_env.game import Snapshot
from trash_env.indexes import FIRST_SLOT
from trash_env.render.text import table_text

PAUSE_SECONDS = 0.35
_YOU = 0
_PILE_WORDS = {"": Game.DRAW, "d": Game.DRAW, "draw": Game.DRAW, "t": Game.TAKE, "take": Game.TAKE}
_HELP = """\
## is face down, __ is empty and * marks a wild.
Type d (or just Enter) to draw, t to take the discard, a number for a slot.
Type h for a hint, r for the rules, u to undo and q to quit."""


class _Quit(Exception):
    """The player has left."""


def play_in_terminal(
    rules: Rules, computers: Computers, level: str, seed: int | None = None, preset: str | None = None
) -> None:
    """Play until the match ends, the player quits, or the input ends."""
    rivals = [f"{level.title()} {number}" for number in range(1, rules.players)]
    names = ["You", level.title()] if rules.players == 2 else ["You", *rivals]
    seed = checked_seed(seed)
    game = Game(rules, seed, names=names)
    try:
        policy = computers.load(level, rules)
        wilds = ", ".join([*rules.wilds, *["jokers"] * rules.jokers]) or "none"
        print(f"Trash, {rulebook.title(rules, preset)} rules. Wild cards: {wilds}.\n{rulebook.goal(rules)}")
        if level == "hard" and computers.hard_player.name and rivals:
            print(plain(f"Hard is played by {computers.hard_player.name}."))
        print(_HELP)
        _play(game, policy, seed)
    except (_Quit, EOFError, KeyboardInterrupt):
        print("\nYou left the match.")
    else:
        print(_result(game))


def _play(game: Game, policy: Policy, seed: int) -> None:
    decisions: list[Snapshot] = []
    while not game.over:
        if not game.deciding:
            move = game.legal_moves()[0]
        elif game.seat != _YOU:
            move = choose_move(policy, game, seed)
        else:
            chosen = _ask(game, can_undo=bool(decisions))
            if chosen is None:
                game.restore(decisions.pop())
                continue
            decisions.append(game.snapshot())
            move = chosen
        for event in game.step(move):
            print(f"  {tell(event, game.names, game.rules)}")
            if event.kind == "round_over":
                print(_table(game))
        if sys.stdin.isatty() and sys.stdout.isatty():
            time.sleep(PAUSE_SECONDS)


def _ask(game: Game, can_undo: bool) -> int | None:
    """A legal move, or None for undo. Anything else is asked for again."""
    print(_table(game))
    while True:
        typed = _read(_question(game))
        move = _move_of(typed)
        if typed in ("q", "quit", "exit"):
            raise _Quit
        if move in game.legal_moves():
            return move
        if typed in ("u", "undo"):
            if can_undo:
                return None
            print("There is no move to undo.")
        elif typed in ("h", "hint"):
            _, advice, reason = hint(game, value_function(game.rules))
            print(f"Hint: {advice}. {reason}")
        elif typed in ("r", "rules", "?", "help"):
            print(*(f"{step.title}. {step.text}" for step in rulebook.steps(game.rules)), sep="\n")
            print(*rulebook.details(game.rules), _HELP, sep="\n")
        else:
            print(_objection(game, move))


def _read(question: str) -> str:
    try:
        typed = input(question)
    except UnicodeDecodeError:
        typed = "?"
    if not sys.stdin.isatty():
        print()
    return typed.lstrip("\ufeff").strip().lower()


def _move_of(typed: str) -> int | None:
    if slot := re.fullmatch(r"(?:slot *)?(a|10|[1-9])", typed):
        return Game.slot_move(1 if slot[1] == "a" else int(slot[1]))
    return _PILE_WORDS.get(typed)


def _question(game: Game) -> str:
    view, legal = game.view(), game.legal_moves()
    if view.phase == "turn":
        take = f" or take {card_words(view.discards[-1])} (t)" if Game.TAKE in legal else ""
        return f"Draw (d){take}? "
    slots = " ".join(str(move - FIRST_SLOT + 1) for move in legal)
    return f"Which slot {'for the wild' if view.hand else 'do you pick up'} ({slots})? "


def _objection(game: Game, move: int | None) -> str:
    at_piles = game.view().phase == "turn"
    if move is None:
        return f"That is no move.\n{_HELP}"
    if move >= FIRST_SLOT:
        return "Get a card first." if at_piles else "That slot is not open."
    return "You can take only a discard that you can use." if at_piles else "Type the number of a slot."


def _table(game: Game) -> str:
    # The table's own first line would say "You draws".
    view = game.view()
    _, _, table = table_text(view, game.names).partition("\n")
    short = f" (first to {game.rules.rounds_to_win})" if game.rules.rounds_to_win else ""
    return f"\nRound {view.round}{' is over' if view.phase == 'round_over' else short}\n{table}"


def _result(game: Game) -> str:
    view = game.view()
    winners = [game.names[seat] for seat in view.winners]
    if view.truncated:
        return "The round reached the limit of turns, so nobody won."
    if game.rules.players == 1:
        return f"You finished. Turns: {view.turns}."
    result = f"{winners[0]} won the match!" if len(winners) == 1 else f"A tie: {rulebook.listed(winners)}."
    return f"{ending(game, game.names)}\n{result}"
