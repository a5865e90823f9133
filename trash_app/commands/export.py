"""`trash-env export`."""

from typing import Annotated

import typer

from trash_app.options import RulesOption, SetOption, rule_options


def export(
    source: Annotated[str, typer.Argument(help="A run folder, a policy file, a MaskablePPO zip, or hard.")],
    out: Annotated[str, typer.Option(metavar="FILE", help="A name that ends in .safetensors or .onnx.")],
    rules: RulesOption = None,
    assignments: SetOption = None,
) -> None:
    """Write a policy as one safetensors or ONNX file."""
    import trash_agents
    from trash_app.console import command_line, plain, show_notices

    show_notices()
    options = rule_options(assignments)
    written = trash_agents.export(source, out, rules, **options)
    for path in written:
        print(plain(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB)."))
    print("Play against it in the browser, or in the terminal:")
    print(f"  {command_line('play', '--hard', written[0])}")
    print(f"  {command_line('play', '--hard', written[0], '--terminal')}")
