"""A recipe as a commented TOML file to edit."""

import tomli_w

from trash_agents.training.notices import give_notices, ignored_settings
from trash_agents.training.recipe import find_config, read_recipe
from trash_env.rules import Rules
from trash_env.support.files import MAX_TEXT_BYTES, decode, read_bytes
from trash_env.support.settings import Settings


def summary(config: str) -> str:
    """The comment that opens the recipe."""
    first_line = decode(read_bytes(find_config(config), MAX_TEXT_BYTES)).partition("\n")[0]
    return first_line.lstrip("# ") if first_line.startswith("#") else "A trash-env recipe."


def commented_recipe(config: str) -> str:
    """Every setting that the recipe's trainer reads, each with its help."""
    notices: list[str] = []
    recipe = read_recipe(config, notices=notices)
    give_notices([*notices, *ignored_settings(recipe)])
    preset, changes = recipe.rules.as_preset()
    lines = [f"# {summary(config)}", *_settings(recipe), "", "[rules]"]
    lines.append(f"# A preset, and any of: {', '.join(Rules.model_fields)}.")
    lines.append(tomli_w.dumps({"preset": preset} | changes).rstrip())
    for name in (recipe.trainer, "progress"):
        section = getattr(recipe, name)
        lines += ["", f"# {section.__doc__}", f"[{name}]", *_settings(section)]
    return "\n".join(lines) + "\n"


def _settings(section: Settings) -> list[str]:
    lines = []
    for key, value in section:
        if not isinstance(value, Settings):
            lines += [
                f"# {type(section).model_fields[key].description}",
                tomli_w.dumps({key: value}).rstrip(),
            ]
    return lines
