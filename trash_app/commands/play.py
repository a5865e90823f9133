"""`trash-env play`."""

import contextlib
import sys
from typing import Annotated

import typer

from trash_app.options import RulesOption, SeedOption, SetOption, rule_options


def play(
    rules: RulesOption = None,
    assignments: SetOption = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="easy, medium or hard (the default).")
    ] = None,
    hard: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Your own policy as Hard. Without --rules, its rules are played."),
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play here instead of in a browser.")] = False,
    port: Annotated[
        str | None, typer.Option(metavar="N", help="8752 by default; 0 takes any free port.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    seed: SeedOption = None,
) -> None:
    """Play Trash against the computer, in a browser or in the terminal."""
    from trash_agents.bots import LEVELS
    from trash_app import rulebook
    from trash_app.computers import Computers
    from trash_app.console import show_notices
    from trash_env import InputError
    from trash_env.core.seeds import checked_seed
    from trash_env.support.settings import choose, count_between

    show_notices()
    if terminal and port is not None:
        raise InputError("--port is for the browser game. Leave out either it or --terminal.")
    level = None if opponent is None else choose(opponent, LEVELS, "opponent")
    first_seed = None if seed is None else checked_seed(seed)
    computers = Computers(hard)
    in_force = computers.hard.rules_to_play(rules, rule_options(assignments))
    if hard is not None:
        computers.load("hard", in_force)
        level = level or "hard"
    if terminal:
        from trash_app.terminal.match import play_in_terminal

        play_in_terminal(in_force, computers, level or "hard", first_seed, rules)
        return

    from trash_app.web.routes import Api, make_app
    from trash_app.web.server import DEFAULT_PORT, listen, serve
    from trash_app.web.store import Store, data_folder

    number = DEFAULT_PORT if port is None else count_between(port, 0, 65535, "--port")
    with listen(number) as listener, contextlib.closing(Store(data_folder())) as store:
        # Anything that has to compile does so now, with a notice, and not behind a blank page.
        computers.load(level or "hard", in_force)
        print(f"The rules are {rulebook.title(in_force, rules)}.", file=sys.stderr)
        serve(make_app(Api(store, computers, in_force, level, first_seed, rules)), listener, not no_browser)
