"""`trash-env recipe`."""

from typing import Annotated

import typer


def recipe(
    name: Annotated[
        str | None, typer.Argument(help="A recipe to copy. Without it, list the shipped ones.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write it here instead of printing it.")
    ] = None,
) -> None:
    """List the shipped recipes, or write a commented copy to edit."""
    from trash_agents.training.recipe import DEFAULT_RECIPE, shipped_names
    from trash_agents.training.recipe_text import commented_recipe, summary
    from trash_app.console import command_line, plain
    from trash_env.errors import InputError
    from trash_env.support.files import is_file, write_atomically

    if name is None and out is None:
        for each in shipped_names():
            print(f"{each:<10} {summary(each)}")
        return
    text = commented_recipe(name or DEFAULT_RECIPE)
    if out is None:
        print(text, end="")
        return
    if is_file(out):
        raise InputError(f"{out} already exists. Give another --out.")
    path = write_atomically(out, text.encode())
    print(plain(f"Wrote {path}. Edit it, then run: {command_line('train', path)}"))
