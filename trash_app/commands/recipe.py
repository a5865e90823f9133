"""`trash-env recipe`."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from trash_env.support.settings import Settings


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
    from trash_app.console import command_line, plain
    from trash_env.errors import InputError
    from trash_env.support.files import user_path, write_atomically

    if name is None and out is None:
        for each in shipped_names():
            print(f"{each:<10} {_summary(each)}")
        return
    text = _commented(name or DEFAULT_RECIPE)
    if out is None:
        print(text, end="")
        return
    if os.path.lexists(user_path(out)):
        raise InputError(f"{out} already exists. Give another --out.")
    path = write_atomically(out, text.encode())
    print(plain(f"Wrote {path}. Edit it, then run:"))
    print(f"  {command_line('train', path)}")


def _summary(config: str) -> str:
    """The comment that opens the recipe."""
    from trash_agents.training.recipe import find_config
    from trash_env.support.files import MAX_TEXT_BYTES, decode, read_bytes

    first_line = decode(read_bytes(find_config(config), MAX_TEXT_BYTES)).partition("\n")[0]
    return first_line.strip("# \r") if first_line.startswith("#") else "A trash-env recipe."


def _commented(config: str) -> str:
    """Every setting that the recipe's trainer reads, each with its help."""
    import tomli_w

    from trash_agents.training.recipe import give_notices, read_recipe
    from trash_env.rules import Rules

    notices: list[str] = []
    recipe = read_recipe(config, notices=notices)
    give_notices(notices)
    preset, changes = recipe.rules.as_preset()
    lines = [f"# {_summary(config)}", *_settings(recipe), ""]
    lines.append(f"# A preset, and any of: {', '.join(Rules.model_fields)}. Or a list of such rules.")
    lines.append(tomli_w.dumps({"rules": recipe.rule_list or {"preset": preset} | changes}).rstrip())
    for name in (recipe.trainer, "progress"):
        section = getattr(recipe, name)
        lines += ["", f"# {section.__doc__}", f"[{name}]", *_settings(section)]
    return "\n".join(lines) + "\n"


def _settings(section: "Settings") -> Iterator[str]:
    import tomli_w

    for key, value in section.model_dump().items():
        if not isinstance(value, dict) and key != "rule_list":
            field = type(section).model_fields[key]
            yield f"# {field.description}"
            # Spelt out, it would no longer follow the settings that the user goes on to change.
            follows = field.default_factory and key not in section.model_fields_set
            yield from ("# " * bool(follows) + line for line in tomli_w.dumps({key: value}).splitlines())
