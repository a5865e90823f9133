"""A whole game as lines of text."""

from collections.abc import Iterator

from trash_app.console import plain
from trash_app.narration import tell
from trash_env import Game
from trash_env.render.text import status_line, table_text


def playthrough(game: Game, *, tables: bool = True) -> Iterator[str]:
    """Each move in words, numbered as `Game.load` counts them, and the table after each turn."""
    names, last_move, shown = [plain(name) for name in game.names], len(game.moves), None
    yield f"Rules: {game.rules}. Players: {', '.join(names)}."
    for number, (events, view) in enumerate(game.history()):
        for index, event in enumerate(events):
            yield f"{number if number and not index else '':>5}  {tell(event, names)}"
        stage = (view.round, view.turns, view.phase == "round_over")
        if (
            tables
            and (stage != shown or number == last_move)
            and all(event.kind != "game_over" for event in events)
        ):
            shown = stage
            yield f"\n{table_text(view, names)}\n"
    yield f"{status_line(game.view(), names)}." if game.over else "The record ends before the game does."
