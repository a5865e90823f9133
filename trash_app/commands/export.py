"""`trash-env export`."""

import json
from typing import Annotated

import typer

from trash_app.options import RulesOption, SetOption, rule_options, share_of


def export(
    source: Annotated[str, typer.Argument(help="A run folder, a policy file, a MaskablePPO zip, or hard.")],
    out: Annotated[
        str, typer.Option(metavar="FILE", help="A name that ends in .mjs, .js, .cjs, .safetensors or .onnx.")
    ],
    rules: RulesOption = None,
    assignments: SetOption = None,
    levels: Annotated[
        list[str] | None,
        typer.Option(
            "--levels",
            metavar="NAME=PERCENT,...",
            help="For JavaScript: more levels, each with the share of games that counter is to win.",
        ),
    ] = None,
    scaled_rewards_only: Annotated[
        bool,
        typer.Option("--scaled-rewards-only", help="The zip's VecNormalize left the observations alone."),
    ] = False,
) -> None:
    """Write a policy as one JavaScript, safetensors or ONNX file."""
    import trash_agents
    from trash_agents.exporters.files import keeps_any_rules
    from trash_agents.players.loading import resolve
    from trash_app.console import command_line, plain, show_notices

    show_notices()
    found, options = resolve(source), rule_options(assignments)
    written = trash_agents.export(
        found, out, rules, levels=_shares(levels or []), scaled_rewards_only=scaled_rewards_only, **options
    )
    for path in written:
        print(plain(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB)."))
    others = ", unless other rules are named" * (
        bool(found.table_sizes) and keeps_any_rules(written[0], rules, options)
    )
    print(f"It plays {found.rules_to_play(rules, options)}{others}.")
    if written[0].suffix.lower() == ".mjs":
        print("Use it in a page or in Node:")
        print(f"  import {{ advise }} from {json.dumps(f'./{written[0].name}')};")
        return
    if written[0].suffix.lower() in (".js", ".cjs"):
        print("Load it with a script element, which defines TrashPlayer.advise, or in Node:")
        print(f"  const {{ advise }} = require({json.dumps(f'./{written[0].name}')});")
        return
    print("Play against it in the browser, or in the terminal:")
    print(f"  {command_line('play', '--hard', written[0])}")
    print(f"  {command_line('play', '--hard', written[0], '--terminal')}")


def _shares(typed: list[str]) -> dict[str, float]:
    from trash_env import InputError

    shares: dict[str, float] = {}
    for level in (each for text in typed for each in text.split(",")):
        name, equals, percent = (part.strip() for part in level.rpartition("="))
        if not equals:
            raise InputError(
                f"--levels: {level[:40]!r} is not of the form NAME=PERCENT, as in easy=75,medium=60."
            )
        if name in shares:
            raise InputError(f"The level {name!r} is given twice.")
        shares[name] = share_of(percent)
    return shares
