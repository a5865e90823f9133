"""The environments' render modes."""

from typing import Any

from trash_env.core.state import States
from trash_env.render.text import table_text
from trash_env.support.settings import choose
from trash_env.view import view_of

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else choose(mode, RENDER_MODES, "render_mode")


def render_game(states: States, index: int, mode: str | None) -> Any:
    """Text for `ansi` and pixels for `rgb_array`; `human` prints the text."""
    if mode == "rgb_array":
        from trash_env.render.picture import draw_table

        return draw_table(view_of(states, index))
    if mode == "human":
        print(table_text(view_of(states, index)), end="\n\n")
    return table_text(view_of(states, index)) if mode == "ansi" else None
