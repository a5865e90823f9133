"""Options that several commands share. Counts are read as text, so that `1e6` works."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from trash_env import Rules

RulesOption = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="NAME|FILE", help="classic (the default), school, family, locked or a TOML file."
    ),
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one option; may be repeated.")
]
SeedOption = Annotated[str | None, typer.Option("--seed", metavar="N", help="Makes the run repeatable.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def rule_options(assignments: list[str] | None) -> dict[str, Any]:
    """The options of the rules that `--set` changes."""
    from trash_env import Rules
    from trash_env.support.settings import named, parse_assignments

    return named(parse_assignments(assignments or []), Rules.model_fields)


def chosen_rules(rules: str | None, assignments: list[str] | None) -> "Rules":
    from trash_env import make_rules

    return make_rules(rules or "classic", **rule_options(assignments))


def share_of(typed: str) -> float:
    """0.75 from `75`, `75%` or `0.75`."""
    from pydantic import Field, TypeAdapter

    from trash_env import InputError

    percentage: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, le=100, allow_inf_nan=False)])
    try:
        number = percentage.validate_python(typed.strip().removesuffix("%").strip())
    except ValueError:
        raise InputError(f"{typed[:40]!r} is not a percentage such as 75.") from None
    return number / (100 if "%" in typed or number >= 1 else 1)
